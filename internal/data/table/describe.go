package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Describe writes what each file holds: its times with their zone, step, range,
// gaps and duplicates, and its columns. It writes what it can before an error.
func (f *Files) Describe(w io.Writer) error {
	var faults []error
	described := 0
	for _, s := range forSeries(f.sheets) {
		rows, err := s.filter(f.data.Where)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			continue
		}
		described++
		if described > 1 {
			fmt.Fprintln(w)
		}
		faults = append(faults, f.describeSheet(w, s, rows))
	}
	f.describePulled(w, described > 0)
	if described == 0 && len(f.sheets) > 0 {
		return noRowsLeft(f.sheets, f.data.Where)
	}
	return errors.Join(faults...)
}

func (f *Files) describeSheet(w io.Writer, s *sheet, rows []int32) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%s\t%s\n", label, safetext.Line(fmt.Sprintf(format, args...)))
	}
	line("file", "%s (%s)", s.name, s.describeFormat())
	if s.layout != "" {
		line("layout", "%s, read as the columns %s", s.layout, quoted(s.headers))
	}
	if len(rows) < s.len() {
		line("rows", "%d of %d", len(rows), s.len())
	} else {
		line("rows", "%d", len(rows))
	}
	t, fault := f.timeline(s, rows)
	var times *timeColumns
	if t != nil {
		times = t.reader.timeColumns
		t.describe(line, cmp.Or(f.zone, t.reader.local.zone))
	} else if fault == nil {
		line("time", "no column of dates or times")
	}
	fmt.Fprintln(out)
	columns := s.survey(rows, times)
	columns = s.splitStack(columns, rows)
	for _, c := range columns {
		fmt.Fprintf(out, "%s\t%s\n", safetext.Line(clip(c.Name)), safetext.Line(c.describe()))
		fault = errors.Join(fault, c.Fault)
	}
	hasValues := func(c Column) bool { return c.Numbers > 0 }
	if fault == nil && t != nil && !slices.ContainsFunc(columns, hasValues) && !s.has(entityColumn) {
		fault = fmt.Errorf("%s has no values, only text, empty cells or marks for a missing one", s.name)
	}
	return errors.Join(out.Flush(), fault)
}

func (s *sheet) describeFormat() string {
	format := map[rune]string{0: "workbook", ',': "commas", ';': "semicolons", '\t': "tabs", '|': "bars"}[s.separator]
	if len(s.byName) == 0 {
		return format + ", no header"
	}
	return format
}

func (t *timeline) describe(line func(label, format string, args ...any), zone *time.Location) {
	line("time", "%s", t.describeColumns())
	if t.marksErr != nil {
		line("time marks", "%v", t.marksErr)
	}
	line("time zone", "%s", t.describeZone())
	first := t.slots[0]
	last := t.slots[len(t.slots)-1]
	if t.irregular {
		line("step", "irregular readings, which are averaged into slots")
		line("range", "%s to %s", describeMoment(first.Start, zone), describeMoment(last.Start, zone))
		return
	}
	line("step", "%s", t.describeSteps())
	if t.lacksZone {
		const layout = "2006-01-02 15:04"
		line("range", "%s to %s, by the file's clock", time.Unix(first.Start, 0).UTC().Format(layout), time.Unix(last.End, 0).UTC().Format(layout))
	} else {
		line("range", "%s to %s", describeMoment(first.Start, zone), describeMoment(last.End, zone))
	}
	gaps := findGaps(t.slots)
	if gaps.count > 0 {
		line("gaps", "%s", gaps.describe(zone))
	} else {
		line("gaps", "none")
	}
	switch {
	case t.repeats == 0:
		line("duplicates", "none")
	case t.choice == "":
		line("duplicates", "%s the time of another", phrase.Count(t.repeats, "row has", "rows have"))
	default:
		line("duplicates", "%s the time of another; choose rows, as in --where %s", phrase.Count(t.repeats, "row has", "rows have"), t.choice)
	}
	if t.skipped > 0 {
		line("left out", "%s no time, or one that the clocks skip", phrase.Count(t.skipped, "row has", "rows have"))
	}
}

func (t *timeline) describeColumns() string {
	r := t.reader
	s := t.reader.sheet
	text := fmt.Sprintf("column %q", s.label(r.start))
	for _, column := range []int{r.clock, r.end} {
		if column != none {
			text += fmt.Sprintf(" with %q", s.label(column))
		}
	}
	if r.hasAmbiguousDates() {
		text += ", " + r.order
	}
	if r.marksEnd {
		text += ", marking each interval's end"
	}
	if t.reversed {
		text += ", newest first"
	}
	return text
}

func (t *timeline) describeZone() string {
	r := t.reader
	switch {
	case t.lacksZone:
		return "none in the file; set it with --timezone"
	case r.sawClock == none && r.sawOffsets:
		return "each time has its offset from UTC"
	case r.zone != nil:
		return r.zone.String() + ", by the header or the format"
	case !r.zoneKnown:
		return "none needed for whole days"
	default:
		return r.local.zone.String()
	}
}

func (t *timeline) describeSteps() string {
	slotsOf := map[int64]int{}
	for _, p := range t.slots {
		length := p.End - p.Start
		if length >= 23*3600 { // local days
			length = (length + daySeconds/2) / daySeconds * daySeconds
		}
		slotsOf[length]++
	}
	lengths := slices.SortedFunc(maps.Keys(slotsOf), func(a, b int64) int { return cmp.Or(slotsOf[b]-slotsOf[a], cmp.Compare(a, b)) })
	if len(lengths) == 1 {
		return describeLength(lengths[0])
	}
	var steps []string
	for _, length := range lengths[:min(len(lengths), 4)] {
		steps = append(steps, fmt.Sprintf("%s (%s)", describeLength(length), phrase.Count(slotsOf[length], "slot", "slots")))
	}
	return strings.Join(steps, ", ")
}

func (c Column) describe() string {
	const shown = 6
	switch {
	case c.IsTime:
		return "time"
	case c.Fault != nil:
		return "numbers that cannot be read"
	case len(c.Texts) > shown:
		return "text: " + quoted(c.Texts[:shown]) + ", ..."
	case c.Texts != nil:
		return "text: " + quoted(c.Texts)
	case c.Numbers == 0:
		return "empty"
	case c.Missing > 0:
		return fmt.Sprintf("numbers from %.8g to %.8g, %d missing", c.Min, c.Max, c.Missing)
	}
	return fmt.Sprintf("numbers from %.8g to %.8g", c.Min, c.Max)
}
