package historyfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// Mark is the start of the first column's header. The format's version follows it.
	Mark    = "edgerule_history_"
	version = 1
	// sniffBytes is how far into a file the header is looked for.
	sniffBytes = 2048
	columns    = 5
)

// The first column says what a row is.
const (
	rowController = "controller"
	rowUnit       = "unit"
	rowValue      = "value"
	rowRequest    = "request"
)

var headerLine = regexp.MustCompile(`(?im)^\x{feff}?[" ]*` + Mark + `(\d+)[" ]*([,;\t|])[" ]*name`)

// Is reports whether content is a history file. It consumes no input.
func Is(content *bufio.Reader) bool {
	head, _ := content.Peek(sniffBytes) // an error comes again with the next read
	return headerLine.Match(head)
}

// Write writes the history as CSV.
func (h *History) Write(w io.Writer) error {
	out := csv.NewWriter(w)
	row := func(cells ...string) { _ = out.Write(cells) } // Error reports it
	row(fmt.Sprint(Mark, version), "name", "start", "end", "value")
	for _, name := range slices.Sorted(maps.Keys(h.Units)) {
		row(rowUnit, asText(name), "", "", asText(h.Units[name]))
	}
	for _, name := range h.Names() {
		for _, p := range h.Series[name].Points() {
			row(rowValue, asText(name), stamp(p.Start), stamp(p.End), strconv.FormatFloat(p.Value, 'f', -1, 64))
		}
	}
	for _, id := range h.RequestIDs() {
		row(rowRequest, strconv.FormatUint(id, 10), stamp(h.Requests[id].Time.Unix()), "", h.Requests[id].Context)
	}
	// This row comes last, so that a truncated file has no cursor past the rows that it lost.
	row(rowController, asText(h.Controller), "", stamp(h.AsOf.Unix()), h.Cursor)
	out.Flush()
	return out.Error()
}

// asText stops a spreadsheet from running a name as a formula. Unlike safetext.Cell it also escapes an
// apostrophe, so that Read can always remove one.
func asText(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@'") {
		return "'" + text
	}
	return text
}

// Read reads a history file, even if a spreadsheet has saved it again. name is used in messages.
func Read(name string, content *bufio.Reader) (*History, error) {
	head, _ := content.Peek(sniffBytes)
	at := headerLine.FindSubmatchIndex(head)
	if at == nil {
		return nil, fmt.Errorf("%s is not a history from edgerule pull or edgeruled export", name)
	}
	stated, _ := strconv.Atoi(string(head[at[2]:at[3]]))
	if stated != version {
		return nil, fmt.Errorf("%s is newer than this program: its format is version %s, and this reads up to %d", name, head[at[2]:at[3]], version)
	}
	separator := rune(head[at[4]])
	above := bytes.Count(head[:at[0]], []byte("\n"))
	_, _ = content.Discard(at[1]) // that much is buffered
	reader := csv.NewReader(content)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.LazyQuotes = true
	f := filler{History: New(), points: map[string][]series.Point{}}
	for header := true; ; header = false {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return f.finish(), nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if header {
			f.width = len(cells) + 1
			if f.width < columns || !isHeaderRest(cells) {
				return nil, fmt.Errorf("%s:%d: the header must go on with name, start, end and value, and then a new line", name, above+1)
			}
			continue
		}
		if err := f.add(cells); err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("%s:%d: %w", name, above+line, err)
		}
	}
}

// isHeaderRest checks the cells of the header from the end of the word "name" on.
func isHeaderRest(cells []string) bool {
	words := strings.Fields(strings.Join(cells[1:4], " "))
	return strings.EqualFold(strings.Join(words, " "), "start end value")
}

// filler builds a History from the rows of its file.
type filler struct {
	*History
	points map[string][]series.Point
	// width is the number of columns, including any that a user has added.
	width int
}

func (f filler) add(cells []string) error {
	var row [columns]string
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if i < columns {
			row[i] = cell
		} else if cell != "" && i >= f.width {
			return errors.New("the row has more cells than the header")
		}
	}
	name := strings.TrimPrefix(row[1], "'")
	text := row[4]
	kind := strings.ToLower(row[0])
	switch kind {
	case rowController:
		asOf, err := parseTime(row[3])
		f.Controller = name
		f.AsOf = asOf
		f.Cursor = text
		return err
	case rowUnit:
		return f.SetUnit(name, strings.TrimPrefix(text, "'"))
	case rowValue:
		start, startErr := parseTime(row[2])
		end, endErr := parseTime(row[3])
		value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		switch {
		case startErr != nil || endErr != nil:
			return cmp.Or(startErr, endErr)
		case text == "":
			return nil
		case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("%.40q is not a number", text)
		case !end.After(start):
			return errors.New("the value ends before it starts")
		}
		f.points[name] = append(f.points[name], series.Point{Start: start.Unix(), End: end.Unix(), Value: value})
		return nil
	case rowRequest:
		id, idErr := strconv.ParseUint(name, 10, 64)
		if idErr != nil || !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
			return errors.New("a request needs its decision's id as a whole number, and its context as a JSON object")
		}
		at, err := parseTime(row[2])
		f.Requests[id] = Request{at, text}
		return err
	default:
		if row == [columns]string{} || strings.HasPrefix(strings.TrimPrefix(kind, "\ufeff"), Mark) { // files may have been joined
			return nil
		}
		return fmt.Errorf("a row is a %s, a %s, a %s or a %s, not %.40q", rowValue, rowRequest, rowUnit, rowController, row[0])
	}
}

func (f filler) finish() *History {
	for name, points := range f.points {
		slices.SortStableFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Start, b.Start) })
		f.Put(name, points...)
	}
	return f.History
}

func parseTime(text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if err != nil {
		return at, fmt.Errorf("%.40q is not a time with its offset, such as 2025-03-31T14:00:00Z", text)
	}
	return at, nil
}

// Cells returns a request's context as a table would hold it.
func (r Request) Cells() map[string]string {
	var context map[string]any
	_ = json.Unmarshal([]byte(r.Context), &context) // Read has checked it
	cells := make(map[string]string, len(context))
	for name, value := range context {
		switch value := value.(type) {
		case string:
			cells[name] = value
		case float64:
			cells[name] = strconv.FormatFloat(value, 'f', -1, 64)
		case bool:
			cells[name] = strconv.FormatBool(value)
		}
	}
	return cells
}
