package drift

import (
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

const (
	// fewestDays must be scored before results count.
	fewestDays = 21
	// No day weighs more than heaviestDay times the median one, so that one missed spike raises no alarm.
	heaviestDay = 2
	// Results are behind when the share that they miss has grown by behindFactor, and by behindPoints too.
	// A share that falls to nothing is behind in any case.
	behindFactor = 2.0
	behindPoints = 0.15
	// Days that offer less than this share of what validation's did say nothing: any trade loses on them.
	leastOffer = 0.25
)

// Results are shares of what perfect foresight gains over doing nothing. Money itself swings with the seasons.
type Results struct {
	Days              int  `json:"days"`
	CapturedPercent   int  `json:"captured_percent"`
	ValidationPercent int  `json:"validation_percent"`
	Behind            bool `json:"behind"`
}

// newScorer returns nil for a model without a yardstick, and for the kinds whose outcomes a controller never learns.
func newScorer(m *model.Model, rule *model.Rule, history *series.History, until time.Time) problem.Scorer {
	trained := m.Parts().Provenance
	if trained.Baseline == nil || trained.ValidationCost == nil {
		return nil
	}
	p, ok := m.Parts().Problem.(problem.Scorable)
	if ok {
		return p.NewScorer(problem.Past{History: history, Until: until, Days: resultDays, Rule: rule})
	}
	return nil
}

func judge(trained model.Provenance, days []problem.Score) *Results {
	y := trained.Baseline
	offered := y.IdleCost - y.HindsightCost
	if len(days) < fewestDays || !(offered > 0) {
		return nil
	}
	offers := make([]float64, len(days))
	for i, day := range days {
		offers[i] = day.Offered
	}
	slices.Sort(offers)
	var total problem.Score
	for _, day := range days {
		weight := 1.0
		limit := max(heaviestDay*offers[len(offers)/2], offered)
		if day.Offered > limit {
			weight = limit / day.Offered
		}
		total.Gained += weight * day.Gained
		total.Offered += weight * day.Offered
	}
	now := total.Gained / max(total.Offered, 1e-9*offered)
	then := (y.IdleCost - *trained.ValidationCost - trained.CompactionCost) / offered
	behind := then-now > behindPoints && (1-now > behindFactor*(1-then) || now < 0)
	// However little was on offer, a loss of that much counts.
	behind = behind && (then-now)*total.Offered > behindPoints*leastOffer*offered*float64(len(days))
	return &Results{Days: len(days), CapturedPercent: percent(max(now, -10)), ValidationPercent: percent(then), Behind: behind}
}

// ResultsAlarm returns the alarm's text, or "" unless the results are behind.
func (r Report) ResultsAlarm() string {
	if r.Results == nil || !r.Results.Behind {
		return ""
	}
	return fmt.Sprintf("over %d days the model got %d %% of what perfect foresight gains, and at validation %d %%: check the inputs, or retrain",
		r.Results.Days, r.Results.CapturedPercent, r.Results.ValidationPercent)
}
