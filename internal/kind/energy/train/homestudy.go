package train

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// maxHomeDays is two of each season.
	maxHomeDays = 731
	// maxPlannedSlots bounds the time of one replay: it is the slots decided times the slots that each plan holds.
	maxPlannedSlots = 1_200_000
)

// homeStudy is a home's history before data.test_from, on which its candidates are fitted and validated.
type homeStudy struct {
	market
	history  *series.History
	sessions map[string][]sessions.Session
	// midnights bound the days.
	midnights []time.Time
}

func (m market) newHomeStudy(all *series.History, warn warner) *homeStudy {
	s := &homeStudy{market: m, history: series.NewHistory(m.Zone(), m.Sources())}
	for _, source := range m.Sources() {
		points := m.beforeTest(all.Series(source.Name))
		if source.Name == home.LoadSeries {
			points = m.withoutStuck(source.Name, points, warn)
		}
		*s.history.Series(source.Name) = *series.New(points)
	}
	from, to := span(m.measured(s.history), m.Zone())
	for at := nextMidnight(from); !from.IsZero() && !at.After(to); at = series.Midnight(at, 1) {
		s.midnights = append(s.midnights, at)
	}
	s.midnights = s.midnights[max(0, len(s.midnights)-1-maxHomeDays):]
	return s
}

// A homeFit learns a forecast from the study's first so many days.
type homeFit func(run learn.Run, days int) (*network.Network, error)

func (s *homeStudy) candidates() []learn.Candidate {
	rows := sync.OnceValue(s.readNetLoad)
	untrained := func(learn.Run, int) (*network.Network, error) { return untrainedNetLoad(), nil }
	ridge := func(run learn.Run, days int) (*network.Network, error) {
		return learn.Cached(run, "net load ridge", s.ridgeInputs(days), func() (*network.Network, error) {
			return rows().ridge(s.midnights[days], days)
		})
	}
	tuned := func(run learn.Run, days int) (*network.Network, error) {
		start, err := ridge(run, days)
		if err != nil {
			return nil, err
		}
		return s.tune(run, start, days)
	}
	return []learn.Candidate{
		{Method: learn.Forecast, Name: "ridge on the net load and its spread", Complexity: 1, Try: s.trial(ridge)},
		{Method: learn.Forecast, Name: untrainedName, Complexity: 0, Try: s.trial(untrained)},
		{Method: learn.Task, Name: "the ridge, its caution tuned on the bill", Complexity: 2, Baseline: !s.cautionMayPay(), Try: s.trial(tuned)},
	}
}

// cautionMayPay reports whether a peak price or a grid limit makes an error one way much dearer than
// the other. Without one, tuning takes six times as long as all the rest, and gains no more than luck.
func (s *homeStudy) cautionMayPay() bool {
	site := s.Site()
	return site.PeakPerW() > 0 || !math.IsInf(min(site.ImportLimitW, site.ExportLimitW), 1)
}

// trial validates a fit by replaying the latest days. They make one fold, since each fit of the tuned candidate takes eight replays.
func (s *homeStudy) trial(fit homeFit) func(learn.Run) (learn.Trial, error) {
	days := len(s.midnights) - 1
	fold := learn.Fold{Train: learn.Indices(days)}
	held := learn.HeldOut(days, spec.Or(s.Train.ValidationPercent, 25))
	if held > 0 {
		fold = learn.RollingFolds(fold.Train, held, 1)[0]
	}
	return func(run learn.Run) (learn.Trial, error) {
		predictor, err := fit(run.Share(0.7), len(fold.Train))
		if err != nil {
			return learn.Trial{}, err
		}
		costs, err := s.dailyCosts(predictor, fold.Validation)
		run.Advance(0.3)
		finish := func(run learn.Run) (_ learn.Fitted, err error) {
			if !run.Stopped() {
				predictor, err = fit(run, days)
			}
			return learn.Fitted{Parts: s.homeParts(predictor)}, err
		}
		return learn.Trial{Costs: costs, Finish: finish}, err
	}
}

