package table

import (
	"bufio"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

var (
	inUTC    = spec.Data{Timezone: "UTC"}
	inBerlin = spec.Data{Timezone: "Europe/Berlin"}
)

// save writes each text to a file of its own: a.csv, b.csv and so on.
func save(t testing.TB, texts ...string) []string {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, string(rune('a'+i))+".csv"))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// parse reads a text without touching the disk.
func parse(text string, data spec.Data) (*Files, error) {
	sheets, err := readSheets("a.csv", bufio.NewReader(strings.NewReader(text)), data, newBudget())
	if err != nil {
		return nil, err
	}
	zone, err := spec.LoadZone("", data.Timezone)
	return &Files{data: data, zone: zone, sheets: sheets}, err
}

func read(paths []string, data spec.Data, column string, s spec.Series) ([]series.Point, error) {
	files, err := Open(paths, data)
	if err != nil {
		return nil, err
	}
	got, err := files.Series(column, s)
	if err != nil {
		return nil, err
	}
	return got.Points(), nil
}

// brief writes points as "MM-DD HH:MM+minutes=value" in UTC.
func brief(points []series.Point) string {
	var texts []string
	for _, p := range points {
		texts = append(texts, time.Unix(p.Start, 0).UTC().Format("01-02 15:04")+"+"+strconv.FormatInt((p.End-p.Start)/60, 10)+"="+strconv.FormatFloat(p.Value, 'g', 10, 64))
	}
	return strings.Join(texts, ", ")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
