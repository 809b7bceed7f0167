package inventory

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

const (
	// LagDays is how many days of sales a Demand reads.
	LagDays = 8 * 7
)

// Demand is the recipe in the first release's model files, whose weights fit no other features.
// Its outputs are quantities over the days that an order must cover. Training now writes a Forecast.
type Demand struct {
	recipe.Fields
	// Items are names that join the values of so many Keys.
	Items []string `json:"items"`
	Keys  int      `json:"keys,omitempty"`
	// Means holds each item's mean daily sales in the training data, and Caps the most that a day is believed.
	Means []float32 `json:"means"`
	Caps  []float32 `json:"caps"`

	LeadDays   int `json:"lead_days,omitempty"`
	ReviewDays int `json:"review_days"`
	// CarriesOver is 1 for each item whose cover takes in the lead time.
	CarriesOver []byte `json:"carries_over"`

	Holidays string `json:"holidays,omitempty"`
	Seasons  bool   `json:"seasons,omitempty"`
	SoldOut  bool   `json:"sold_out,omitempty"`

	// Pooled gives each item a row of its own, so that one small network serves
	// them all. Otherwise one row has an output for each item.
	Pooled bool `json:"pooled,omitempty"`
	// Fractiles holds each item's critical fractile in percent, and Traits its groups: what tells pooled rows apart.
	Fractiles []byte  `json:"fractiles,omitempty"`
	Traits    []Trait `json:"traits,omitempty"`
}

// Trait sorts the items into Count groups, such as by shop.
type Trait struct {
	Count  int    `json:"count"`
	Groups []byte `json:"groups"`
}

// Name implements Recipe.
func (*Demand) Name() string { return "demand" }

// Validate implements Recipe.
func (d *Demand) Validate() error {
	const longest = 366
	n := len(d.Items)
	invalid := n == 0 || len(d.Means) != n || len(d.Caps) != n || len(d.CarriesOver) != n || d.Pooled && len(d.Fractiles) != n ||
		slices.Min(d.Means) < 0 || slices.Min(d.Caps) < 0 || d.Keys < 0 || d.Keys > 8 || n*len(d.List) > recipe.MaxValues ||
		d.LeadDays < 0 || d.LeadDays > longest || d.ReviewDays < 1 || d.ReviewDays > longest ||
		slices.ContainsFunc(d.Traits, func(t Trait) bool {
			return len(t.Groups) != n || t.Count > 256 || int(slices.Max(t.Groups)) >= t.Count
		})
	if invalid {
		return errors.New("its items, scales and days do not fit together")
	}
	_, err := holiday.Of(d.Holidays)
	return cmp.Or(err, d.Fields.Validate())
}

// Shape implements Recipe.
func (d *Demand) Shape() recipe.Shape {
	shared := d.calendarWidth() + d.Width()
	if !d.Pooled {
		return recipe.Shape{Rows: 1, Inputs: shared + jointLags*len(d.Items), Outputs: len(d.Items)}
	}
	for _, trait := range d.Traits {
		shared += trait.Count
	}
	return recipe.Shape{Rows: len(d.Items), Inputs: shared + pooledLags, Outputs: 1}
}

// Lookback implements Recipe.
func (*Demand) Lookback() time.Duration { return (LagDays + 2) * 24 * time.Hour }

// NewReader implements Recipe.
func (d *Demand) NewReader() recipe.Reader {
	n := len(d.Items)
	r := &demandReader{recipe: d, lags: make([]lags, n), centers: make([]float64, n), scales: make([]float64, n)}
	r.holidays, _ = holiday.Of(d.Holidays) // Validate has checked it
	for _, item := range d.Items {
		r.sales = append(r.sales, SeriesOf(item).Sales)
		r.soldOut = append(r.soldOut, SeriesOf(item).SoldOut)
		for i := 0; d.Pooled && i < len(d.List); i++ {
			r.fieldKeys = append(r.fieldKeys, ScopedKeys(item, d.Keys, d.List[i].Name))
		}
	}
	r.context = make(map[string]any, len(d.List))
	return r
}

// cover returns the days that item j's order must last, counted from its delivery, to exclusive.
func (d *Demand) cover(j int) (from, to int) {
	if d.CarriesOver[j] != 0 {
		return -d.LeadDays, d.ReviewDays
	}
	return 0, d.ReviewDays
}
