package train

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// evaluation is a backtest beside its baselines.
type evaluation struct {
	market
	model *model.Model
	// controller holds the settings of the simulated controller that runs the rule.
	controller backtest.Options
	// skipBaselines leaves out all policies but the rule and the reference.
	skipBaselines bool
	// sessions holds each car's by its name.
	sessions    map[string][]sessions.Session
	pricePoints *series.Series
	// edges bound the slots, in Unix seconds. Prices are the real ones for each MWh taken, NaN where a slot cannot be scored.
	edges  []int64
	prices []float64
	// reservePrices holds each product's, for each MW and hour.
	reservePrices map[string][]float64
	// days holds every day of the range, and scored those that have all their prices.
	days, scored []daySlots
	steps        []backtest.Step

	// policies holds the rule, the reference that gains are counted from, other baselines, and foresight.
	policies                   []*policy
	rule, reference, foresight policy
}

// daySlots is a day, with the indices of its slots from first up to past.
type daySlots struct {
	start       time.Time
	first, past int
}

// policy is one way to run the battery over the range.
type policy struct {
	// key names it in JSON, and name for people. A baseline's about describes it in a sentence.
	key, name, about string
	slots            []battery.Slot
	// parts holds the stretches of each slot in which the power changed.
	parts map[int][]battery.Slot
	// assets holds what a whole site's other assets did in each slot.
	assets [][]backtest.AssetStep
	// costs and cycles have a value for each scored day.
	costs, cycles []float64
	// awardsW holds the reserve of each slot that has any, and income what it earned on the scored days. Both are by product.
	awardsW map[int]map[string]float64
	income  map[string]float64
}

// Evaluate runs the controller's step over each whole day in the span.
func (Kind) Evaluate(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	history, err := readSeries(job, false)
	if err != nil {
		return nil, err
	}
	e := &evaluation{market: marketOf(job.Problem), model: m, skipBaselines: job.CostsOnly}
	e.controller, _ = job.Simulation.(backtest.Options)
	e.sessions, err = readSessions(job)
	if err != nil {
		return nil, err
	}
	if e.Site() != nil {
		return e.atHome(history, span, job.Warn)
	}
	return e.onMarket(history, span, job.Warn)
}

// layOut sets the slots and days within the span of data, and their prices.
func (e *evaluation) layOut(data *series.Series, wanted train.Span, prices func() []float64) error {
	first, last := span(data, e.Zone())
	from := cmp.Or(wanted.From, e.model.Parts().Provenance.To, e.TestFrom()).In(e.Zone())
	start := nextMidnight(slices.MaxFunc([]time.Time{from, first}, time.Time.Compare))
	end := last
	if !wanted.To.IsZero() && wanted.To.Before(end) {
		end = wanted.To
	}
	e.edges = []int64{start.Unix()}
	for next := series.Midnight(start, 1); !next.After(end); start, next = next, series.Midnight(next, 1) {
		slots := len(e.edges) - 1
		e.edges = e.Schedule.Edges(e.edges[:slots], start, next)
		e.days = append(e.days, daySlots{start, slots, len(e.edges) - 1})
	}
	e.prices = prices()
	for _, d := range e.days {
		if !slices.ContainsFunc(e.prices[d.first:d.past], math.IsNaN) {
			e.scored = append(e.scored, d)
		}
	}
	if len(e.scored) == 0 && len(e.days) > 0 {
		firstGap := time.Unix(e.edges[slices.IndexFunc(e.prices, math.IsNaN)], 0).In(e.Zone())
		return train.TooLittleData("only whole days are scored, and every day from %s on lacks a price or a reading, the first at %s. Fill the gaps, or give other days",
			day(e.days[0].start), firstGap.Format("2006-01-02 15:04 MST"))
	}
	if len(e.scored) == 0 {
		return train.TooLittleData("there is no whole day of data to score from %s on: the files run from %s to %s. "+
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
func (e *evaluation) levelBefore(slots []battery.Slot, t int) float64 {
	if t == 0 {
		return e.Battery.SocStartPercent / 100
	}
	return slots[t-1].SocPercent / 100
}

// settle computes the cost and the cycles of each scored day. Energy that a day adds to the store counts at the spec's end value.
func (e *evaluation) settle(p *policy, slotCost func(t int, change float64) float64) {
	for _, d := range e.scored {
		cost := e.Battery.EndValue(e.levelBefore(p.slots, d.first) - e.levelBefore(p.slots, d.past))
		cycles := 0.0
		for t := d.first; t < d.past; t++ {
			change := e.Battery.Change(p.slots[t].PowerW, p.slots[t].Duration.Hours())
			cost += slotCost(t, change)
			cycles -= min(change, 0)
		}
		p.costs = append(p.costs, cost)
		p.cycles = append(p.cycles, cycles)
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
	left := len(e.days) - len(e.scored)
	if left > 0 {
		warn("the score leaves out %s with missing data", phrase.Count(left, "day", "days"))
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
