package spec

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // controllers and Windows may have no zone files
)

// The values of date_order, decimal, time_marks, layout, hour_25 and readings.
const (
	DayFirst   = "day-first"
	MonthFirst = "month-first"

	DecimalPoint = "point"
	DecimalComma = "comma"

	MarksStart = "start"
	MarksEnd   = "end"

	LayoutRows        = "rows"
	LayoutDatesAcross = "dates-across"
	LayoutSlotsAcross = "slots-across"

	Hour25Last     = "last"
	Hour25Repeated = "repeated"

	ReadingsMean    = "mean"
	ReadingsEnergy  = "energy"
	ReadingsInstant = "instant"
	ReadingsCounter = "counter"
)

const (
	maxHoldMinutes = 31 * 24 * 60
	maxTerms       = 32
)

// Validate checks the keys that say how files are read, and puts their values in the usual letter case.
func (d *Data) Validate() error {
	_, err := LoadZone("data.timezone", d.Timezone)
	return cmp.Or(err,
		d.Where.validate("data.where"),
		ifGiven("data.date_order", &d.DateOrder, DayFirst, MonthFirst),
		ifGiven("data.decimal", &d.Decimal, DecimalPoint, DecimalComma),
		ifGiven("data.time_marks", &d.TimeMarks, MarksStart, MarksEnd),
		ifGiven("data.layout", &d.Layout, LayoutRows, LayoutDatesAcross, LayoutSlotsAcross),
		ifGiven("data.hour_25", &d.Hour25, Hour25Last, Hour25Repeated),
	)
}

// ValidateReading checks a series' keys for reading files. key is the name of its section.
func (s *Series) ValidateReading(key string) error {
	if s.StepMinutes < 0 || s.StepMinutes > 0 && 60%s.StepMinutes != 0 {
		return Invalid(key+".step_minutes", "must divide an hour, such as 5, 15 or 60, not %d", s.StepMinutes)
	}
	_, err := LoadZone(key+".timezone", s.Timezone)
	return cmp.Or(err,
		s.Where.validate(key+".where"),
		ifGiven(key+".time_marks", &s.TimeMarks, MarksStart, MarksEnd),
		ifGiven(key+".readings", &s.Readings, ReadingsMean, ReadingsEnergy, ReadingsInstant, ReadingsCounter),
		Within(key+".hold_minutes", cmp.Or(s.HoldMinutes, 1), 1, maxHoldMinutes),
		validateTerms(key+".add", s.Add),
		validateTerms(key+".subtract", s.Subtract),
	)
}

func validateTerms(key string, terms []Term) error {
	if len(terms) > maxTerms {
		return Invalid(key, "has %d terms, and the limit is %d", len(terms), maxTerms)
	}
	for i, term := range terms {
		termKey := fmt.Sprintf("%s.%d", key, i+1)
		if term.Column == "" && term.File == "" && len(term.Where) == 0 {
			return Invalid(termKey, "needs a column, a file or a where")
		}
		alone := Series{}.WithTerm(term)
		if err := alone.ValidateReading(termKey); err != nil {
			return err
		}
	}
	return nil
}

// WithTerm returns the settings for reading a term of the series. Its Where holds only the term's
// conditions.
func (s Series) WithTerm(t Term) Series {
	s.Add = nil
	s.Subtract = nil
	s.Column = cmp.Or(t.Column, s.Column)
	s.File = cmp.Or(t.File, s.File)
	s.Time = cmp.Or(t.Time, s.Time)
	s.Timezone = cmp.Or(t.Timezone, s.Timezone)
	s.TimeMarks = cmp.Or(t.TimeMarks, s.TimeMarks)
	s.Where = t.Where
	s.Scale = cmp.Or(t.Scale, s.Scale)
	s.Readings = cmp.Or(t.Readings, s.Readings)
	return s
}

func (w Where) validate(key string) error {
	for column, texts := range w {
		if len(texts) == 0 {
			return Invalid(key+"."+column, "needs at least one text")
		}
	}
	return nil
}

func ifGiven(key string, value *string, choices ...string) error {
	if *value == "" {
		return nil
	}
	return OneOf(key, value, choices...)
}

var knownZones sync.Map

// KnownZone returns the zone of an IANA name, or nil for any other name. It reads each zone only once.
func KnownZone(name string) *time.Location {
	cached, ok := knownZones.Load(name)
	if ok {
		return cached.(*time.Location)
	}
	zone, _ := time.LoadLocation(name)
	knownZones.Store(name, zone)
	return zone
}

// LoadZone returns the IANA zone that is the value of key, or nil for no name.
func LoadZone(key, name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	switch {
	case name == "":
		return nil, nil
	case strings.EqualFold(name, "UTC"):
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, Invalid(key, `must be a zone such as "Europe/Berlin" or "UTC", in that letter case, not %.40q`, name)
	}
	return zone, nil
}
