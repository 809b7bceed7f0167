package drift

import (
	"time"

	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/problem/battery"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/internal/store"
)

// planScorer has the rule plan each past day again from the spec's starting charge, at hourly
// prices. An outage, an override or a reserve is then not held against the model.
type planScorer struct {
	*battery.Problem
	rule    *model.Rule
	history *series.History
	until   time.Time
}

func (*planScorer) addAnswer(store.Record) {}

func (s *planScorer) scores() (days []score) {
	unit, err := storage.PriceUnitOf(&s.Common)
	if err != nil {
		return nil
	}
	var plan problem.Plan
	horizon, state := storage.NewHorizon(&s.Battery), problem.State{SocPercent: s.Battery.SocStartPercent, Limits: problem.NoLimits()}
	for back := 1; back <= resultDays; back++ {
		start := series.Midnight(s.until, -back)
		if s.rule.Plan(&plan, s.history.AsOf(start), state) != nil || len(plan.Lacks) > 0 {
			continue
		}
		edges, prices, changes := []int64{start.Unix()}, make([]float64, len(plan.Slots)), make([]float64, len(plan.Slots))
		missing := 0
		for t, slot := range plan.Slots {
			hour := series.SlotStart(slot.Start, time.Hour).Unix()
			missing += series.Resample(prices[t:t+1], s.history.Series(storage.PriceSeries).Between(hour, hour+3600), []int64{hour, hour + 3600})
			edges, prices[t], changes[t] = append(edges, slot.End().Unix()), prices[t]*unit.PerMWh, s.Battery.Change(slot.PowerW, slot.Duration.Hours())
		}
		if missing > 0 {
			continue
		}
		horizon.Reset(edges, state)
		horizon.CapDays(edges, start.Location(), 0)
		horizon.Relax()
		horizon.SetPrices(prices, 0)
		idle, daily := horizon.Cost(nil, prices), day.Seconds()/float64(edges[len(edges)-1]-edges[0])
		gained := idle - horizon.Cost(changes, prices)
		if _, err := horizon.Minimize(changes); err == nil {
			days = append(days, score{daily * gained, daily * (idle - horizon.Cost(changes, prices))})
		}
	}
	return days
}
