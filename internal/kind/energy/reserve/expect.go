package reserve

import (
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

const (
	pastDays = 28
	// Lookback is how much history the offers read.
	Lookback = (pastDays + 1) * 24 * time.Hour

	scenarioDays = 21
	// scenarioHalfLife is the days after which a past day's energy prices count half.
	scenarioHalfLife = 6
	// A weekday counts so much for a day of the weekend, and the other way round.
	otherSortOfDay = 0.1
	// The energy prices of the same day of the week count so many times.
	sameWeekday = 3
	// recordDays is over how many days the ways to expect a product's price are compared.
	recordDays = 14
)

// halfLives are those ways, in days. Some markets follow yesterday, and in others a day is mostly noise.
var halfLives = []float64{4, 2, 1, 0.5}

// readDaysBack writes a series' means over the same times of day as edges, so many days earlier. It returns how many are missing.
func readDaysBack(dst []float64, view series.View, name string, edges []int64, days int) int {
	if days == 0 {
		return view.Read(dst, name, edges)
	}
	earlier := make([]int64, len(edges))
	for i, edge := range edges {
		earlier[i] = time.Unix(edge, 0).In(view.Moment().Location()).AddDate(0, 0, -days).Unix()
		if i > 0 {
			earlier[i] = max(earlier[i], earlier[i-1]+1) // the clocks skip or repeat an hour
		}
	}
	return view.Read(dst, name, earlier)
}

// likeness returns how much the day so many days before a weekday says of it.
func likeness(day time.Weekday, back int, halfLife float64) float64 {
	isWeekend := func(day time.Weekday) bool { return day == time.Saturday || day == time.Sunday }
	weight := math.Exp2(-float64(back) / halfLife)
	if isWeekend(day) != isWeekend(daysBefore(day, back)) {
		weight *= otherSortOfDay
	}
	return weight
}

func daysBefore(day time.Weekday, back int) time.Weekday { return (day + 7 - time.Weekday(back%7)) % 7 }

// Scenario is a day of energy prices for each MWh, with its weight.
type Scenario struct {
	Prices []float64
	Weight float64
}

// scenarios returns a day's own prices if they are published, or else those of the latest days.
// Their mean would not do: it is smoother than any real day, and so would undervalue trading.
func (o *Offerer) scenarios(view series.View, midnight time.Time, edges []int64) (scenarios []Scenario) {
	for back := 0; back <= pastDays && len(scenarios) < scenarioDays; back++ {
		prices := make([]float64, len(edges)-1)
		missing := readDaysBack(prices, view, battery.PriceSeries, edges, back)
		if 10*missing > len(prices) {
			continue
		}
		series.FillGaps(prices)
		for t := range prices {
			prices[t] *= o.unit.PerMWh
		}
		weight := likeness(midnight.Weekday(), back, scenarioHalfLife)
		if back%7 == 0 {
			weight *= sameWeekday
		}
		scenarios = append(scenarios, Scenario{prices, weight})
		if back == 0 {
			break
		}
	}
	return scenarios
}

// meanOf returns the scenarios' weighted mean, which is all that a trader without the day's prices can earn on.
func meanOf(scenarios []Scenario) Scenario {
	mean := Scenario{Prices: make([]float64, len(scenarios[0].Prices))}
	for _, scenario := range scenarios {
		floats.AddScaled(mean.Prices, scenario.Weight, scenario.Prices)
		mean.Weight += scenario.Weight
	}
	floats.Scale(1/mean.Weight, mean.Prices)
	return mean
}

// pastPrices holds a product's prices by days back from a day, and then by block. Unknown ones are NaN.
type pastPrices struct {
	weekday time.Weekday
	days    [pastDays + 1][]float64
}

// expectPrices returns what each of a day's blocks should pay, or NaN: its published price, or a weighted mean of the same block's past ones.
func expectPrices(view series.View, name string, midnight time.Time, edges []int64) []float64 {
	past := pastPrices{weekday: midnight.Weekday()}
	for back := range past.days {
		past.days[back] = make([]float64, len(edges)-1)
		readDaysBack(past.days[back], view, name, edges, back)
	}
	best := halfLives[0]
	least := math.Inf(1)
	for _, halfLife := range halfLives {
		miss := past.miss(halfLife)
		if miss < least {
			best = halfLife
			least = miss
		}
	}
	expected := past.days[0]
	for block, price := range expected {
		if math.IsNaN(price) {
			expected[block] = past.meanBefore(0, block, best)
		}
	}
	return expected
}

// meanBefore returns a block's weighted mean over the days before the one so many back, or NaN.
func (p *pastPrices) meanBefore(back, block int, halfLife float64) float64 {
	sum, weights := 0.0, 0.0
	for earlier := back + 1; earlier < len(p.days); earlier++ {
		price := p.days[earlier][block]
		if !math.IsNaN(price) {
			weight := likeness(daysBefore(p.weekday, back), earlier-back, halfLife)
			sum += weight * price
			weights += weight
		}
	}
	return sum / weights
}

// miss returns by how much that mean has missed the latest days.
func (p *pastPrices) miss(halfLife float64) (total float64) {
	for back := 1; back <= recordDays; back++ {
		for block, price := range p.days[back] {
			miss := math.Abs(price - p.meanBefore(back, block, halfLife))
			if !math.IsNaN(miss) {
				total += miss
			}
		}
	}
	return total
}
