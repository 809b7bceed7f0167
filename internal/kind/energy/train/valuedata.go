package train

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/value"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// mostValueSlots bounds training's time and memory: two years and a month of 5-minute slots.
const mostValueSlots = 760 * 288

// valueSlot is one past slot as the recipe saw it, with its actual price. Prices are for each MWh.
type valueSlot struct {
	start                         int64
	curve                         value.Curve
	base, scale, expected, actual float32
}

// baselineRecipe returns the recipe with neither a chain nor context. It solves on the base, and
// sees the present slot's price if the rule does. The base is a day-ahead series, or else the median of so many days.
func (m market) baselineRecipe(dayAhead string, medianDays int) *features.StoredValue {
	return &features.StoredValue{
		Price: battery.PriceSeries, DayAhead: dayAhead, MedianDays: medianDays, PerMWh: m.unit.PerMWh,
		SlotsPerHour: int(time.Hour / m.Step()), Blind: !m.HasLivePrice() && !m.Bid.Binding,
		Store: value.NewStore(&m.Battery, m.Step()),
	}
}

// readSlots runs a recipe on every stride-th slot before a moment, and hands on those that it can read and that have a price.
func (p *periods) readSlots(r *features.StoredValue, until time.Time, stride int, use func(slot valueSlot, row []float32)) {
	reader := r.NewReader().(*features.StoredValueReader)
	row := make([]float32, r.Shape().Inputs)
	prices := p.history.Series(battery.PriceSeries)
	var price float64
	// A rule that is not blind sees the slot's price, or bids for it.
	context := map[string]any{features.SupposedPrice: &price}
	for start := p.firstSlot(until); start.Before(until); start = start.Add(time.Duration(stride) * p.Step()) {
		actual, known := prices.Mean(start.Unix(), start.Add(p.Step()).Unix())
		if !known {
			continue
		}
		price = actual * p.unit.PerMWh
		if _, err := reader.Read(row, recipe.Input{History: p.history.AsOf(start), Start: start, Context: context}); err != nil {
			continue
		}
		use(valueSlot{
			start: start.Unix(), curve: reader.Curve, base: reader.Base, scale: reader.Scale,
			expected: reader.Price, actual: float32(price),
		}, row)
	}
}

// firstSlot leaves the recipe a few days to look back on.
func (p *periods) firstSlot(until time.Time) time.Time {
	const warmUpDays = 3
	first := series.Midnight(nextMidnight(p.from), warmUpDays)
	return slices.MaxFunc([]time.Time{first, series.Midnight(until.Add(-mostValueSlots*p.Step()), 1)}, time.Time.Compare)
}

// chooseBase returns the baseline recipe on the day-ahead price if the spec has one, or else on the past week's median.
// A series is that price if it is known a day ahead and lies near the real-time one, so it needs no key to name it.
func (p *periods) chooseBase(until time.Time) *features.StoredValue {
	// A day-ahead price tells of coming spikes, which makes it the better base even where it misses by more.
	const medianDays, allowedFactor = 7, 2
	best := p.baselineRecipe("", medianDays)
	least := allowedFactor * p.medianMiss(best, until)
	for _, source := range p.Sources() {
		if source.Known != series.DayAhead {
			continue
		}
		r := p.baselineRecipe(source.Name, medianDays)
		miss := p.medianMiss(r, until)
		if miss < least {
			best = r
			least = miss
		}
	}
	return best
}

// medianMiss returns how far the price usually lay from a recipe's base before a moment.
func (p *periods) medianMiss(r *features.StoredValue, until time.Time) float64 {
	const stride = 11
	var misses []float64
	p.readSlots(r, until, stride, func(slot valueSlot, _ []float32) { misses = append(misses, math.Abs(float64(slot.actual-slot.base))) })
	if len(misses) == 0 {
		return math.Inf(1)
	}
	slices.Sort(misses)
	return misses[len(misses)/2]
}

// fitChain returns a copy of a recipe with the Markov chain of the slots before a moment.
func (p *periods) fitChain(base *features.StoredValue, until time.Time) *features.StoredValue {
	// largestDistance is past the price caps of real markets. It keeps a faulty value from steering the rule.
	const largestDistance = 2000
	var observations []value.Observation
	var next int64
	p.readSlots(base, until, 1, func(slot valueSlot, _ []float32) {
		if slot.start != next {
			observations = append(observations, value.Observation{Distance: float32(math.NaN())})
		}
		next = slot.start + int64(p.Step()/time.Second)
		hour := time.Unix(slot.start, 0).In(p.Zone()).Hour()
		distance := min(max((slot.actual-slot.base)/slot.scale, -largestDistance), largestDistance)
		observations = append(observations, value.Observation{Distance: distance, Hour: hour})
	})
	fitted := *base
	fitted.Chain = value.FitMarkov(observations)
	return &fitted
}

// valueData is a recipe's slots and their rows of features.
type valueData struct {
	recipe *features.StoredValue
	slots  []valueSlot
	rows   []float32
	scaler scaler
}

func (p *periods) readValueData(r *features.StoredValue, until time.Time) *valueData {
	count := max(0, int(until.Sub(p.firstSlot(until))/p.Step()))
	d := &valueData{recipe: r, slots: make([]valueSlot, 0, count), rows: make([]float32, 0, count*r.Shape().Inputs)}
	p.readSlots(r, until, 1, func(slot valueSlot, row []float32) {
		d.slots = append(d.slots, slot)
		d.rows = append(d.rows, row...)
	})
	return d
}
