package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// numbering is a column that counts each day's hours or shorter periods.
type numbering struct {
	hourly bool // the header says that it counts hours
	// part is a column that divides each hour further, or none. Its first value
	// is firstPart, and each further one adds partSeconds.
	part, firstPart, partSeconds int
}

// slotNumber reads a number with or without the mark of a repeated hour, as in "02X".
func slotNumber(cell string) (int, bool) {
	number, err := strconv.Atoi(strings.TrimRight(cell, "abxABX*"))
	if err == nil {
		return number, number >= 0
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // as in "2.0"
	if err != nil || value != math.Trunc(value) || value < 0 || value > maxDaySlots {
		return 0, false
	}
	return int(value), true
}

// findNumbering looks for the columns that count the slots of each date.
func (t *timeColumns) findNumbering() {
	hours := none
	periods := none
	minutes := none
	for column, header := range t.sheet.headers {
		switch {
		case t.sheet.kinds[column] != holdsNumber || column == t.start:
		case hours == none && hasWord(header, hourWords) && t.countsSlots(column):
			hours = column
		case periods == none && hasWord(header, periodWords) && t.countsSlots(column):
			periods = column
		case slices.Contains(minuteHeaders, fold(header)):
			minutes = column
		}
	}
	if hours == none && periods == none && t.fillsDays(t.start+1) {
		periods = t.start + 1
	}
	mostPeriods := t.sheet.highestNumber(periods)
	switch {
	case periods != none && (mostPeriods > 25 || hours == none && (mostPeriods >= minDaySlots || t.sheet.daySlots > 0)):
		t.clock = periods
		t.numbering = &numbering{part: none}
	case hours == none:
	case mostPeriods > 1 && mostPeriods <= 12 && 60%mostPeriods == 0:
		t.clock = hours
		t.numbering = &numbering{hourly: true, part: periods, firstPart: 1, partSeconds: 3600 / mostPeriods}
	default:
		t.clock = hours
		t.numbering = &numbering{hourly: true, part: minutes, partSeconds: 60}
	}
}

// fillsDays reports whether a column numbers whole days of half or quarter hours, whatever language its header is in.
func (t *timeColumns) fillsDays(column int) bool {
	s := t.sheet
	if column >= len(s.columns) || s.kinds[column] != holdsNumber || !t.countsSlots(column) {
		return false
	}
	perDay := s.highestNumber(column)
	return (perDay == 48 || perDay == 96) && s.len()%perDay == 0
}

// countsSlots reports whether a column mostly changes by one within a date. That distinguishes the
// hour of the day from, say, hours of sunshine.
func (t *timeColumns) countsSlots(column int) bool {
	const enough = 48
	s := t.sheet
	if s.daySlots > 0 {
		return column == len(s.columns)-2 // where unpivot puts the slots
	}
	steps := 0
	jumps := 0
	previous, _ := slotNumber(s.cell(column, 0))
	for row := 1; row < s.len() && steps+jumps < enough; row++ {
		number, ok := slotNumber(s.cell(column, row))
		switch {
		case !ok:
			jumps++
			continue
		case number == previous || s.cell(t.start, row) != s.cell(t.start, row-1):
		case number == previous+1 || number == previous-1:
			steps++
		default:
			jumps++
		}
		previous = number
	}
	return steps > jumps
}

func (s *sheet) highestNumber(column int) int {
	highest := 0
	for row := 0; row < s.len() && column != none; row++ {
		number, _ := slotNumber(s.cell(column, row))
		highest = max(highest, number)
	}
	return highest
}

// findFirstNumber returns the number of a day's first slot: 0 or 1.
func (r *timeReader) findFirstNumber(marks string) (int, error) {
	header := r.sheet.headers[r.clock]
	reachesLast := false
	for row := range r.sheet.len() {
		number, ok := slotNumber(r.sheet.cell(r.clock, row))
		if ok && number == 0 {
			return 0, nil
		}
		reachesLast = reachesLast || number == 24
	}
	switch {
	case reachesLast || !r.numbering.hourly || r.sheet.daySlots > 0:
		return 1, nil
	case marks != "":
		return oneIf(marks == spec.MarksEnd), nil
	case namesEnd(header) || hasWord(header, startWords):
		return oneIf(namesEnd(header)), nil
	}
	return 0, fmt.Errorf("%s: column %q has neither hour 0 nor hour 24; set data.time_marks (--time-marks) to %q if a day's first hour is 0, or to %q if it is 1",
		r.sheet.name, header, spec.MarksStart, spec.MarksEnd)
}

// numberedDay holds the slot numbers seen on one date, counted from 1.
//
// On the day of a clock change, a file either counts elapsed slots, so that the day has 23 or 25
// hours, or keeps each number at its usual local time.
type numberedDay struct {
	midnight      int64 // as a local time
	start, length int64
	listed        int // the highest number
	valued        int // the highest number with a value
	numbers       []bool
	// early25 is set if hour 25 comes right after hour 2 or 3.
	early25 bool

	slots   int  // in an ordinary day
	elapsed bool // the numbers count elapsed slots
}

const maxDaySlots = 25 * 12

// surveyDays works out how the slots of each date in rows are numbered.
func (r *timeReader) surveyDays(rows []int32, values []float64) error {
	r.days = map[string]*numberedDay{}
	previous := 0
	for i, row := range rows {
		day := r.dayOf(int(row))
		number, ok := r.numberAt(int(row))
		if day == nil || !ok || number > maxDaySlots {
			continue // reading the row reports it
		}
		day.listed = max(day.listed, number)
		if values == nil || !math.IsNaN(values[i]) {
			day.valued = max(day.valued, number)
			day.numbers[number] = true
		}
		day.early25 = day.early25 || number == 25 && (previous == 2 || previous == 3)
		previous = number
	}
	days := slices.SortedFunc(maps.Values(r.days), func(a, b *numberedDay) int { return cmp.Compare(a.midnight, b.midnight) })
	if err := r.resolveSlots(days); err != nil {
		return err
	}
	return r.resolveClockChanges(days)
}

func (r *timeReader) numberAt(row int) (int, bool) {
	number, ok := slotNumber(r.sheet.cell(r.clock, row))
	number += 1 - r.firstNumber
	return number, ok && number >= 1
}

// dayOf returns nil for a row without a date.
func (r *timeReader) dayOf(row int) *numberedDay {
	date := r.sheet.cell(r.start, row)
	if r.days[date] != nil {
		return r.days[date]
	}
	written, ok := r.sheet.spanAt(r.start, row)
	if !ok {
		return nil
	}
	midnight, _ := written.start.wall(r.order)
	start, _, _ := r.local.moments(midnight)
	end, _, _ := r.local.moments(midnight + daySeconds)
	r.days[date] = &numberedDay{midnight: midnight, start: start, length: end - start, numbers: make([]bool, maxDaySlots+1)}
	return r.days[date]
}

// resolveSlots finds each day's number of slots from the days that are complete. A market may change
// to shorter slots, but never back.
func (r *timeReader) resolveSlots(days []*numberedDay) error {
	slots := r.sheet.daySlots
	for _, day := range days {
		slots = cmp.Or(slots, slotsInDay(day.listed))
	}
	if slots == 0 && r.numbering.hourly {
		slots = 24
	}
	if slots == 0 && len(days) > 0 {
		return fmt.Errorf("%s: column %q numbers no whole day, so the length of its periods is unknown", r.sheet.name, r.sheet.label(r.clock))
	}
	for _, day := range days {
		slots = max(slots, slotsInDay(day.listed))
		day.slots = slots
	}
	return nil
}

func (r *timeReader) resolveClockChanges(days []*numberedDay) error {
	// If the numbers follow local time, hour 25 is an extra number, and may not be the day's last hour.
	keepsToClock := namesEnd(r.sheet.headers[r.clock])
	for _, day := range days {
		if day.length < daySeconds && day.valued > 0 {
			day.elapsed = r.countsThroughSkippedHour(day)
			keepsToClock = !day.elapsed
		}
	}
	for _, day := range days {
		if day.length <= daySeconds {
			continue
		}
		hasExtra := day.valued > day.slots
		if hasExtra && day.slots == 24 && r.hour25 == "" && (keepsToClock || day.early25) {
			return fmt.Errorf("%s: hour 25 of the day that begins at %s can be its last hour, or the one that the clocks repeat; set data.hour_25 (--hour-25) to %q or %q",
				r.sheet.name, describeMoment(day.start, r.local.zone), spec.Hour25Last, spec.Hour25Repeated)
		}
		isUnfinished := day.valued < day.slots
		day.elapsed = hasExtra && r.hour25 != spec.Hour25Repeated || isUnfinished && !r.numbering.hourly
	}
	return nil
}

func (r *timeReader) countsThroughSkippedHour(day *numberedDay) bool {
	step := int64(daySeconds / day.slots)
	whole := int(day.length / step)
	if day.valued >= whole {
		return day.valued == whole
	}
	skipped := (r.local.nextChange(day.start)-day.start)/step + 1
	return day.numbers[min(max(skipped, 0), maxDaySlots)]
}

var errPastDay = errors.New("lies past the end of its day")

// numberedClock returns the time of day at which a row's slot starts.
func (r *timeReader) numberedClock(row int) (clock, error) {
	day := r.dayOf(row)
	number, ok := r.numberAt(row)
	if !ok {
		return clock{}, errNotATime
	}
	if day.slots == 0 || number > maxDaySlots {
		return clock{}, errPastDay
	}
	seconds := (number - 1) * daySeconds / day.slots
	if r.numbering.part != none {
		part, ok := slotNumber(r.sheet.cell(r.numbering.part, row))
		within := (part - r.numbering.firstPart) * r.numbering.partSeconds
		if !ok || within < 0 || within >= 3600 {
			return clock{}, fmt.Errorf("has no part of an hour in column %q", r.sheet.label(r.numbering.part))
		}
		seconds += within
	}
	sinceStart := clock{hasClock: true, seconds: seconds, hasOffset: true, offset: int(day.midnight - day.start)}
	switch {
	case !day.elapsed && seconds < daySeconds:
		return clock{hasClock: true, seconds: seconds}, nil
	case int64(seconds) >= day.length:
		return clock{}, errPastDay
	case !day.elapsed: // the extra numbers stand for the repeated hour
		sinceStart.seconds += int(r.local.nextChange(day.start)-day.start) - daySeconds
	}
	return sinceStart, nil
}
