package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// pulledFiles holds the history files that came from a controller. Their names and units are already
// the model's, so the spec's keys for reading files do not apply to them.
type pulledFiles struct {
	*historyfile.History
	name    string
	laidOut bool
}

func (f *Files) loadPulled(name string, content *bufio.Reader, digest hash.Hash) error {
	h, err := historyfile.Read(name, content)
	if err != nil {
		return err
	}
	h.DropMisdated(time.Now())
	f.digests = append(f.digests, digest.Sum(nil))
	if f.pulled.History == nil {
		f.pulled = pulledFiles{History: h, name: name}
		return nil
	}
	if err := f.pulled.Merge(h); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (s *sheet) refuseConvertedHistory() error {
	if slices.ContainsFunc(s.headers, func(header string) bool { return strings.HasPrefix(fold(header), historyfile.Mark) }) {
		return fmt.Errorf("%s is a controller's history in another form: save it as \"CSV UTF-8\" with its columns as they were, or pull it again", s.name)
	}
	return nil
}

func (f *Files) errOnlyPulled() error {
	return fmt.Errorf("%s is a controller's history, which is read under the spec of its model: edgerule inspect shows that", f.pulled.name)
}

// withPulled fills the gaps in a series with values from a controller's history. own and ownErr are
// the result of reading the user's other files, and found says whether those have the column.
func (f *Files) withPulled(name string, s spec.Series, own []series.Point, ownErr error, found bool) ([]series.Point, error) {
	h := f.pulled
	switch {
	case h.History != nil && h.Series[name] == nil && len(f.sheets) == 0:
		return nil, absentError{fmt.Errorf("%s has no series %q; it has %s", h.name, name, cmp.Or(quoted(h.Names()), "none"))}
	case h.History == nil || h.Series[name] == nil || found && ownErr != nil:
		return own, ownErr
	case s.Unit != "" && h.Units[name] != "" && !strings.EqualFold(s.Unit, h.Units[name]):
		return nil, fmt.Errorf("%s holds %s in %s, and the spec asks for %s: use that unit, with series.%s.scale for your own files", h.name, name, h.Units[name], s.Unit, name)
	case ownErr != nil && len(f.sheets) > 0:
		f.warn("%s is read from %s alone: %v", name, h.name, ownErr)
	}
	// Merging in order of time keeps the work linear.
	held := f.pulled.Series[name].Points()
	merged := series.Series{}
	for _, p := range slices.DeleteFunc(own, isGap) {
		for ; len(held) > 0 && held[0].Start < p.End; held = held[1:] {
			merged.Put(after(held[0], merged.Points()))
		}
		merged.Put(p)
	}
	for _, p := range held {
		merged.Put(after(p, merged.Points()))
	}
	return merged.Points(), nil
}

// after trims p so that it starts no earlier than the end of points.
func after(p series.Point, points []series.Point) series.Point {
	if len(points) > 0 {
		p.Start = max(p.Start, points[len(points)-1].End)
	}
	return p
}

// Layout turns a controller's history into a table, with the time in the first column. own holds the
// rows of the user's other files, or is nil.
type Layout func(h *historyfile.History, own *Rows) (header []string, rows [][]string)

// LayOutPulled appends a controller's history to Rows, if the files include one. Later calls do
// nothing.
func (f *Files) LayOutPulled(layout Layout) (err error) {
	if f.pulled.History == nil || f.pulled.laidOut {
		return nil
	}
	var own *Rows
	whole := *f
	if len(f.sheets) > 0 {
		whole.window = nil
		own, err = whole.Rows()
		if err != nil {
			return err
		}
	}
	header, rows := layout(f.pulled.History, own)
	f.pulled.laidOut = own != nil || len(rows) > 0
	if len(rows) == 0 {
		if own == nil {
			return fmt.Errorf("%s holds nothing to make rows of: no request, or no sales of a day that has ended", f.pulled.name)
		}
		return nil
	}
	first := 0
	if own != nil && !own.Timed() {
		first = 1
	}
	s := &sheet{name: f.pulled.name + " as a table", separator: ',', decimal: spec.DecimalPoint, headers: header[first:], pulled: true}
	s.nameColumns(nil)
	s.columns = make([]column, len(s.headers))
	s.kinds = make([]content, len(s.headers))
	filler := rowFiller{sheet: s, quota: newBudget()}
	if len(header) > maxColumns || len(rows) > maxCells/len(header) {
		return fmt.Errorf("%s: %w", s.name, errTooManyCells)
	}
	for i, row := range rows {
		for column, cell := range row[first:] {
			if s.kinds[column] == holdsNothing {
				s.kinds[column] = classify(cell)
			}
		}
		err = errors.Join(err, filler.add(record{cells: row[first:], line: i + 1}))
	}
	s.finishColumns()
	s.timed = first == 0
	f.sheets = append(slices.Clip(f.sheets), s)
	return err
}

func (s *sheet) pulledTimes(settings timeSettings) (*timeReader, error) {
	if !s.timed {
		return nil, nil
	}
	return newTimeReader(s, timeSettings{column: s.headers[0], shared: settings.shared})
}

// Own returns the number of rows from the user's own files. A controller's history follows them.
func (r *Rows) Own() int {
	last := r.parts[len(r.parts)-1]
	if last.sheet.pulled {
		return r.count - len(last.rows)
	}
	return r.count
}

func (f *Files) describePulled(w io.Writer, afterOthers bool) {
	h := f.pulled
	if h.History == nil {
		return
	}
	if afterOthers {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "file  %s (a controller's history)\nholds %s\n\n", h.name, h.Summary())
	for _, name := range h.Names() {
		fmt.Fprintln(w, safetext.Line(strings.TrimSpace(fmt.Sprintf("%s  %d values  %s", clip(name), len(h.Series[name].Points()), h.Units[name]))))
	}
}
