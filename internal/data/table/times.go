package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// noTime marks an end that the file does not give, and the start of a row that is skipped.
const noTime = math.MinInt64

var errNoZone = errors.New("has no time zone; set data.timezone (--timezone) to the zone of the file's clock, such as Europe/Berlin or UTC")

// timeReader turns a sheet's time cells into Unix time.
type timeReader struct {
	*timeColumns
	order      string
	local      wallClock
	zoneKnown  bool
	sawClock   int // a row whose time of day needs a zone
	sawOffsets bool
	// lenient skips every row without a time, even if it has a value.
	lenient bool
	notes   []string

	// The last parsed cell is cached, since a date repeats in every row of its day.
	lastCell   string
	lastSpan   span
	lastIsTime bool

	// Where slots are numbered:
	firstNumber int
	hour25      string
	days        map[string]*numberedDay // by their cell
}

// timeSettings is what the spec says about a series' times.
type timeSettings struct {
	column, marks, dateOrder, hour25 string
	// own is the series' zone, which overrides one in the header. shared is data.timezone, which does not.
	own, shared *time.Location
}

// newTimeReader returns nil for a sheet without times.
func newTimeReader(s *sheet, settings timeSettings) (*timeReader, error) {
	columns, err := s.findTimes(settings.column)
	if columns == nil {
		return nil, err
	}
	r := &timeReader{timeColumns: columns, sawClock: none, hour25: settings.hour25}
	r.order, err = columns.resolveDateOrder(settings.dateOrder)
	if err != nil {
		return nil, err
	}
	zone := cmp.Or(settings.own, columns.zone, settings.shared)
	r.local.zone = cmp.Or(zone, time.UTC)
	r.zoneKnown = zone != nil
	if settings.marks != "" {
		r.marksEnd = settings.marks == spec.MarksEnd
	}
	r.marksEnd = r.marksEnd && r.numbering == nil && !r.hasIntervals()
	if r.numbering != nil {
		r.firstNumber, err = r.findFirstNumber(settings.marks)
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *timeReader) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// read returns each row's start, and the ends if the file has any. values holds the rows' values, or
// is nil. A row without a value is skipped if its time is missing or does not exist.
func (r *timeReader) read(rows []int32, values []float64) (starts, ends []int64, err error) {
	if r.numbering != nil {
		if err := r.surveyDays(rows, values); err != nil {
			return nil, nil, err
		}
	}
	starts = make([]int64, len(rows))
	var repeats []repeat
	var skipped []skippedRow
	var localEnds []bool
	for i, row := range rows {
		starts[i] = noTime
		isEmpty := r.lenient || values != nil && math.IsNaN(values[i])
		if isEmpty && r.sheet.cell(r.start, int(row)) == "" {
			continue
		}
		var written span
		if err := r.parse(int(row), &written); err != nil {
			if errors.Is(err, errPastDay) && (isEmpty || values != nil && values[i] == 0) {
				continue
			}
			return nil, nil, err
		}
		first, last, exists, err := r.moments(&written.start, int(row))
		switch {
		case err != nil:
			return nil, nil, r.fault(int(row), err)
		case exists:
			starts[i] = first
		case r.lenient || !isEmpty:
			skipped = append(skipped, skippedRow{i, first})
		}
		if first != last {
			repeats = append(repeats, repeat{i, first, last})
		}
		if written.hasEnd && ends == nil {
			ends = slices.Repeat([]int64{noTime}, len(rows))
			localEnds = make([]bool, len(rows))
		}
		if written.hasEnd && exists {
			ends[i], localEnds[i] = r.writtenEnd(&written)
		}
	}
	if r.sawClock != none && !r.zoneKnown {
		return nil, nil, r.fault(r.sawClock, errNoZone)
	}
	placeRepeats(starts, repeats)
	hasRepeatedHour := slices.ContainsFunc(repeats, func(row repeat) bool { return starts[row.index] == row.last })
	if err := r.placeSkipped(rows, values, starts, skipped, hasRepeatedHour); err != nil {
		return nil, nil, err
	}
	return starts, ends, r.resolveEnds(rows, starts, ends, localEnds)
}

var errNotATime = errors.New("is not a date or time; if this is not the time column, set data.time (--time)")

func (r *timeReader) fault(row int, cause error) error {
	text := r.sheet.cell(r.start, row)
	if r.clock != none {
		text += " " + r.sheet.cell(r.clock, row)
	}
	if errors.Is(cause, errPastDay) {
		cause = fmt.Errorf("%w in %s; a day has 25 hours only in a zone whose clocks go back then, which data.timezone (--timezone) names", cause, r.local.zone)
	}
	return fmt.Errorf("%s: %q in column %q %w", r.sheet.place(row), clip(text), r.sheet.label(r.start), cause)
}

// parse joins a row's time cells.
func (r *timeReader) parse(row int, written *span) error {
	cell := r.sheet.cell(r.start, row)
	if cell != r.lastCell {
		r.lastCell = cell
		r.lastSpan, r.lastIsTime = r.sheet.spanAt(r.start, row)
	}
	*written = r.lastSpan
	ok := r.lastIsTime
	switch {
	case !ok:
	case r.numbering != nil:
		var err error
		written.start.clock, err = r.numberedClock(row)
		if err != nil {
			return r.fault(row, err)
		}
	case r.clock != none:
		var clocks span
		clocks, ok = parseClockCell(r.sheet.cell(r.clock, row))
		written.start.clock = clocks.start.clock
		written.end = clocks.end
		written.hasEnd = clocks.hasEnd
		if r.end != none {
			clocks, written.hasEnd = parseClockCell(r.sheet.cell(r.end, row))
			written.end = clocks.start
		}
	case r.end != none && !isMissing(r.sheet.cell(r.end, row)):
		var end span
		end, ok = parseSpan(r.sheet.cell(r.end, row))
		if !ok {
			return fmt.Errorf("%s: %q in column %q is not a date or time", r.sheet.place(row), clip(r.sheet.cell(r.end, row)), r.sheet.label(r.end))
		}
		written.end = end.start
		written.hasEnd = true
	}
	if !ok {
		return r.fault(row, errNotATime)
	}
	return nil
}

// moments is like wallClock.moments for a time as it is written.
func (r *timeReader) moments(t *stamp, row int) (first, last int64, exists bool, err error) {
	wall, ok := t.wall(r.order)
	switch {
	case !ok && t.swappable:
		return 0, 0, false, fmt.Errorf("is not a date in the order %s, which data.date_order (--date-order) or another row has", r.order)
	case !ok:
		return 0, 0, false, errors.New("is not a day of the calendar")
	case t.hasOffset:
		r.sawOffsets = true
		return wall - int64(t.offset), wall - int64(t.offset), true, nil
	case t.zoneName != "":
		first, ok = r.local.named(wall, t.zoneName)
		if !ok {
			return 0, 0, false, fmt.Errorf("has the zone name %s; set data.timezone (--timezone) to a zone that uses it", t.zoneName)
		}
		return first, first, true, nil
	}
	if t.seconds > 0 && r.sawClock == none {
		r.sawClock = row
	}
	if r.marksEnd && t.hasClock {
		first, last, exists = r.local.endMoments(wall)
	} else {
		first, last, exists = r.local.moments(wall)
	}
	return first, last, exists || t.seconds == 0, nil // some zones skip midnight, and still have the day
}

// writtenEnd returns an interval's end: as a local time if local is true, and otherwise in Unix time.
func (r *timeReader) writtenEnd(written *span) (end int64, local bool) {
	start := &written.start
	last := written.end
	if last.year == 0 {
		onlyClock := last.clock
		last = *start
		last.clock = onlyClock
		if last.seconds < start.seconds && last.seconds == 0 || start.seconds-last.seconds > 3600 {
			last.seconds += daySeconds
		}
	}
	end, _ = last.wall(r.order)
	if !last.hasClock && !start.hasClock {
		begin, _ := start.wall(r.order)
		if end == begin {
			end += daySeconds // the end date is inclusive
		}
	}
	switch {
	case last.hasOffset:
		return end - int64(last.offset), false
	case start.hasOffset && !r.zoneKnown:
		return end - int64(start.offset), false
	}
	return end, true
}

func (r *timeReader) resolveEnds(rows []int32, starts, ends []int64, local []bool) error {
	// Portals write a wrong end at each clock change. Many more than that mean the column holds something
	// else.
	maxBadEnds := 2 + len(rows)/50
	badEnds := 0
	for i := range ends {
		if ends[i] == noTime {
			continue
		}
		if local[i] {
			ends[i] = r.local.endAfter(starts[i], ends[i])
		}
		length := ends[i] - starts[i]
		switch {
		case length < 0 && badEnds == maxBadEnds:
			return r.fault(int(rows[i]), errors.New("ends before it starts, as earlier rows do"))
		case length < 0:
			if badEnds == 0 {
				r.note("%s: the row ends before it starts, so only its start is used", r.sheet.place(int(rows[i])))
			}
			badEnds++
			ends[i] = noTime
		case length == 0:
			ends[i] = noTime
		case length%300 == 299: // 00:00:00 to 00:14:59
			ends[i]++
		case length%300 == 240 && length > 300: // 00:00 to 00:14
			ends[i] += 60
		}
	}
	return nil
}
