package drift

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/problem/inventory"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/stock"
	"github.com/edgerule/edgerule/internal/store"
)

// orderScorer holds the last order for each day against the sales that it had to cover.
type orderScorer struct {
	catalog *stock.Catalog
	live    *stock.Live
	room    *stock.Room
	history *series.History
	until   time.Time
	seen    map[int64]bool
	days    []score
}

func newOrderScorer(p *inventory.Problem, history *series.History, until time.Time) scorer {
	c, err := stock.NewCatalog(&p.Spec)
	if err != nil {
		return nil
	}
	return &orderScorer{catalog: c, live: stock.NewLive(c), room: c.NewRoom(), history: history, until: until, seen: map[int64]bool{}}
}

func (s *orderScorer) scores() []score { return s.days }

func (s *orderScorer) addAnswer(record store.Record) {
	c := s.catalog
	date, _ := record.Context[recipe.DateField].(string)
	delivery := recipe.LoggedDelivery(record.Time.In(s.until.Location()), date, c.LeadDays)
	if s.seen[delivery.Unix()] || series.Midnight(delivery, c.ReviewDays).After(s.until) || len(s.days) >= resultDays {
		return
	}
	s.seen[delivery.Unix()] = true
	if _, err := s.live.Read(s.room, record.Context, nil); err != nil {
		return
	}
	edges, sales := make([]int64, c.LeadDays+c.ReviewDays+1), make([]float64, c.LeadDays+c.ReviewDays)
	for k := range edges {
		edges[k] = series.Midnight(delivery, k-c.LeadDays).Unix()
	}
	var total score
	for j, name := range c.Names {
		series.Resample(sales, s.history.Series(recipe.SalesSeries(name)).Between(edges[0], edges[len(sales)]), edges)
		demand := 0.0
		for from, to := c.Cover(&c.Items[j]); from < to; from++ {
			demand += sales[c.LeadDays+from]
		}
		if order, ok := record.Decision[name]; ok && !math.IsNaN(demand) && !s.live.Closed[j] {
			unmet, _ := c.ItemCost(j, -demand)
			cost, _ := c.ItemCost(j, s.room.Stock[j]+order-demand)
			total.gained, total.offered = total.gained+unmet-cost, total.offered+unmet
		}
	}
	if total.offered > 0 { // a day without any sales was closed
		s.days = append(s.days, total)
	}
}
