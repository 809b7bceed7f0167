package battery

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/backtest"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
)

// evaluation is a backtest beside its baselines.
type evaluation struct {
	market
	model *model.Model
	// edges bound the slots, in Unix seconds. Prices are the real ones for each MWh, NaN where missing.
	edges  []int64
	prices []float64
	// days holds every day of the range, and scored those that have all their prices.
	days, scored []daySlots
	steps        []backtest.Step

	rule, idle, yesterday, foresight policy
}

// daySlots is a day, with the indices of its slots from first up to past.
type daySlots struct {
	start       time.Time
	first, past int
}

// policy is one way to run the battery over the range.
type policy struct {
	// key names it in JSON, and name for people.
	key, name string
	slots     []problem.Slot
	// costs and cycles have a value for each scored day.
	costs, cycles []float64
}

func (e *evaluation) policies() []*policy {
	return []*policy{&e.rule, &e.idle, &e.yesterday, &e.foresight}
}

// Evaluate runs the controller's step over each whole day in the span.
func (Kind) Evaluate(m *model.Model, job workstation.Job, span workstation.Span) (workstation.Evaluation, error) {
	history, err := job.ReadSeries(false)
	if err != nil {
		return nil, err
	}
	e := &evaluation{market: marketOf(job.Problem), model: m}
	prices := history.Series(storage.PriceSeries)
	if err := e.layOut(prices, span); err != nil {
		return nil, err
	}
	if err := e.runModels(history, span); err != nil {
		return nil, err
	}
	e.rule = policy{key: "rule", name: "this rule"}
	for _, step := range e.steps {
		e.rule.slots = append(e.rule.slots, step.Slot)
	}
	if err := e.runBaselines(history); err != nil {
		return nil, err
	}
	for _, p := range e.policies() {
		e.settle(p)
	}
	e.warn(job.Warn)
	return e, nil
}

// layOut sets the slots and days, and their prices.
func (e *evaluation) layOut(prices *series.Series, wanted workstation.Span) error {
	first, last := span(prices, e.Zone())
	from := cmp.Or(wanted.From, e.model.Parts().Provenance.To, e.TestFrom()).In(e.Zone())
	start, end := nextMidnight(slices.MaxFunc([]time.Time{from, first}, time.Time.Compare)), last
	if !wanted.To.IsZero() && wanted.To.Before(end) {
		end = wanted.To
	}
	e.edges = []int64{start.Unix()}
	for next := series.Midnight(start, 1); !next.After(end); start, next = next, series.Midnight(next, 1) {
		slots := len(e.edges) - 1
		e.edges = e.Schedule.Edges(e.edges[:slots], start, next)
		e.days = append(e.days, daySlots{start, slots, len(e.edges) - 1})
	}
	e.prices = e.perMWh(prices.Points(), e.edges)
	for _, d := range e.days {
		if !slices.ContainsFunc(e.prices[d.first:d.past], math.IsNaN) {
			e.scored = append(e.scored, d)
		}
	}
	if len(e.scored) == 0 {
		return workstation.TooLittleData("there is no whole day of prices to score from %s on: the files run from %s to %s. "+
			"Give later data, another --from or --to, or train with data.test_from", day(from), day(first), day(last.Add(-time.Second)))
	}
	return nil
}

func (e *evaluation) perMWh(points []series.Point, edges []int64) []float64 {
	prices := make([]float64, len(edges)-1)
	series.Resample(prices, points, edges)
	for t := range prices {
		prices[t] *= e.unit.PerMWh
	}
	return prices
}

// levelBefore returns a policy's level at the start of slot t.
func (e *evaluation) levelBefore(slots []problem.Slot, t int) float64 {
	if t == 0 {
		return e.Battery.SocStartPercent / 100
	}
	return slots[t-1].SocPercent / 100
}

// settle prices a policy's days. What a day adds to the store counts at the spec's end value.
func (e *evaluation) settle(p *policy) {
	for _, d := range e.scored {
		cost, cycles := e.Battery.EndValue(e.levelBefore(p.slots, d.first)-e.levelBefore(p.slots, d.past)), 0.0
		for t := d.first; t < d.past; t++ {
			hours := p.slots[t].Duration.Hours()
			change := e.Battery.Change(p.slots[t].PowerW, hours)
			cost, cycles = cost+e.Battery.Cost(e.prices[t], change, p.slots[t].SocPercent/100, hours), cycles-min(change, 0)
		}
		p.costs, p.cycles = append(p.costs, cost), append(p.cycles, cycles)
	}
}

func (e *evaluation) fallbackSlots() (count int) {
	for _, step := range e.steps {
		if step.Fallback {
			count++
		}
	}
	return count
}

func (e *evaluation) warn(warn warner) {
	if left := len(e.days) - len(e.scored); left > 0 {
		warn("the score leaves out %s with missing prices", plural(left, "day"))
	}
	lacks := map[string]bool{}
	for _, step := range e.steps {
		for _, name := range step.Lacks {
			lacks[name] = true
		}
	}
	if len(lacks) > 0 {
		warn("the rule fell back in %d of %d slots, for gaps in %s", e.fallbackSlots(), len(e.steps), strings.Join(slices.Sorted(maps.Keys(lacks)), ", "))
	}
}
