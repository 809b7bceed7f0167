package control

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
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

var errUnknownAge = errors.New("a retained reading is of unknown age, so it is not used")

// history is the series that a model reads, as messages have filled them.
type history struct {
	*series.History
	problem problem.Problem
	names   []string
	ranges  map[string]Range
	// keep is how much of each series stays in memory.
	keep   time.Duration
	meters map[string]*series.Meter

	// unsaved holds the starts of the points that the store lacks, by series.
	unsaved map[string]map[int64]bool
	// listed says that some of those came in a list, which nobody may send again.
	listed bool
	// revised says that a value has arrived which may change a decision.
	revised bool
}

func newHistory(p problem.Problem, lookback time.Duration, ranges map[string]Range) *history {
	h := &history{
		History: series.NewHistory(p.Shared().Zone(), p.Sources()), problem: p, ranges: ranges,
		keep: lookback + historyMargin, meters: map[string]*series.Meter{}, unsaved: map[string]map[int64]bool{},
	}
	for _, source := range p.Sources() {
		h.names = append(h.names, source.Name)
	}
	return h
}

// inherit takes over what the last model's history held and the store does not.
func (h *history) inherit(previous *history) {
	if previous == nil {
		return
	}
	for name, points := range previous.unsavedPoints() {
		if h.Series(name) != nil {
			h.put(name, points...)
		}
	}
	for name, meter := range previous.meters {
		if h.Series(name) != nil && h.step(name) == previous.step(name) {
			h.meters[name] = meter
		}
	}
}

// step returns the length of the slots that a series' readings go into.
func (h *history) step(name string) time.Duration {
	return cmp.Or(time.Duration(h.problem.Shared().Series[name].StepMinutes)*time.Minute, h.problem.Step(), time.Hour)
}

// seriesRules is what a driver knows about a series beyond its spec. Any may be nil.
type seriesRules struct {
	// largest returns the size past which a value is a fault, given the series' usual size.
	largest func(usual float64) float64
	// check says why a value is impossible, unless the configuration gives the series a range.
	check func(value float64) error
	// screen sets aside those points of a list that do not fit the others.
	screen func([]series.Point) ([]series.Point, error)
	// read takes a bare number, or NaN for no value, in place of the series' meter.
	read func(value float64) error
}

func (h *history) receive(name string, m message.Message, now moment, rules seriesRules) error {
	payload := trim(m.Payload)
	if bytes.HasPrefix(payload, []byte("[")) {
		return h.receiveList(name, payload, now, rules)
	}
	value, err := parseNumber(payload)
	switch {
	case errors.Is(err, errNoValue):
		value = math.NaN()
	case err != nil && bytes.HasPrefix(payload, []byte("{")):
		return errors.New(`the payload must be a bare number, or a list: [{"start": ..., "value": ...}]`)
	case err != nil:
		return err
	case m.Retained:
		return errUnknownAge
	default:
		if err := h.checker(name, nil, rules)(value); err != nil {
			return err
		}
	}
	if now.doubt != "" {
		return nil
	}
	if rules.read != nil {
		return rules.read(value)
	}
	h.addReading(name, now.Time, value)
	return nil
}

// hold returns how long a series' reading stands for.
func (h *history) hold(name string) time.Duration {
	return cmp.Or(time.Duration(h.problem.Shared().Series[name].HoldMinutes)*time.Minute, defaultHold)
}

func (h *history) addReading(name string, now time.Time, value float64) {
	now = now.In(h.problem.Shared().Zone())
	step := h.step(name)
	if step > time.Hour { // the day's total so far, which a later one replaces
		if !math.IsNaN(value) {
			h.listed = h.put(name, series.Point{Start: series.Midnight(now, 0).Unix(), End: series.Midnight(now, 1).Unix(), Value: value}) || h.listed
		}
		return
	}
	meter := h.meters[name]
	if meter == nil {
		meter = series.NewMeter(step, h.hold(name), now.Location())
		h.meters[name] = meter
	}
	_, had := meter.Current(now)
	h.put(name, meter.Add(nil, now, value)...)
	h.revised = h.revised || !had && !math.IsNaN(value)
}

func (h *history) receiveList(name string, payload []byte, now moment, rules seriesRules) error {
	points, err := parseList(payload)
	if err != nil || len(points) == 0 {
		return err
	}
	slices.Reverse(points) // so that the last of two with one start stays
	slices.SortStableFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Start, b.Start) })
	points = slices.CompactFunc(points, func(a, b series.Point) bool { return a.Start == b.Start })
	h.setEnds(name, points)

	var refusal error
	check := h.checker(name, points, rules)
	refused := 0
	points = slices.DeleteFunc(points, func(p series.Point) bool {
		cause := check(p.Value)
		switch {
		case math.IsNaN(p.Value):
			return true
		case cause != nil:
		case now.doubt == "" && p.Start > now.Add(protocol.MaxAhead).Unix():
			cause = fmt.Errorf("it is more than %d days ahead", protocol.MaxAhead/day)
		default:
			return false
		}
		refused++
		if refusal == nil {
			refusal = fmt.Errorf("the value at %s: %w", time.Unix(p.Start, 0).UTC().Format(time.RFC3339), cause)
		}
		return true
	})
	if refused > 1 {
		refusal = fmt.Errorf("%w; %d more were set aside", refusal, refused-1)
	}
	if rules.screen != nil {
		points, err = rules.screen(points)
	}
	return cmp.Or(h.putList(name, points), refusal, err)
}

