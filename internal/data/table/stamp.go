package table

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const daySeconds = 86400

// serialEpoch is the day from which spreadsheets count.
var serialEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

// stamp is a time as written in a cell, before its date order and zone are known.
type stamp struct {
	year, month, day int
	// swappable is set if day and month were taken in this order, but could be the other way round.
	swappable, dotted, shortYear bool
	clock
}

// clock is a time of day as written.
type clock struct {
	hasClock, hasOffset bool
	seconds, offset     int
	zoneName            string // an abbreviation such as BST, whose offset depends on the zone
}

// span is a time cell: a start, and for an interval its end. An end with year 0 has only a clock.
type span struct {
	start, end stamp
	hasEnd     bool
}

// wall returns the local time in seconds since 1970, and whether the date is valid.
func (s *stamp) wall(order string) (int64, bool) {
	month := s.month
	day := s.day
	if s.swappable && order == spec.MonthFirst {
		month, day = day, month
	}
	date := time.Date(s.year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	isValid := month >= 1 && month <= 12 && (day >= 1 && day <= 28 || date.Day() == day)
	return date.Unix() + int64(s.seconds), isValid
}

// parseSpan reads a date, with or without a time of day and a zone, or an interval of two.
func parseSpan(cell string) (s span, ok bool) {
	c := cursor{text: cell}
	if !c.stamp(&s.start) {
		return s, false
	}
	if c.done() {
		return s, true
	}
	if !c.rangeMark() {
		return s, false
	}
	s.hasEnd = true
	attempt := c
	if attempt.stamp(&s.end) {
		return s, attempt.done()
	}
	s.end = stamp{}
	return s, c.clock(&s.end.clock) && c.done()
}

// parseClockCell reads a time of day, or a range such as "21 - 22" or "21:00-21:15".
func parseClockCell(cell string) (s span, ok bool) {
	c := cursor{text: cell}
	if c.clock(&s.start.clock) {
		if c.done() {
			return s, true
		}
		s.hasEnd = true
		return s, c.rangeMark() && c.clock(&s.end.clock) && c.done()
	}
	c = cursor{text: cell}
	from, fromDigits := c.number()
	c.spaces()
	ranged := c.rangeMark()
	to, toDigits := c.number()
	s.start.clock = clock{hasClock: true, seconds: from * 3600}
	s.end.clock = clock{hasClock: true, seconds: to * 3600}
	s.hasEnd = true
	isOneHour := from < 24 && (to == from+1 || to == 0 && from == 23 || to == from)
	return s, ranged && fromDigits > 0 && toDigits > 0 && isOneHour && c.done()
}

// parseNumericTime reads Unix time in seconds or a finer unit, YYYYMMDD with or
// without HHMM, or a spreadsheet's serial day.
func parseNumericTime(cell string) (s span, ok bool) {
	for _, layout := range []string{"20060102", "200601021504", "20060102150405"} {
		if len(cell) != len(layout) {
			continue
		}
		t, err := time.Parse(layout, cell)
		if err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			return span{start: stampOf(t, false)}, true
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	if err != nil {
		return s, false
	}
	if value > 25569 && value < 80000 { // from 1970 on
		return span{start: stampOf(time.Unix(serialEpoch.Unix()+int64(math.Round(value*daySeconds)), 0), false)}, true
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		seconds := value / perSecond
		if seconds > 6e8 && seconds < 4.2e9 {
			return span{start: stampOf(time.Unix(int64(math.Round(seconds)), 0), true)}, true
		}
	}
	return s, false
}

func stampOf(t time.Time, utc bool) stamp {
	t = t.UTC()
	seconds := int(t.Unix() % daySeconds)
	return stamp{year: t.Year(), month: int(t.Month()), day: t.Day(), clock: clock{hasClock: utc || seconds > 0, hasOffset: utc, seconds: seconds}}
}
