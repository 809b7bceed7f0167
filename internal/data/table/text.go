package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const (
	sniffBytes = 256 << 10
	separators = "\t;,|"
)

// readText reads a file of separated values.
func readText(name string, content io.Reader, data spec.Data, quota *budget) (*sheet, error) {
	decoder, err := newDecoder(data.Encoding)
	if err != nil {
		return nil, err
	}
	decoded := bufio.NewReaderSize(transform.NewReader(content, decoder), sniffBytes)
	head, err := decoded.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, encoding.ErrInvalidUTF8) { // that comes again, with its line
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := refuseOtherFormats(head); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	var text io.Reader = decoded
	if bytes.Count(head, []byte("\n")) <= 1 && bytes.Count(head, []byte("\r")) > 1 { // lines as old Macs end them
		toNewline := runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		})
		head, _, _ = transform.Bytes(toNewline, head)
		text = transform.NewReader(decoded, toNewline)
	}
	separator := findSeparator(head)
	guard := &rowGuard{source: text}
	reader := newCSVReader(guard, separator)
	reader.ReuseRecord = true
	line := 0
	next := func() (record, error) {
		cells, err := reader.Read()
		if errors.Is(err, encoding.ErrInvalidUTF8) {
			return record{line: guard.lines + 1}, errNotUTF8
		}
		if err != nil {
			return record{line: line + 1}, err
		}
		guard.sinceRow = 0
		line, _ = reader.FieldPos(0)
		return record{cells: cells, line: line}, checkQuotes(cells, separator)
	}
	return buildSheet(&sheet{name: name, path: name, separator: separator, decimal: data.Decimal}, next, data.Layout, quota)
}

var errNotUTF8 = errors.New(`the text is not UTF-8; set data.encoding (--encoding) to the file's encoding, such as "windows-1252"`)

// CheckEncoding returns an error unless name is empty or the name of an encoding.
func CheckEncoding(name string) error {
	_, err := newDecoder(name)
	return err
}

// newDecoder turns bytes of the named encoding, or of the one that their byte-order mark declares, into UTF-8.
func newDecoder(name string) (transform.Transformer, error) {
	named, err := htmlindex.Get(cmp.Or(name, "utf-8"))
	if err != nil {
		return nil, spec.Invalid("data.encoding", `must be an encoding such as "windows-1252" or "utf-8", not %.40q`, name)
	}
	if named == unicode.UTF8 {
		named = encoding.Nop // its decoder would replace the bad bytes that the validator reports
	}
	return transform.Chain(unicode.BOMOverride(named.NewDecoder()), encoding.UTF8Validator), nil
}

func refuseOtherFormats(head []byte) error {
	start := bytes.ToLower(bytes.TrimSpace(head[:min(len(head), 64)]))
	for _, prefix := range []string{"<!doctype", "<html", "<?xml", `{"`, `[{`, "{\n", "[\n"} {
		if bytes.HasPrefix(start, []byte(prefix)) {
			return errors.New("holds HTML, XML or JSON, not a table; a download may have failed")
		}
	}
	before, _, found := bytes.Cut(head, []byte{0})
	if found {
		return fmt.Errorf("has a NUL byte in line %d, so it is neither UTF-8 text nor an .xlsx workbook", 1+bytes.Count(before, []byte("\n")))
	}
	return nil
}

func newCSVReader(source io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findSeparator returns the mark that cuts most rows into equally many cells.
// Tabs and semicolons come first, because commas beside them are decimal marks.
func findSeparator(head []byte) rune {
	best := ','
	bestRows := 0
	for _, separator := range separators {
		reader := newCSVReader(bytes.NewReader(head), separator)
		rowsOfWidth := map[int]int{}
		rows := 0
		for range sampleRows {
			cells, err := reader.Read()
			if err != nil {
				break
			}
			if len(cells) > 1 {
				rowsOfWidth[len(cells)]++
				rows = max(rows, rowsOfWidth[len(cells)])
			}
		}
		if rows*2 > bestRows*3 {
			best = separator
			bestRows = rows
		}
	}
	return best
}

// checkQuotes detects an unclosed quote, which makes one cell swallow the following rows.
func checkQuotes(cells []string, separator rune) error {
	for _, cell := range cells {
		_, rest, broken := strings.Cut(cell, "\n")
		if !broken {
			continue
		}
		lines := strings.Count(rest, "\n")
		holdsRows := lines > 0 && strings.Count(rest, string(separator)) >= max(1, len(cells)-1)*lines
		isWholeRow := len(cells) == 1 && strings.HasSuffix(cell, "\n")
		if holdsRows || isWholeRow {
			return errors.New("a quote is never closed")
		}
	}
	return nil
}

// rowGuard fails a read once a single row is longer than maxRowBytes.
type rowGuard struct {
	source   io.Reader
	sinceRow int
	lines    int // that have been read whole
}

func (g *rowGuard) Read(p []byte) (int, error) {
	if g.sinceRow > maxRowBytes {
		return 0, errRowTooLong
	}
	n, err := g.source.Read(p)
	g.sinceRow += n
	g.lines += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}
