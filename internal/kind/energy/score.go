package energy

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// planScorer has the rule plan each past day again from the spec's starting charge, at hourly
// prices. An outage, an override or a reserve is then not held against the model.
type planScorer struct {
	*Problem
	past problem.Past
}

// NewScorer implements problem.Scorable.
func (p *Problem) NewScorer(past problem.Past) problem.Scorer { return &planScorer{p, past} }

func (*planScorer) AddAnswer(time.Time, map[string]any, map[string]float64) {}

func (s *planScorer) Scores() (days []problem.Score) {
	unit, err := battery.PriceUnitOf(&s.Common)
	if err != nil {
		return nil
	}
	rule := ruleOf(s.past.Rule)
	var plan battery.Plan
	horizon := battery.NewHorizon(&s.Battery)
	state := battery.State{SocPercent: s.Battery.SocStartPercent, Limits: battery.NoLimits()}
	for back := 1; back <= s.past.Days; back++ {
		start := series.Midnight(s.past.Until, -back)
		if rule.Plan(&plan, s.past.History.AsOf(start), state) != nil || len(plan.Lacks) > 0 {
			continue
		}
		edges := []int64{start.Unix()}
		prices := make([]float64, len(plan.Slots))
		changes := make([]float64, len(plan.Slots))
		missing := 0
		for t, slot := range plan.Slots {
			hour := series.SlotStart(slot.Start, time.Hour).Unix()
			missing += series.Resample(prices[t:t+1], s.past.History.Series(battery.PriceSeries).Between(hour, hour+3600), []int64{hour, hour + 3600})
			edges, prices[t], changes[t] = append(edges, slot.End().Unix()), prices[t]*unit.PerMWh, s.Battery.Change(slot.PowerW, slot.Duration.Hours())
		}
		if missing > 0 {
			continue
		}
		horizon.Reset(edges, state)
		horizon.CapDays(edges, start.Location(), 0)
		horizon.Relax()
		horizon.SetPrices(prices, 0)
		idle := horizon.Cost(nil, prices)
		daily := (24 * time.Hour).Seconds() / float64(edges[len(edges)-1]-edges[0])
		gained := idle - horizon.Cost(changes, prices)
		if _, err := horizon.Minimize(changes); err == nil {
			days = append(days, problem.Score{Gained: daily * gained, Offered: daily * (idle - horizon.Cost(changes, prices))})
		}
	}
	return days
}
