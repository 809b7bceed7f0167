// Package input turns messages into values: it parses payloads, and keeps the series that a model reads.
package input

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A plan may be made two days before its slot, and reads back from there.
	historyMargin = 3 * 24 * time.Hour
	// maxPoints is shared by the series, though each may hold minPoints.
	maxPoints = 150_000
	minPoints = 1000
	// defaultHold is how long a reading stands for, where the spec has no hold_minutes.
	defaultHold = time.Hour
	day         = 24 * time.Hour
)

// ErrUnknownAge refuses a reading that the broker had stored.
var ErrUnknownAge = errors.New("a retained reading is of unknown age, so it is not used")

// History is the series that a model reads, as messages have filled them.
type History struct {
	*series.History
	Problem problem.Problem
	Names   []string
	ranges  map[string]Range
	// Keep is how much of each series stays in memory.
	Keep   time.Duration
	meters map[string]*series.Meter

	// unsaved holds the starts of the points that the store lacks, by series.
	unsaved map[string]map[int64]bool
	// listed says that some of those came in a list, which nobody may send again.
	listed bool
	// Revised says that a value has arrived which may change a decision.
	Revised bool
}

// NewHistory returns empty series for a rule that reads so far back. Ranges holds the configured plausible values by series.
func NewHistory(p problem.Problem, lookback time.Duration, ranges map[string]Range) *History {
	h := &History{
		History: series.NewHistory(p.Shared().Zone(), nil), ranges: ranges,
		Keep: lookback + historyMargin, meters: map[string]*series.Meter{}, unsaved: map[string]map[int64]bool{},
	}
	h.SetProblem(p)
	return h
}

// SetProblem makes the series those of p, which has other items. It returns the names of the new series.
func (h *History) SetProblem(p problem.Problem) (added []string) {
	sources := p.Sources()
	h.Problem = p
	h.Names = make([]string, len(sources))
	for i, source := range sources {
		h.Names[i] = source.Name
		if h.Series(source.Name) == nil {
			added = append(added, source.Name)
		}
	}
	h.SetSources(sources)
	maps.DeleteFunc(h.unsaved, func(name string, _ map[int64]bool) bool { return h.Series(name) == nil })
	return added
}

// Inherit takes over what the last model's history held and the store does not.
func (h *History) Inherit(previous *History) {
	if previous == nil {
		return
	}
	for name, points := range previous.UnsavedPoints() {
		if h.Series(name) != nil {
			h.Put(name, points...)
		}
	}
	for name, meter := range previous.meters {
		if h.Series(name) != nil && h.Step(name) == previous.Step(name) {
			h.meters[name] = meter
		}
	}
}

// Step returns the length of the slots that a series' readings go into.
func (h *History) Step(name string) time.Duration {
	return cmp.Or(time.Duration(h.Problem.Shared().Series[name].StepMinutes)*time.Minute, h.Problem.Step(), time.Hour)
}

// SeriesRules is what a driver knows about a series beyond its spec. Any may be nil.
type SeriesRules struct {
	// Largest returns the size past which a value is a fault, given the series' usual size.
	Largest func(usual float64) float64
	// Check says why a value is impossible, unless the configuration gives the series a range.
	Check func(value float64) error
	// Screen sets aside those points of a list that do not fit the others.
	Screen func([]series.Point) ([]series.Point, error)
	// Read takes a bare number, or NaN for no value, in place of the series' meter.
	Read func(value float64) error
}

// Receive takes a list or a bare number for a series.
func (h *History) Receive(name string, m message.Message, now Moment, rules SeriesRules) error {
	payload := Trim(m.Payload)
	if bytes.HasPrefix(payload, []byte("[")) {
		return h.receiveList(name, payload, now, rules)
	}
	value, err := ParseNumber(payload)
	switch {
	case errors.Is(err, ErrNoValue):
		value = math.NaN()
	case err != nil && bytes.HasPrefix(payload, []byte("{")):
		return errors.New(`the payload must be a bare number, or a list: [{"start": ..., "value": ...}]`)
	case err != nil:
		return err
	case m.Retained:
		return ErrUnknownAge
	default:
		if err := h.checker(name, nil, rules)(value); err != nil {
			return err
		}
	}
	if now.Doubt != "" {
		return nil
	}
	if rules.Read != nil {
		return rules.Read(value)
	}
	h.AddReading(name, now.Time, value)
	return nil
}

// HasValue reports whether a message holds a value that Receive could take.
func HasValue(m message.Message) bool {
	payload := Trim(m.Payload)
	if bytes.HasPrefix(payload, []byte("[")) {
		points, err := parseList(payload)
		return err == nil && slices.ContainsFunc(points, func(p series.Point) bool { return !math.IsNaN(p.Value) })
	}
	_, err := ParseNumber(payload)
	return err == nil && !m.Retained
}

// Hold returns how long a series' reading stands for.
func (h *History) Hold(name string) time.Duration {
	return cmp.Or(time.Duration(h.Problem.Shared().Series[name].HoldMinutes)*time.Minute, defaultHold)
}

// AddReading averages a reading into its slot. NaN says that the sensor has no value.
func (h *History) AddReading(name string, now time.Time, value float64) {
	now = now.In(h.Problem.Shared().Zone())
	step := h.Step(name)
	if step > time.Hour { // the day's total so far, which a later one replaces
		if !math.IsNaN(value) {
			h.listed = h.Put(name, series.Point{Start: series.Midnight(now, 0).Unix(), End: series.Midnight(now, 1).Unix(), Value: value}) || h.listed
		}
		return
	}
	meter := h.meters[name]
	if meter == nil {
		meter = series.NewMeter(step, h.Hold(name), now.Location())
		h.meters[name] = meter
	}
	_, had := meter.Current(now)
	h.Put(name, meter.Add(nil, now, value)...)
	h.Revised = h.Revised || !had && !math.IsNaN(value)
}

// Sweep closes the meters' slots that have ended.
func (h *History) Sweep(now time.Time) {
	for name, meter := range h.meters {
		h.Put(name, meter.Advance(nil, now)...)
	}
}

// Settle also enters each meter's open slot, with its mean so far, for a decision to read.
func (h *History) Settle(now Moment) {
	if now.Doubt != "" {
		return
	}
	h.Sweep(now.Time)
	for name, meter := range h.meters {
		point, ok := meter.Current(now.Time)
		if ok {
			h.Put(name, point)
		}
	}
}

// Meter returns what averages a series' readings, or nil if it has had none.
func (h *History) Meter(name string) *series.Meter { return h.meters[name] }

// Metered reports whether any series has had a reading.
func (h *History) Metered() bool { return len(h.meters) > 0 }

// ForgetReadings drops the open slots, whose times may be wrong.
func (h *History) ForgetReadings() { clear(h.meters) }
