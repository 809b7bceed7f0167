package size

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const daysPerYear = 365

// Prices say what a battery costs to buy, in the spec's currency, and how long it lasts.
type Prices struct {
	PerKWh    float64 `json:"per_kwh"`
	PerKW     float64 `json:"per_kw"`
	Fixed     float64 `json:"fixed"`
	LifeYears float64 `json:"life_years"`
}

// Given reports whether the battery has a price.
func (p Prices) Given() bool { return p.PerKWh+p.PerKW+p.Fixed > 0 }

func (p Prices) of(s train.Storage) float64 {
	if s.KWh == 0 {
		return 0
	}
	return p.Fixed + p.PerKWh*s.KWh + p.PerKW*s.KW
}

// study is what size --json prints. docs/size.md describes its keys.
type study struct {
	Currency string  `json:"currency"`
	Prices   *Prices `json:"prices,omitempty"`
	Rows     []*row  `json:"cells"`
	// Best is the index of the row that costs least over the battery's life, or without prices in a year.
	Best     int      `json:"best"`
	Warnings []string `json:"warnings"`

	specPath string
	axes     []Axis
	cells    []*cell
	rowOf    map[*cell]*row
	// capacityAxis is -1 if all cells have the same capacity.
	capacityAxis int
}

// row holds a cell's figures.
type row struct {
	Values      map[string]any `json:"values"`
	Set         []string       `json:"set"`
	CapacityKWh float64        `json:"capacity_kwh"`
	PowerKW     float64        `json:"power_kw"`
	Model       string         `json:"model"`
	Method      string         `json:"method"`
	Candidate   string         `json:"candidate"`
	From        string         `json:"from"`
	To          string         `json:"to"`
	Days        int            `json:"days"`
	Cost        float64        `json:"cost"`
	CostPerDay  float64        `json:"cost_per_day"`
	CostPerYear float64        `json:"cost_per_year"`

	GainPerYear  float64         `json:"gain_per_year"`
	GainInterval *learn.Interval `json:"gain_interval"`
	// BatteryGain is less than the gain on a site whose other assets are planned too.
	BatteryGain         float64         `json:"battery_gain_per_year"`
	BatteryGainInterval *learn.Interval `json:"battery_gain_interval"`

	Further  *step     `json:"further,omitempty"`
	Purchase *purchase `json:"purchase,omitempty"`
}

// step is what a cell's capacity adds to the next smaller one's.
type step struct {
	FromKWh        float64         `json:"from_kwh"`
	GainPerKWhYear float64         `json:"gain_per_kwh_year"`
	GainInterval   *learn.Interval `json:"gain_interval"`
	// PaybackYears is that of the difference in price.
	PaybackYears *float64 `json:"payback_years,omitempty"`
}

// purchase holds a price and its payback time. A time that is nil never comes.
type purchase struct {
	Price           float64    `json:"price"`
	PaybackYears    *float64   `json:"payback_years"`
	PaybackInterval *yearRange `json:"payback_interval"`
	// NetGain is the gain over the battery's life, less its price.
	NetGain float64 `json:"net_gain"`
}

