package inventory

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// orderScorer holds the last order for each day against the sales that it had to cover.
type orderScorer struct {
	catalog *Catalog
	live    *Live
	room    *Room
	past    problem.Past
	seen    map[int64]bool
	days    []problem.Score
}

// NewScorer implements problem.Scorable.
func (p *Problem) NewScorer(past problem.Past) problem.Scorer {
	c, err := NewCatalog(&p.Spec)
	if err != nil {
		return nil
	}
	return &orderScorer{catalog: c, live: NewLive(c), room: c.NewRoom(), past: past, seen: map[int64]bool{}}
}

func (s *orderScorer) Scores() []problem.Score { return s.days }

func (s *orderScorer) AddAnswer(at time.Time, context map[string]any, decision map[string]float64) {
	c := s.catalog
	date, _ := context[recipe.DateField].(string)
	delivery := LoggedDelivery(at.In(s.past.Until.Location()), date, c.LeadDays)
	if s.seen[delivery.Unix()] || series.Midnight(delivery, c.ReviewDays).After(s.past.Until) || len(s.days) >= s.past.Days {
		return
	}
	s.seen[delivery.Unix()] = true
	if _, err := s.live.Read(s.room, context, nil); err != nil {
		return
	}
	edges := make([]int64, c.LeadDays+c.ReviewDays+1)
	sales := make([]float64, c.LeadDays+c.ReviewDays)
	for k := range edges {
		edges[k] = series.Midnight(delivery, k-c.LeadDays).Unix()
	}
	var total problem.Score
	for j, name := range c.Names {
		series.Resample(sales, s.past.History.Series(SalesSeries(name)).Between(edges[0], edges[len(sales)]), edges)
		demand := 0.0
		for from, to := c.Cover(&c.Items[j]); from < to; from++ {
			demand += sales[c.LeadDays+from]
		}
		if order, ok := decision[name]; ok && !math.IsNaN(demand) && !s.live.Closed[j] {
			unmet, _ := c.ItemCost(j, -demand)
			cost, _ := c.ItemCost(j, s.room.Stock[j]+order-demand)
			total.Gained = total.Gained + unmet - cost
			total.Offered = total.Offered + unmet
		}
	}
	if total.Offered > 0 { // a day without any sales was closed
		s.days = append(s.days, total)
	}
}
