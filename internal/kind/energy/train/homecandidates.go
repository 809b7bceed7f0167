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
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// fewestHomeDays is the least history that can improve on the untrained rule.
	fewestHomeDays = 14
	// mostHomeDays is two of each season.
	mostHomeDays = 731
	// mostSlotProducts bounds one validation run: its slots times the slots that each plans.
	mostSlotProducts = 1_200_000
)

const untrainedName = "the running mean, with no training"

// homeCandidates prepares the candidates of a battery behind a meter. It needs no files.
func (m market) homeCandidates(job train.Job, course learn.CandidateSet) (learn.CandidateSet, error) {
	if job.Files == nil {
		m.setHomeStep(finestMarketMinutes)
		course.Candidates = []learn.Candidate{learn.Untrained(learn.Forecast, untrainedName, m.homeParts(untrainedNetLoad()))}
		return course, nil
	}
	all, err := readSeries(job, false)
	if err != nil {
		return course, err
	}
	if err := m.checkPowers(all); err != nil {
		return course, err
	}
	minutes := max(finestMarketMinutes, m.latestStep(m.measured(all)))
	for _, name := range m.Site().PriceSeries() {
		minutes = min(minutes, m.latestStep(all.Series(name)))
	}
	m.setHomeStep(minutes)
	s := m.newHomeStudy(all, job.Warn)
	days := len(s.midnights) - 1
	if days > 0 {
		course.Provenance.From = s.midnights[0]
		course.Provenance.To = s.midnights[days]
	}
	if days < fewestHomeDays {
		job.Warn("training needs %d whole days of load and there are %d, so the rule runs on the running mean, which needs none", fewestHomeDays, max(days, 0))
		course.Candidates = []learn.Candidate{learn.Untrained(learn.Forecast, untrainedName, m.homeParts(untrainedNetLoad()))}
		return course, nil
	}
	course.Provenance.Examples, course.Candidates = days*24*60/m.Schedule.StepMinutes, s.candidates()
	return course, nil
}

func (m market) setHomeStep(most int) {
	if m.Schedule.StepMinutes == 0 {
		m.Schedule.StepMinutes = m.Site().StepMinutes(most)
	}
}

// measured returns the series whose span is the site's history.
func (m market) measured(history *series.History) *series.Series {
	load := history.Series(home.LoadSeries)
	if load != nil {
		return load
	}
	return history.Series(home.SolarSeries)
}

func (m market) netLoadRecipe() *features.NetLoad {
	power := func(name string) features.Power {
		watts := m.Site().Watts[name]
		if watts > 0 {
			return features.Power{Name: name, Watts: watts}
		}
		return features.Power{}
	}
	return &features.NetLoad{
		Hours: m.Schedule.HorizonHours, StepMinutes: m.Schedule.StepMinutes,
		Load: power(home.LoadSeries), Solar: power(home.SolarSeries), SolarForecast: power(home.SolarForecastSeries),
	}
}

func (m market) homeParts(predictor *network.Network) model.Parts {
	return model.Parts{Problem: m.Problem, Recipe: m.netLoadRecipe(), Predictor: predictor, Decoder: home.Decoder}
}

// checkPowers refuses a load or solar series whose unit or sign must be wrong.
func (m market) checkPowers(history *series.History) error {
	const leastShare = 1.0 / 500
	site := m.Site()
	for _, name := range []string{home.LoadSeries, home.SolarSeries, home.SolarForecastSeries} {
		if site.Watts[name] == 0 || len(history.Series(name).Points()) == 0 {
			continue
		}
		var values []float64
		for _, p := range history.Series(name).Points() {
			values = append(values, p.Value)
		}
		slices.Sort(values)
		low := values[len(values)/10]
		high := values[len(values)-1-len(values)/10] // a sensor's glitches lie beyond these
		key, size := "series."+name, max(high, -low)
		err := site.CheckPower(name, size)
		switch {
		case err != nil:
			return spec.Invalid(key+".unit", "does not fit the data: %v", err)
		case low < 0 && high < -low/10:
			return spec.Invalid(key, "has the wrong sign: the data runs from %.4g to %.4g, and %s is positive. Add scale = -1", low, high, name)
		case name == home.LoadSeries && site.CheckPower(name, low) != nil:
			return spec.Invalid(key, "is often negative, down to %.4g, so it looks like a net load: leave out [series.solar], or add the solar power to it", low)
		case site.Watts[name] == 1 && size > 0 && values[len(values)-1-len(values)/100] < leastShare*site.RatingW():
			return spec.Invalid(key+".unit", `does not fit the data: %s is mostly below %.4g W, so it looks like kW where W was declared`, name, size)
		}
	}
	return nil
}

// homeStudy is the history before data.test_from, with its latest days held out.
type homeStudy struct {
	market
	history *series.History
	// midnights bound the days, and those from held on validate.
	midnights []time.Time
	held      int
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
	s.midnights = s.midnights[max(0, len(s.midnights)-1-mostHomeDays):]
	days := len(s.midnights) - 1
	s.held = days - learn.HeldOut(days, spec.Or(m.Train.ValidationPercent, 25))
	return s
}

