package train

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// minHomeDays is the least history that can improve on the untrained rule.
const minHomeDays = 14

const untrainedName = "the running mean, with no training"

// homeCandidates prepares the candidates of a battery behind a meter. It needs no files.
func (m market) homeCandidates(job train.Job, set learn.CandidateSet) (learn.CandidateSet, error) {
	if job.Files == nil {
		m.setHomeStep(battery.FinestMarketMinutes)
		set.Candidates = []learn.Candidate{learn.Untrained(learn.Forecast, untrainedName, m.homeParts(untrainedNetLoad()))}
		return set, nil
	}
	all, err := readSeries(job, false)
	if err != nil {
		return set, err
	}
	if err := m.checkPowers(all); err != nil {
		return set, err
	}
	minutes := max(battery.FinestMarketMinutes, battery.LatestStep(m.measured(all)))
	for _, name := range m.Site().PriceSeries() {
		minutes = min(minutes, battery.LatestStep(all.Series(name)))
	}
	m.setHomeStep(minutes)
	s := m.newHomeStudy(all, job.Warn)
	s.sessions, err = readSessions(job)
	if err != nil {
		return set, err
	}
	days := len(s.midnights) - 1
	if days > 0 {
		set.Provenance.From = s.midnights[0]
		set.Provenance.To = s.midnights[days]
	}
	if days < minHomeDays {
		job.Warn("training needs %d whole days of load and there are %d, so the rule runs on the running mean, which needs none", minHomeDays, max(days, 0))
		set.Candidates = []learn.Candidate{learn.Untrained(learn.Forecast, untrainedName, m.homeParts(untrainedNetLoad()))}
		return set, nil
	}
	set.Provenance.Examples = days * 24 * 60 / m.Schedule.StepMinutes
	set.Candidates = s.candidates()
	return set, nil
}

// setHomeStep chooses the slot's length, unless the spec gives one.
func (m market) setHomeStep(maxMinutes int) {
	if m.Schedule.StepMinutes == 0 {
		m.Schedule.StepMinutes = m.Site().StepMinutes(maxMinutes)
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
	// Power in W that stays below this share of the battery's rating is probably in kW.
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
		// Percentiles, so that a sensor's glitches do not count.
		low := values[len(values)/10]
		high := values[len(values)-1-len(values)/10]
		key := "series." + name
		size := max(high, -low)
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