func (h *history) setEnds(name string, points []series.Point) {
	shared := h.problem.Shared()
	if shared.Series[name].OmitsRepeats {
		series.HoldUntilNext(points, shared.Zone(), shared.Series[name].EndsEarly())
	}
	series.SetEnds(points, h.loneStep(name, points[0].Start), shared.Zone())
}

func (h *history) putList(name string, points []series.Point) error {
	if len(points) == 0 {
		return nil
	}
	held := h.Series(name)
	first := points[0].Start
	last := points[len(points)-1].End
	// Older values are stored for retraining, and leave the memory then.
	limit := max(minPoints, maxPoints/len(h.names))
	if len(held.Points())-len(held.Between(first, last))+len(points) > limit {
		return fmt.Errorf("the series would hold more than its limit of %d values: send longer slots or fewer days", limit)
	}
	if h.put(name, points...) {
		h.listed, h.revised = true, true
	}
	return nil
}

// loneStep returns how long a value lasts that comes without neighbours: as long as the one before it, if that fits.
func (h *history) loneStep(name string, start int64) time.Duration {
	at := time.Unix(start, 0).In(h.problem.Shared().Zone())
	steps := []time.Duration{h.step(name), 30 * time.Minute, 15 * time.Minute, 5 * time.Minute, time.Minute}
	if steps[0] > time.Hour {
		return steps[0]
	}
	before := h.Series(name).Between(start-1, start+1)
	if len(before) > 0 {
		length := time.Duration(before[len(before)-1].End-before[len(before)-1].Start) * time.Second
		if time.Hour%length == 0 {
			steps = slices.Insert(steps, 0, length)
		}
	}
	for _, step := range steps {
		if series.SinceMidnight(at)%step == 0 {
			return step
		}
	}
	return h.step(name)
}

// put stores the points that the series does not hold already, and reports whether there were any.
func (h *history) put(name string, points ...series.Point) (changed bool) {
	held := h.Series(name)
	for _, p := range points {
		same := held.Between(p.Start, p.End)
		if len(same) == 1 && same[0] == p {
			continue
		}
		if h.unsaved[name] == nil {
			h.unsaved[name] = map[int64]bool{}
		}
		unsaved := h.unsaved[name]
		cuts := len(same) > 0 && same[len(same)-1].End > p.End
		for _, replaced := range same {
			if replaced.Start > p.Start {
				delete(unsaved, replaced.Start)
			}
		}
		unsaved[p.Start] = true
		if cuts {
			unsaved[p.End] = true // the rest of a longer point is one of its own now
		}
		held.Put(p)
		changed = true
	}
	return changed
}

func (h *history) unsavedPoints() map[string][]series.Point {
	points := make(map[string][]series.Point, len(h.unsaved))
	for name, starts := range h.unsaved {
		for _, p := range h.Series(name).Points() {
			if starts[p.Start] {
				points[name] = append(points[name], p)
			}
		}
	}
	return points
}

// markUnsaved has the next commit write everything, for a new database.
func (h *history) markUnsaved() {
	for _, name := range h.names {
		for _, p := range h.Series(name).Points() {
			if h.unsaved[name] == nil {
				h.unsaved[name] = map[int64]bool{}
			}
			h.unsaved[name][p.Start], h.listed = true, true
		}
	}
}

// sweep closes the meters' slots that have ended.
func (h *history) sweep(now time.Time) {
	for name, meter := range h.meters {
		h.put(name, meter.Advance(nil, now)...)
	}
}

// settle also enters each meter's open slot, with its mean so far, for a decision to read.
func (h *history) settle(now moment) {
	if now.doubt != "" {
		return
	}
	h.sweep(now.Time)
	for name, meter := range h.meters {
		if point, ok := meter.Current(now.Time); ok {
			h.put(name, point)
		}
	}
}

func (h *history) forgetReadings() { clear(h.meters) }

// trim forgets what no decision reads. A series that has stopped keeps its last days.
func (h *history) trim(now time.Time) {
	for _, name := range h.names {
		held := h.Series(name)
		points := held.Points()
		if len(points) == 0 {
			continue
		}
		cutoff := min(now.Unix(), points[len(points)-1].Start) - int64(h.keep/time.Second)
		for _, p := range held.Between(math.MinInt64, cutoff) {
			if p.End <= cutoff {
				delete(h.unsaved[name], p.Start)
			}
		}
		held.DropBefore(cutoff)
	}
}