type yearRange struct {
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

func newStudy(grid Grid, cells []*cell) *study {
	s := &study{
		Currency: cells[0].storage.Currency, Warnings: warningsOf(cells),
		specPath: grid.SpecPath, axes: grid.Axes, cells: cells, rowOf: map[*cell]*row{}, capacityAxis: capacityAxis(cells),
	}
	if grid.Prices.Given() {
		s.Prices = &grid.Prices
	}
	for _, c := range cells {
		s.rowOf[c] = s.newRow(c)
		s.Rows = append(s.Rows, s.rowOf[c])
	}
	if s.capacityAxis >= 0 {
		for _, line := range lines(cells, s.capacityAxis) {
			s.addSteps(line)
		}
	}
	best := slices.MinFunc(s.Rows, func(a, b *row) int { return cmp.Compare(s.totalCost(a), s.totalCost(b)) })
	s.Best = slices.Index(s.Rows, best)
	return s
}

func (s *study) newRow(c *cell) *row {
	from, to := c.span()
	r := &row{
		Values: map[string]any{}, Set: c.set, CapacityKWh: c.storage.KWh, PowerKW: c.storage.KW,
		Model: c.modelID, Method: c.trained.Method, Candidate: c.trained.Candidate,
		From: from.Format(time.DateOnly), To: to.Format(time.DateOnly), Days: len(c.costs.Values),
		Cost: floats.Sum(c.costs.Values), CostPerDay: stat.Mean(c.costs.Values, nil),
	}
	r.CostPerYear = daysPerYear * r.CostPerDay
	for i, axis := range s.axes {
		r.Values[axis.name()] = jsonValue(c.values[i])
	}
	r.GainPerYear, r.GainInterval = yearlyLead(c.costs.Values, c.costs.Reference, 1)
	r.BatteryGain, r.BatteryGainInterval = yearlyLead(c.costs.Values, c.withoutStorage(), 1)
	if s.Prices == nil {
		return r
	}
	price := s.Prices.of(c.storage)
	r.Purchase = &purchase{Price: price, PaybackYears: payback(price, r.BatteryGain), NetGain: s.Prices.LifeYears*r.BatteryGain - price}
	if r.BatteryGainInterval != nil {
		r.Purchase.PaybackInterval = &yearRange{Low: payback(price, r.BatteryGainInterval.High), High: payback(price, r.BatteryGainInterval.Low)}
	}
	return r
}

// addSteps compares each cell of a line with the next smaller one, and the smallest with no battery.
func (s *study) addSteps(line []*cell) {
	line = byCapacity(line)
	smaller := &cell{costs: train.Costs{Values: line[0].withoutStorage(), Times: line[0].costs.Times}}
	for _, c := range line {
		addedKWh := c.storage.KWh - smaller.storage.KWh
		if addedKWh > 0 && sameDays(c, smaller) {
			further := &step{FromKWh: smaller.storage.KWh}
			further.GainPerKWhYear, further.GainInterval = yearlyLead(c.costs.Values, smaller.costs.Values, addedKWh)
			if s.Prices != nil {
				further.PaybackYears = payback(s.Prices.of(c.storage)-s.Prices.of(smaller.storage), further.GainPerKWhYear*addedKWh)
			}
			s.rowOf[c].Further = further
		}
		smaller = c
	}
}

// totalCost ranks the rows. It is a cost and not a gain, since a dearer tariff gives a larger gain.
func (s *study) totalCost(r *row) float64 {
	if s.Prices == nil {
		return r.CostPerYear
	}
	return s.Prices.LifeYears*r.CostPerYear + r.Purchase.Price
}

func byCapacity(cells []*cell) []*cell {
	return slices.SortedStableFunc(slices.Values(cells), func(a, b *cell) int { return cmp.Compare(a.storage.KWh, b.storage.KWh) })
}

func sameDays(a, b *cell) bool {
	return slices.EqualFunc(a.costs.Times, b.costs.Times, time.Time.Equal)
}

// span returns the start of the first scored day and the end of the last.
func (c *cell) span() (from, to time.Time) {
	days := c.costs.Times
	return days[0], series.Midnight(days[len(days)-1], 1)
}

// yearlyLead returns how much less daily costs come to in a year than a rival's, for each of so many units.
// The interval is nil if there are too few days.
func yearlyLead(costs, rivalCosts []float64, units float64) (float64, *learn.Interval) {
	lead := learn.Lead(costs, rivalCosts)
	lead.Mean *= daysPerYear / units
	lead.Margin *= daysPerYear / units
	if len(costs) < learn.MinIntervalValues {
		return lead.Mean, nil
	}
	return lead.Mean, new(lead.Interval())
}

// payback returns the years in which a yearly gain adds up to a price, or nil if it never does.
func payback(price, gainPerYear float64) *float64 {
	// A longer time comes from a gain that is only the solver's rounding.
	const never = 1000
	if !(gainPerYear > 0) || price > never*gainPerYear {
		return nil
	}
	return new(max(0, price) / gainPerYear)
}

func number(text string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func jsonValue(text string) any {
	value, isNumber := number(text)
	if isNumber {
		return value
	}
	return text
}
