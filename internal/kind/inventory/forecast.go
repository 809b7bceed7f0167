package inventory

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// QuantileScores are the quantiles of demand that a Forecast predicts, as scores of the standard normal distribution.
var QuantileScores = [...]float64{-1.8, -1, -0.4, 0.1, 0.55, 1, 1.6, 2.3}

// Forecast is the recipe that reads each item's past sales, the calendar and the context. One network serves all
// items: it has a row for each item and each period ahead, and predicts the quantiles of that period's demand.
// Features and outputs are relative to the item's own level, so a forecast follows the sales whatever training saw.
type Forecast struct {
	recipe.Fields
	// Totals gives each item one row and one output instead, for all the periods that its order covers.
	Totals bool `json:"totals,omitempty"`
	// Means holds the mean sales of the items that training knew, for a request that comes without any history.
	Means  []float32 `json:"means"`
	Groups []Group   `json:"groups,omitempty"`
	Season Season    `json:"season"`
	// FieldSeasons are those of the context's numbers that have one.
	FieldSeasons []FieldSeason `json:"field_seasons,omitempty"`
	// KeyChanges adds, for each key, the recent changes of the items that share its value: the shop's and the product's.
	KeyChanges bool `json:"key_changes,omitempty"`
	// Settles gives a new level five weeks to count in full. Stored models without it were trained on levels that did at once.
	Settles bool `json:"settles,omitempty"`
	// ShutHolidays says of each holiday in the training data, by its DayNumber, whether nothing sold on it.
	ShutHolidays map[int]bool `json:"shut_holidays,omitempty"`

	catalog *Catalog
}

// Group gives each value of a label a feature, which is 1 for the items that have it. Without a label the values are items.
type Group struct {
	Label  string   `json:"label,omitempty"`
	Values []string `json:"values"`
}

// ValueOf returns the item's value of the group's label, folded.
func (g *Group) ValueOf(item *Item) string {
	if g.Label == "" {
		return Fold(item.Name)
	}
	return Fold(item.Labels[g.Label])
}

// Season says how all items together sold in each training period, in percent of what was usual around that time.
type Season struct {
	First    int     `json:"first"`
	Percents []int16 `json:"percents,omitempty"`
}

// factor returns the mean of the same period in the other years, or 1. A period's own year would give its sales away.
func (s *Season) factor(period int, calendar Calendar) float64 {
	total, count := 0.0, 0.0
	perYear := calendar.PerYear()
	for years := int(float64(s.First-period) / perYear); ; years++ {
		k := period + int(math.Round(float64(years)*perYear)) - s.First
		if k >= len(s.Percents) {
			break
		}
		if years != 0 && k >= 0 && s.Percents[k] > 0 {
			total += float64(s.Percents[k]) / 100
			count++
		}
	}
	if count == 0 {
		return 1
	}
	return total / count
}

// NewForecast returns an empty recipe for a catalog.
func NewForecast(c *Catalog) *Forecast { return &Forecast{catalog: c} }

// Name implements recipe.Recipe.
func (*Forecast) Name() string { return "sales" }

// Validate implements recipe.Recipe.
func (f *Forecast) Validate() error {
	const farthestPeriod = 1 << 22
	if f.catalog == nil {
		return errNoItems
	}
	negative := slices.ContainsFunc(f.Means, func(mean float32) bool { return mean < 0 })
	if negative || len(f.Means) > len(f.catalog.Items) || max(f.Season.First, -f.Season.First) > farthestPeriod {
		return errors.New("its means and seasons do not fit its items")
	}
	for _, season := range f.FieldSeasons {
		if season.Feature < 0 || season.Feature >= f.Width() {
			return errors.New("its seasons do not fit its context")
		}
	}
	return f.Fields.Validate()
}

func (f *Forecast) inputs() int {
	inputs := salesFeatures + calendarFeatures + f.Width()
	for _, group := range f.Groups {
		inputs += len(group.Values)
	}
	if f.KeyChanges {
		inputs += commonFeatures * len(f.catalog.Keys)
	}
	return inputs
}

// Periods returns how many periods ahead get a row. In a very large problem, later ones repeat those.
func (f *Forecast) Periods() int {
	return max(1, min(f.catalog.Horizon(), recipe.MaxValues/4/(len(f.catalog.Items)*f.inputs())))
}

// Shape implements recipe.Recipe.
func (f *Forecast) Shape() recipe.Shape {
	items := len(f.catalog.Items)
	if f.Totals {
		return recipe.Shape{Rows: items, Inputs: f.inputs(), Outputs: 1}
	}
	return recipe.Shape{Rows: items * f.Periods(), Inputs: f.inputs(), Outputs: len(QuantileScores)}
}

// Lookback implements recipe.Recipe.
func (f *Forecast) Lookback() time.Duration {
	calendar := f.catalog.Calendar
	return time.Duration(float64(calendar.timescale().history+2)*calendar.Days()) * 24 * time.Hour
}

// NewReader implements recipe.Recipe.
func (f *Forecast) NewReader() recipe.Reader { return f.NewForecastReader() }

// NewForecastReader is NewReader for training, which needs each row's scale too.
func (f *Forecast) NewForecastReader() *ForecastReader {
	c := f.catalog
	shape := f.Shape()
	r := &ForecastReader{
		recipe: f, catalog: c, past: newProfiler(c), shape: shape, row: make([]float32, shape.Inputs),
		Centers: make([]float64, shape.Rows), Scales: make([]float64, shape.Rows), trials: make([]float64, len(c.Items)),
		ahead: make([]futurePeriod, c.Horizon()), fields: map[string]any{}, lately: make([]float32, len(f.FieldSeasons)),
	}
	if !f.Settles {
		r.past.settled = 0
	}
	r.calendar, _ = holiday.Of(c.Holidays) // the spec's check has passed
	for k := range r.ahead {
		r.ahead[k].context = map[string]any{}
	}
	for j := range c.Items {
		item := &c.Items[j]
		keys := itemKeys{onHand: item.Name + "." + OnHand, like: item.Name + "." + Like, rate: item.Name + "." + ExpectedRate}
		for _, field := range f.List {
			keys.fields = append(keys.fields, ScopedKeys(item.Name, len(c.Keys), field.Name))
		}
		if c.Closed != "" {
			keys.closed = ScopedKeys(item.Name, len(c.Keys), c.Closed)
		}
		first := 0
		for _, group := range f.Groups {
			k := slices.Index(group.Values, group.ValueOf(item))
			if k >= 0 {
				keys.groups = append(keys.groups, first+k)
			}
			first += len(group.Values)
		}
		r.keys = append(r.keys, keys)
	}
	if f.KeyChanges {
		r.groupByKeys()
	}
	return r
}
