package inventory

import (
	"maps"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// orderScorer compares the last order for each day with the sales that it had to cover.
type orderScorer struct {
	catalog *Catalog
	live    *Live
	bounds  *OrderBounds
	past    problem.Past
	seen    map[int]bool
	days    []problem.Score
}

// NewScorer implements problem.Scorable.
func (p *Problem) NewScorer(past problem.Past) problem.Scorer {
	c := p.catalog
	if c == nil {
		return nil
	}
	return &orderScorer{catalog: c, live: NewLive(c), bounds: c.NewBounds(), past: past, seen: map[int]bool{}}
}

func (s *orderScorer) Scores() []problem.Score { return s.days }

func (s *orderScorer) AddAnswer(at time.Time, context map[string]any, decision map[string]float64) {
	c := s.catalog
	zone := s.past.Until.Location()
	date, _ := context[recipe.DateField].(string)
	placed := c.LoggedDelivery(at.In(zone), date) - c.Lead
	horizon := c.Horizon()
	if s.seen[placed] || c.Calendar.Start(placed+horizon, zone).After(s.past.Until) || len(s.days) >= s.past.Days {
		return
	}
	s.seen[placed] = true
	s.bounds.Placed = placed
	// Items that are new since training are not scored, since the rule's costs in training were without them.
	context = maps.Clone(context)
	maps.DeleteFunc(context, func(key string, _ any) bool {
		undated, _, _ := CutDate(key)
		owner, _ := cutField(undated)
		_, ordered := decision[owner]
		_, trained := s.live.items[owner]
		return ordered && !trained
	})
	if _, err := s.live.Read(s.bounds, context, nil); err != nil {
		return
	}
	edges := make([]int64, horizon+1)
	sales := make([]float64, horizon)
	for k := range edges {
		edges[k] = c.Calendar.Start(placed+k, zone).Unix()
	}
	var total problem.Score
	for j := range c.Items {
		item := &c.Items[j]
		series.Resample(sales, s.past.History.Series(item.Series.Sales).Between(edges[0], edges[horizon]), edges)
		window := c.Window(j, placed)
		from, to := item.Covered(window)
		demand := floats.Sum(sales[from:to])
		order, ordered := decision[item.Name]
		if !ordered || !window.Due || s.live.Closed[j] || math.IsNaN(demand+s.bounds.OnHand[j]) {
			continue
		}
		unmet, _ := c.ItemCost(j, -demand)
		cost, _ := c.ItemCost(j, s.bounds.Stock[j]+order-demand)
		total.Gained += unmet - cost
		total.Offered += unmet
	}
	if total.Offered > 0 { // a day without any sales was closed
		s.days = append(s.days, total)
	}
}
