package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/spec"
)

// noTime stands for an end that the file does not give, and for the start of a row that is passed over.
const noTime = math.MinInt64

var errNoZone = errors.New("has no time zone; set data.timezone (--timezone) to the zone of the file's clock, such as Europe/Berlin or UTC")

// timeReader turns a sheet's time cells into Unix time.
type timeReader struct {
	*timeColumns
	order      string
	local      wallClock
	zoneKnown  bool
	firstHour  int // 1 where hours are numbered from 1 to 24
	sawClock   int // a row whose time of day needs a zone
	sawOffsets bool
}

// timeSettings is what the spec says about a series' times.
type timeSettings struct {
	column, marks, dateOrder string
	// own is the series' zone, which goes before one in the header; shared comes after.
	own, shared *time.Location
}

// newTimeReader returns nil for a sheet without times.
func newTimeReader(s *sheet, settings timeSettings) (*timeReader, error) {
	columns, err := s.findTimes(settings.column)
	if columns == nil {
		return nil, err
	}
	r := &timeReader{timeColumns: columns, sawClock: none}
	if r.order, err = columns.settleDateOrder(settings.dateOrder); err != nil {
		return nil, err
	}
	zone := cmp.Or(settings.own, columns.zone, settings.shared)
	r.local.zone, r.zoneKnown = cmp.Or(zone, time.UTC), zone != nil
	if settings.marks != "" {
		r.marksEnd = settings.marks == spec.MarksEnd
	}
	if r.hourNumbers {
		r.marksEnd = false
		if r.firstHour, err = r.findFirstHour(settings.marks); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// findFirstHour tells hours from 0 to 23 from hours from 1 to 24.
func (r *timeReader) findFirstHour(marks string) (int, error) {
	header := r.sheet.headers[r.clock]
	for row := range r.sheet.len() {
		switch r.sheet.cell(r.clock, row) {
		case "0", "00":
			return 0, nil
		case "24":
			marks = spec.MarksEnd
		}
	}
	switch {
	case marks != "":
		return count(marks == spec.MarksEnd), nil
	case namesEnd(header) || hasWord(header, startWords):
		return count(namesEnd(header)), nil
	}
	return 0, fmt.Errorf("%s: column %q has neither hour 0 nor hour 24; set data.time_marks (--time-marks) to %q if a day's first hour is 0, or to %q if it is 1",
		r.sheet.name, header, spec.MarksStart, spec.MarksEnd)
}

// read returns the time of each row, and the ends if the file has any. A row
// for which idle holds is passed over if it has no time, or one that the clock skips.
func (r *timeReader) read(rows []int32, idle func(i int) bool) (starts, ends []int64, err error) {
	starts = make([]int64, len(rows))
	var repeats []repeat
	var localEnds []bool
	for i, row := range rows {
		if idle(i) && r.sheet.cell(r.start, int(row)) == "" {
			starts[i] = noTime
			continue
		}
		var written span
		if err := r.parse(int(row), &written); err != nil {
			return nil, nil, err
		}
		first, last, err := r.moments(&written.start, int(row))
		if errors.Is(err, errSkipped) && idle(i) {
			starts[i] = noTime
			continue
		} else if err != nil {
			return nil, nil, r.fault(int(row), err)
		}
		if starts[i] = first; first != last {
			repeats = append(repeats, repeat{i, first, last})
		}
		if written.hasEnd && ends == nil {
			ends, localEnds = make([]int64, len(rows)), make([]bool, len(rows))
			for j := range ends {
				ends[j] = noTime
			}
		}
		if written.hasEnd {
			ends[i], localEnds[i] = r.writtenEnd(&written)
		}
	}
	if r.sawClock != none && !r.zoneKnown {
		return nil, nil, r.fault(r.sawClock, errNoZone)
	}
	placeRepeats(starts, repeats)
	return starts, ends, r.settleEnds(rows, starts, ends, localEnds)
}

var (
	errNotATime = errors.New("is not a date or time; if this is not the time column, set data.time (--time)")
	errSkipped  = errors.New("is skipped when the clocks go forward")
)

func (r *timeReader) fault(row int, cause error) error {
	text := r.sheet.cell(r.start, row)
	if r.clock != none {
		text += " " + r.sheet.cell(r.clock, row)
	}
	if errors.Is(cause, errSkipped) {
		cause = fmt.Errorf("%w in %s; if the file's clock has no summer time, set data.timezone (--timezone) to UTC or a fixed zone such as Etc/GMT-1", cause, r.local.zone)
	}
	return fmt.Errorf("%s: %q in column %q %w", r.sheet.place(row), clip(text), r.sheet.label(r.start), cause)
}

// parse joins a row's time cells.
func (r *timeReader) parse(row int, written *span) error {
	var ok bool
	*written, ok = r.sheet.spanAt(r.start, row)
	switch {
	case !ok:
	case r.hourNumbers:
		hour, err := strconv.Atoi(r.sheet.cell(r.clock, row))
		hour -= r.firstHour
		written.start.clock = clock{hasClock: true, seconds: hour * 3600}
		ok = err == nil && hour >= 0 && hour < 24
	case r.clock != none:
		var clocks span
		clocks, ok = parseClockCell(r.sheet.cell(r.clock, row))
		written.start.clock, written.end, written.hasEnd = clocks.start.clock, clocks.end, clocks.hasEnd
	case r.end != none && !isMissing(r.sheet.cell(r.end, row)):
		var end span
		if end, ok = parseSpan(r.sheet.cell(r.end, row)); !ok {
			return fmt.Errorf("%s: %q in column %q is not a date or time", r.sheet.place(row), clip(r.sheet.cell(r.end, row)), r.sheet.label(r.end))
		}
		written.end, written.hasEnd = end.start, true
	}
	if !ok {
		return r.fault(row, errNotATime)
	}
	return nil
}

func (r *timeReader) moments(t *stamp, row int) (first, last int64, err error) {
	wall, ok := t.wall(r.order)
	switch {
	case !ok && t.swappable:
		return 0, 0, fmt.Errorf("is not a date in the order %s, which data.date_order (--date-order) or another row has", r.order)
	case !ok:
		return 0, 0, errors.New("is not a day of the calendar")
	case t.hasOffset:
		r.sawOffsets = true
		return wall - int64(t.offset), wall - int64(t.offset), nil
	case t.zoneName != "":
		if first, ok = r.local.named(wall, t.zoneName); !ok {
			return 0, 0, fmt.Errorf("has the zone name %s; set data.timezone (--timezone) to a zone that uses it", t.zoneName)
		}
		return first, first, nil
	}
	if t.seconds > 0 && r.sawClock == none {
		r.sawClock = row
	}
	first, last, exists := r.local.moments(wall)
	// Some zones change at midnight, and an interval can end as the clocks go forward.
	if !exists && t.seconds > 0 && (!r.marksEnd || r.local.offsetAt(first-1) == r.local.offsetAt(first)) {
		return 0, 0, errSkipped
	}
	return first, last, nil
}

// writtenEnd returns an interval's end in Unix time, or as a local clock reading.
func (r *timeReader) writtenEnd(written *span) (end int64, local bool) {
	start, last := &written.start, written.end
	if last.year == 0 {
		onlyClock := last.clock
		last = *start
		last.clock = onlyClock
		if last.seconds < start.seconds && last.seconds == 0 || start.seconds-last.seconds > 3600 {
			last.seconds += daySeconds
		}
	}
	end, _ = last.wall(r.order)
	if begin, _ := start.wall(r.order); !last.hasClock && !start.hasClock && end == begin {
		end += daySeconds // the last day, not the one after
	}
	switch {
	case last.hasOffset:
		return end - int64(last.offset), false
	case start.hasOffset && !r.zoneKnown:
		return end - int64(start.offset), false
	}
	return end, true
}

func (r *timeReader) settleEnds(rows []int32, starts, ends []int64, local []bool) error {
	for i := range ends {
		if ends[i] == noTime {
			continue
		}
		if local[i] {
			ends[i] = r.local.endAfter(starts[i], ends[i])
		}
		switch length := ends[i] - starts[i]; {
		case length < 0:
			return r.fault(int(rows[i]), errors.New("ends before it starts"))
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
