package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Among candidates that differ by no more than luck, the first in this order is chosen. A mean of several is the steadiest.
const (
	rankMixedValues = iota
	rankNetworkValues
	rankChainValues
	rankEnsemble
	rankRidge
	rankTask
	rankLevels
)

// Candidates prepares the candidates for the days before data.test_from.
func (Kind) Candidates(job train.Job) (learn.CandidateSet, error) {
	m := marketOf(job.Problem)
	set := learn.CandidateSet{Provenance: model.Provenance{CostUnit: m.costUnit()}}
	if m.Site() != nil {
		return m.homeCandidates(job, set)
	}
	_, ok := m.Series[home.LoadSeries]
	if ok {
		job.Warn("series.load only helps to forecast the price. If it is the site's own load, add a [tariff]")
	}
	if m.pricesArePublished() {
		set.Candidates = []learn.Candidate{m.published()}
	}
	// The paper's methods plan whole days.
	daily := m.Train.Method == string(learn.ALMSGDA) || m.Train.Method == string(learn.PDL)
	if m.HasLivePrice() && !daily {
		m.Schedule.RollByDefault()
	}
	learns := !m.pricesArePublished() || daily
	if job.Files == nil && !learns {
		if m.Schedule.StepMinutes == 0 {
			m.Schedule.StepMinutes = battery.FinestMarketMinutes
		}
		return set, nil
	}
	history, err := readSeries(job, false)
	if err != nil {
		return set, err
	}
	if m.Schedule.StepMinutes == 0 {
		m.Schedule.StepMinutes = battery.LatestStep(history.Series(battery.PriceSeries))
	}
	if !learns {
		return set, nil
	}
	periods, err := m.collectPeriods(m.trainingHistory(history, job.Warn), job.Warn)
	if err != nil {
		return set, err
	}
	set.Provenance.From = periods.from
	set.Provenance.To = periods.to
	set.Provenance.Examples = len(periods.all)
	set.Provenance.Baseline = periods.baseline()
	if m.RealTime() {
		set.Candidates = periods.valueRules()
	}
	if !m.pricesArePublished() {
		set.Candidates = append(set.Candidates, periods.forecasters()...)
	}
	if !m.Schedule.Rolling {
		set.Candidates = append(set.Candidates, periods.decisionRules()...)
	}
	set.Candidates = append(set.Candidates, periods.fallbacks()...)
	return set, nil
}

// published is the candidate with nothing to learn.
func (m market) published() learn.Candidate {
	return learn.Untrained(learn.Forecast, "the published prices, solved exactly", model.Parts{Problem: m.Problem, Decoder: battery.Solve})
}

func day(t time.Time) string { return t.Format(time.DateOnly) }

func moment(unix int64, zone *time.Location) string {
	return time.Unix(unix, 0).In(zone).Format("2006-01-02 15:04")
}