func (s *homeStudy) candidates() []learn.Candidate {
	rows := sync.OnceValue(s.readNetLoad)
	// Fit learns from the days before the one of that index.
	candidate := func(method learn.Method, name string, fit func(run learn.Run, days int) (*network.Network, error)) learn.Candidate {
		return learn.Candidate{Method: method, Name: name, Try: func(run learn.Run) (learn.Trial, error) {
			validated, err := fit(run.Share(0.7), s.held)
			if err != nil {
				return learn.Trial{}, err
			}
			costs, err := s.dailyCosts(validated, s.held, len(s.midnights)-1)
			run.Advance(0.3)
			return learn.Trial{Costs: costs, Finish: func(run learn.Run) (_ learn.Fitted, err error) {
				if !run.Stopped() {
					validated, err = fit(run, len(s.midnights)-1)
				}
				return learn.Fitted{Parts: s.homeParts(validated)}, err
			}}, err
		}}
	}
	ridge := func(_ learn.Run, days int) (*network.Network, error) { return rows().ridge(s.midnights[days], days) }
	return []learn.Candidate{
		candidate(learn.Forecast, "ridge on the net load and its spread", ridge),
		candidate(learn.Forecast, untrainedName, func(learn.Run, int) (*network.Network, error) { return untrainedNetLoad(), nil }),
		candidate(learn.Task, "the ridge, its caution tuned on the bill", func(run learn.Run, days int) (*network.Network, error) {
			start, err := ridge(run, days)
			if err != nil {
				return nil, err
			}
			return s.tune(run, start, days)
		}),
	}
}

// dailyCosts runs the controller's step on the days from first up to past, or on
// weeks spread over them. It leaves out the days that lack their load or prices.
func (s *homeStudy) dailyCosts(predictor *network.Network, first, past int) ([]float64, error) {
	m, err := model.New(s.homeParts(predictor))
	if err != nil || first >= past {
		return nil, err
	}
	perDay := 24 * 60 / s.Schedule.StepMinutes
	length, runs := past-first, 1
	affordable := max(7, mostSlotProducts/perDay/s.netLoadRecipe().Shape().Rows)
	if affordable < length {
		length, runs = 7, affordable/7
	}
	var costs []float64
	for run := range runs {
		from := past - length - run*(past-first)/runs
		h := &homeEvaluation{evaluation: &evaluation{market: s.market, model: m}, site: s.Site(), meters: map[string]*meterSummary{}}
		if h.layOut(s.measured(s.history), train.Span{From: s.midnights[from], To: s.midnights[from+length]}, func() []float64 { return h.readSlots(s.history) }) != nil {
			continue
		}
		steps, err := backtest.Run(m, s.history, h.edges, s.Battery.SocStartPercent)
		if err != nil {
			return nil, fmt.Errorf("validating: %w", err)
		}
		h.rule = policyOf("", "", steps)
		h.bill(&h.rule)
		// What h.cost adds for the whole run is shared among its days.
		floats.AddConst((h.cost(&h.rule)-floats.Sum(h.rule.costs))/float64(len(h.scored)), h.rule.costs)
		costs = slices.Concat(h.rule.costs, costs)
	}
	return costs, nil
}

// cost returns a short run's cost as if it went on: with the energy that is left, and with its share of the peak charges.
func (h *homeEvaluation) cost(p *policy) (total float64) {
	for _, cost := range p.costs {
		total += cost
	}
	from, to := h.site.BillingPeriod(h.days[0].start)
	total -= h.meters[p.key].PeakCharges * max(0, 1-float64(24*len(h.days))/to.Sub(from).Hours())
	last := h.scored[len(h.scored)-1]
	if h.Battery.EndValuePerMWh == nil {
		left := (h.levelBefore(p.slots, last.past) - h.levelBefore(p.slots, 0)) * h.Battery.CapacityMWh()
		total -= left * slices.Min(h.prices[last.first:last.past])
	}
	return total
}

// tune searches for the margin and the spread with the lowest bill. A plan cannot
// tell that later plans will see more, so the true spread makes it too timid.
func (s *homeStudy) tune(run learn.Run, start *network.Network, days int) (*network.Network, error) {
	type caution struct{ margin, spread float64 }
	best, lowest := caution{0, 1}, math.Inf(1)
	for _, moves := range [][]caution{{{0, 1}, {0, 0.6}, {0, 1.6}, {0, 2.4}}, {{-0.4, 1}, {-0.2, 1}, {0.2, 1}, {0.4, 1}}} {
		from := best
		costs, err := learn.Each(run.Share(0.5), len(moves), func(run learn.Run, i int) (float64, error) {
			if run.Stopped() {
				return math.NaN(), nil
			}
			defer run.Advance(1)
			costs, err := s.dailyCosts(cautious(start, from.margin+moves[i].margin, from.spread*moves[i].spread), 0, days)
			return stat.Mean(costs, nil), err
		})
		if err != nil {
			return nil, err
		}
		for i, cost := range costs {
			if cost < lowest {
				best = caution{from.margin + moves[i].margin, from.spread * moves[i].spread}
				lowest = cost
			}
		}
	}
	return cautious(start, best.margin, best.spread), nil
}
