package train_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/table"
	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/gametest"
	"github.com/edgerule/edgerule/internal/train"
)

const (
	cournotSpec = "../../../../examples/cournot.toml"
	storageSpec = "../../../../examples/storage-operators.toml"
	quadratic   = "game.utility=quadratic"
)

var cournot = gamesample.DefaultCournot.Market()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func playText(t *testing.T, market gamesample.Market, rows int, seed uint64, options gamesample.Options) string {
	var text strings.Builder
	if err := market.Write(&text, rows, seed, options); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func playFile(t *testing.T, market gamesample.Market, rows int, seed uint64) string {
	return gametest.PlayFile(t, market, rows, seed, gamesample.Options{})
}

// trainModel returns the model, and what the user was told.
func trainModel(t *testing.T, specPath, data string, set ...string) (*model.Model, string) {
	t.Helper()
	var log bytes.Buffer
	m, err := train.Train(t.Context(), specPath, []string{data}, train.Options{Set: set, Log: &log})
	if err != nil {
		t.Fatal(err)
	}
	return m, log.String()
}

func cournotModel(t *testing.T, set ...string) *model.Model {
	t.Helper()
	m, _ := trainModel(t, cournotSpec, playFile(t, cournot, 100, 1), append([]string{quadratic}, set...)...)
	return m
}

func newJob(m *model.Model, data string, warnings *strings.Builder) train.Job {
	job := train.Job{Problem: m.Parts().Problem, Warn: func(format string, args ...any) { fmt.Fprintf(warnings, format+"\n", args...) }}
	if data != "" {
		job.Files = must(table.Open([]string{data}, job.Problem.Shared().Data))
	}
	return job
}

var score = gametest.Score

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in: %.2000v", part, got)
		}
	}
}
