// Package table reads users' CSV and xlsx files, as portals, meters and spreadsheets write them. If a
// file is ambiguous, the error names the setting that resolves it.
//
// Open reads each file into a sheet of text cells. Files.Rows returns the rows as they are.
// Files.Series finds a column and its times, merges the files, and turns the rows into slots.
package table

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// Files is the content of a user's data files. It is not safe for concurrent use.
type Files struct {
	data     spec.Data
	zone     *time.Location // nil if none is set
	sheets   []*sheet
	apart    []*Events // see SetApart
	digests  [][]byte
	warnings []string
	window   *[2]int // nil for all rows
	pulled   pulledFiles
	// dateOrders caches the results of dateOrderOfSimilarSheets, by headers.
	dateOrders map[string]string
}

// Open reads the CSV, TSV and xlsx files that patterns name or match; "-" is standard input.
func Open(patterns []string, data spec.Data) (*Files, error) {
	if err := data.Validate(); err != nil {
		return nil, err
	}
	f := &Files{data: data}
	f.zone, _ = spec.LoadZone("", data.Timezone)
	paths, err := Expand(patterns)
	if err != nil {
		return nil, err
	}
	quota := newBudget()
	if err := refuseOversized(paths, *quota); err != nil {
		return nil, err
	}
	// Beside other files, a list may well be empty: no deliveries are under way, or the car never came.
	empty := 0
	for _, path := range paths {
		err := f.load(path, quota)
		if errors.Is(err, errOnlyHeader) && empty+1 < len(paths) {
			empty++
			f.warn("%v", err)
			continue
		}
		if err != nil {
			return nil, err
		}
	}
	f.useJoinedDates()
	for column := range data.Where {
		if len(f.sheetsWith(column)) == 0 && len(f.sheets) > 0 {
			return nil, fmt.Errorf("data.where (--where): %w", missingColumn(f.sheets, column))
		}
	}
	return f, nil
}

// CheckFlagsApply returns an error for a setting that applies to none of the files. Use it for flags
// only, since a spec's keys may be meant for other files.
func (f *Files) CheckFlagsApply() error {
	anySheet := func(test func(*sheet) bool) bool { return slices.ContainsFunc(f.sheets, test) }
	isWorkbook := func(s *sheet) bool { return s.separator == 0 }
	isAcross := func(s *sheet) bool { return s.layout != "" }
	hasOneEdge := func(s *sheet) bool {
		times, err := f.timeColumnsOf(s.forSeries())
		return err != nil || times != nil && !times.hasIntervals()
	}
	switch {
	case len(f.sheets) == 0:
	case f.data.Sheet != "" && !anySheet(isWorkbook):
		return fmt.Errorf("--sheet needs a workbook, and %s is text", names(f.sheets))
	case f.data.Layout != "" && f.data.Layout != spec.LayoutRows && !anySheet(isAcross):
		return fmt.Errorf("--layout %s needs a header of dates, or of a whole day's times or numbered slots with a date before them; %s has none", f.data.Layout, names(f.sheets))
	case f.data.TimeMarks == spec.MarksEnd && !anySheet(hasOneEdge):
		return fmt.Errorf("--time-marks end needs rows with one time each; those of %s have both a start and an end, or no time", names(f.sheets))
	}
	return nil
}

// Hash returns the content's SHA-256 in hex. For several files it is the hash of their sorted hashes.
func (f *Files) Hash() string {
	if len(f.digests) == 1 {
		return hex.EncodeToString(f.digests[0])
	}
	sorted := slices.SortedFunc(slices.Values(f.digests), bytes.Compare)
	sum := sha256.Sum256(bytes.Join(sorted, nil))
	return hex.EncodeToString(sum[:])
}

// Warnings returns the warnings about the files, and about the series read so far.
func (f *Files) Warnings() []string { return f.warnings }

// Has reports whether any file has the column.
func (f *Files) Has(column string) bool { return len(f.sheetsWith(column)) > 0 }

func (f *Files) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(f.warnings, text) {
		f.warnings = append(f.warnings, text)
	}
}

func (f *Files) sheetsWith(column string) []*sheet {
	return slices.DeleteFunc(slices.Clone(f.sheets), func(s *sheet) bool { return !s.has(column) && !s.forSeries().has(column) })
}

// dayZone is the zone in which days begin.
func (f *Files) dayZone() *time.Location {
	if f.zone == nil {
		return time.UTC
	}
	return f.zone
}

func (f *Files) load(path string, quota *budget) error {
	var source io.Reader = os.Stdin
	name := "standard input"
	if path != "-" {
		file, err := openFile(path)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
		name = path
	}
	digest := sha256.New()
	content := bufio.NewReaderSize(io.TeeReader(&budgetReader{source, quota}, digest), 64<<10)
	if historyfile.Is(content) {
		return f.loadPulled(name, content, digest)
	}
	sheets, err := readSheets(name, content, f.data, quota)
	if err != nil {
		return err
	}
	if err := sheets[0].refuseConvertedHistory(); err != nil {
		return err
	}
	sum := digest.Sum(nil)
	if slices.ContainsFunc(f.digests, func(d []byte) bool { return bytes.Equal(d, sum) }) {
		f.warn("%s repeats another file, and is read once", name)
		return nil
	}
	f.sheets = append(f.sheets, sheets...)
	f.digests = append(f.digests, sum)
	for _, s := range sheets {
		f.warnings = append(f.warnings, s.notes...)
	}
	return nil
}

func openFile(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name its files, as in %q", path, filepath.Join(path, "*.csv"))
	}
	return os.Open(path)
}

func readSheets(name string, content *bufio.Reader, data spec.Data, quota *budget) ([]*sheet, error) {
	magic, _ := content.Peek(4) // an error comes again with the next read
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return readWorkbook(name, content, data, quota)
	case bytes.HasPrefix(magic, []byte("\xd0\xcf\x11\xe0")):
		return nil, fmt.Errorf("%s is an old .xls workbook or has a password; save it as .xlsx or CSV", name)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return nil, fmt.Errorf("%s is compressed with gzip; unpack it first", name)
	}
	s, err := readText(name, content, data, quota)
	return []*sheet{s}, err
}

// Expand returns the files that patterns name or match.
func Expand(patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches := []string{pattern}
		_, err := os.Stat(pattern)
		if err != nil && strings.ContainsAny(pattern, "*?[") {
			matches, err = filepath.Glob(pattern)
			if err != nil || len(matches) == 0 {
				return nil, fmt.Errorf("no file matches %s", pattern)
			}
		}
		for _, match := range matches {
			if len(paths) == maxFiles {
				return nil, fmt.Errorf("more than %d data files, which is the limit", maxFiles)
			}
			if !slices.Contains(paths, match) {
				paths = append(paths, match)
			}
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("no data file is given (--data)")
	}
	return paths, nil
}
