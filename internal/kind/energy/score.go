package energy

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// replayScorer runs the rule through each past day again, from the spec's starting charge.
// An outage, an override or a reserve is then not held against the model.
type replayScorer struct {
	*Problem
	past problem.Past
	rule *Rule
	plan battery.Plan
}

// NewScorer implements problem.Scorable.
func (p *Problem) NewScorer(past problem.Past) problem.Scorer {
	return &replayScorer{Problem: p, past: past}
}

func (*replayScorer) AddAnswer(time.Time, map[string]any, map[string]float64) {}

// Scores leaves out the days that lack an input or a price.
func (s *replayScorer) Scores() []problem.Score {
	// Reserve and a yearly budget make a day's result depend on more than that day.
	if s.site != nil || len(s.Reserve) > 0 || s.Battery.MaxCyclesPerYear != nil {
		return nil
	}
	s.rule = ruleOf(s.past.Rule)
	var days []problem.Score
	socPercent := s.Battery.SocStartPercent
	for back := s.past.Days; back >= 1; back-- {
		start := series.Midnight(s.past.Until, -back)
		edges := s.Schedule.Edges(nil, start, series.Midnight(start, 1))
		changes, ok := s.replay(edges, socPercent)
		if !ok {
			continue
		}
		score, endPercent, ok := s.score(edges, changes, socPercent)
		if ok {
			days = append(days, score)
			socPercent = endPercent
		}
	}
	return days
}

// replay returns the rule's change of level in each of a day's slots.
func (s *replayScorer) replay(edges []int64, socPercent float64) (changes []float64, ok bool) {
	state := battery.State{SocPercent: socPercent, Limits: battery.NoLimits()}
	var ahead []battery.Slot
	for _, start := range edges[:len(edges)-1] {
		if s.Schedule.Rolling || len(ahead) == 0 {
			err := s.rule.Plan(&s.plan, s.past.History.AsOf(time.Unix(start, 0)), state)
			if err != nil || len(s.plan.Lacks) > 0 {
				return nil, false
			}
			ahead = s.plan.Slots
		}
		change := s.Battery.Change(ahead[0].PowerW, ahead[0].Duration.Hours())
		changes = append(changes, change)
		state.SocPercent = ahead[0].SocPercent
		state.DischargedPercent -= 100 * min(change, 0)
		ahead = ahead[1:]
	}
	return changes, true
}

// score compares a day's changes with the best ones that start and end at the same charges.
func (s *replayScorer) score(edges []int64, changes []float64, socPercent float64) (score problem.Score, endPercent float64, ok bool) {
	prices := make([]float64, len(changes))
	if series.Resample(prices, s.past.History.Series(battery.PriceSeries).Between(edges[0], edges[len(prices)]), edges) > 0 {
		return score, 0, false
	}
	horizon := battery.NewHorizon(&s.Battery)
	horizon.Reset(edges, battery.State{SocPercent: socPercent, Limits: battery.NoLimits()})
	level := horizon.Start
	for t, change := range changes {
		prices[t] *= s.unit.PerMWh
		level = level*horizon.Links[t].Retention + change
	}
	horizon.CapDays(edges, s.Zone(), 0)
	horizon.SetEnd(level, level)
	horizon.Relax()
	horizon.SetPrices(prices, 0)
	idle := horizon.Cost(nil, prices)
	score.Gained = idle - horizon.Cost(changes, prices)
	_, err := horizon.Minimize(changes)
	score.Offered = idle - horizon.Cost(changes, prices)
	return score, 100 * level, err == nil
}