// dailyCosts replays consecutive days through the controller's driver or, if that would take
// too long, whole weeks spread over them. It leaves out the days that lack their load or prices.
func (s *homeStudy) dailyCosts(predictor *network.Network, days []int) ([]float64, error) {
	const week = 7
	m, err := model.New(s.homeParts(predictor))
	if err != nil || len(days) == 0 {
		return nil, err
	}
	slotsPerDay := 24 * 60 / s.Schedule.StepMinutes
	affordableDays := max(week, maxPlannedSlots/slotsPerDay/s.netLoadRecipe().Shape().Rows)
	length := len(days)
	runs := 1
	if affordableDays < length {
		length = week
		runs = affordableDays / week
	}
	var costs []float64
	for run := runs - 1; run >= 0; run-- {
		first := days[len(days)-length-run*len(days)/runs]
		runCosts, err := s.replayDays(m, train.Span{From: s.midnights[first], To: s.midnights[first+length]})
		if err != nil {
			return nil, fmt.Errorf("validating: %w", err)
		}
		costs = append(costs, runCosts...)
	}
	return costs, nil
}

// replayDays returns the cost of each day of a span that can be scored.
func (s *homeStudy) replayDays(m *model.Model, span train.Span) ([]float64, error) {
	h := newHomeEvaluation(&evaluation{market: s.market, model: m, sessions: s.sessions})
	if h.layOutHome(s.history, span) != nil {
		return nil, nil //nolint:nilerr // No day has both its load and its prices, so there is nothing to score.
	}
	steps, err := h.newPlant().Run(m, s.history, h.edges)
	if err != nil {
		return nil, err
	}
	h.rule = policyOf("", "", steps)
	h.bill(&h.rule)
	floats.AddConst(-h.shortRunCredit(&h.rule)/float64(len(h.scored)), h.rule.costs)
	return h.rule.costs, nil
}

// shortRunCredit returns what a run overpays by stopping early: the value of
// the energy that it has added, and the peak charges for the days that it leaves out.
func (h *homeEvaluation) shortRunCredit(p *policy) float64 {
	from, to := h.site.BillingPeriod(h.days[0].start)
	unusedShare := max(0, 1-float64(24*len(h.days))/to.Sub(from).Hours())
	credit := h.meters[p.key].PeakCharges * unusedShare
	if h.Battery.EndValuePerMWh == nil {
		last := h.scored[len(h.scored)-1]
		addedMWh := (h.levelBefore(p.slots, last.past) - h.levelBefore(p.slots, 0)) * h.Battery.CapacityMWh()
		credit += addedMWh * slices.Min(h.prices[last.first:last.past])
	}
	return credit
}

// tune searches for the margin on the forecast, and the factor on its spread, with the lowest bill over the first so many days.
func (s *homeStudy) tune(run learn.Run, start *network.Network, days int) (*network.Network, error) {
	type caution struct{ margin, spread float64 }
	spreadMoves := []caution{{0, 1}, {0, 0.6}, {0, 1.6}, {0, 2.4}}
	marginMoves := []caution{{-0.4, 1}, {-0.2, 1}, {0.2, 1}, {0.4, 1}}
	best := caution{0, 1}
	lowestCost := math.Inf(1)
	for _, moves := range [][]caution{spreadMoves, marginMoves} {
		var tried []caution
		for _, move := range moves {
			tried = append(tried, caution{best.margin + move.margin, best.spread * move.spread})
		}
		costs, err := learn.Each(run.Share(0.5), len(tried), func(run learn.Run, i int) (float64, error) {
			if run.Stopped() {
				return math.NaN(), nil
			}
			defer run.Advance(1)
			costs, err := s.dailyCosts(cautious(start, tried[i].margin, tried[i].spread), learn.Indices(days))
			return stat.Mean(costs, nil), err
		})
		if err != nil {
			return nil, err
		}
		for i, cost := range costs {
			if cost < lowestCost {
				best = tried[i]
				lowestCost = cost
			}
		}
	}
	return cautious(start, best.margin, best.spread), nil
}
