package features

import (
	"errors"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// NetLoad forecasts a site's load less its solar power, with one small network
// that every cell of the horizon shares. A row's outputs are how far the net load
// lies from its mean over the past 14 days, and its spread. Features and outputs are
// shares of the site's usual power, so the same weights suit a site of any size.
type NetLoad struct {
	Hours       int `json:"hours"`
	StepMinutes int `json:"step_minutes"`
	// A series that the site lacks is zero.
	Load          Power `json:"load,omitzero"`
	Solar         Power `json:"solar,omitzero"`
	SolarForecast Power `json:"solar_forecast,omitzero"`
}

// Power is a series, with the W that its unit stands for.
type Power struct {
	Name  string  `json:"name"`
	Watts float64 `json:"watts"`
}

// The features of a row. A "miss" is the latest readings' difference from the usual value at that
// time, and "clearness" is that as a share of the usual solar power. Both decay with the lead time.
const (
	LoadDayType = iota
	LoadYesterday
	LoadLatestDays
	LoadFourWeeks
	LoadSameWeekday
	LoadNeighbours
	LoadMissMinutes
	LoadMissHour
	LoadMissHours
	LoadMissDay
	LoadMean
	SolarYesterday
	SolarLatestDays
	SolarBestDay
	SolarForecasted
	SolarForecastBias
	SolarClearnessHour
	SolarClearnessHours
	SolarClearnessDay
	SolarMean
	LoadDeviation
	SolarDeviation
	NetDeviation
	NetDeviationSoon
	NetLoadInputs
)

// Name is the recipe's entry in the model file.
func (*NetLoad) Name() string { return "net-load" }

// Validate checks a recipe that came from a file.
func (n *NetLoad) Validate() error {
	if n.Hours < 1 || n.Hours > 2*hoursPerDay || n.StepMinutes < 5 || 60%n.StepMinutes != 0 {
		return errors.New("its hours or its step are out of range")
	}
	return nil
}

// Shape returns a row for each cell.
func (n *NetLoad) Shape() recipe.Shape {
	return recipe.Shape{Rows: n.Hours * 60 / n.StepMinutes, Inputs: NetLoadInputs, Outputs: 2}
}

// Lookback returns how much history the recipe reads, with a day for the clocks.
func (n *NetLoad) Lookback() time.Duration { return (loadDays + 1) * hoursPerDay * time.Hour }

// NewReader returns a *NetLoadReader.
func (n *NetLoad) NewReader() recipe.Reader {
	perDay := hoursPerDay * 60 / n.StepMinutes
	rows := n.Shape().Rows
	r := &NetLoadReader{
		recipe: n, perDay: perDay, edges: make([]int64, loadDays*perDay+rows+1), MeanW: make([]float64, rows), decay: make([][4]float64, rows),
		load: newDayProfiles(loadDays, perDay), solar: newDayProfiles(meanDays, perDay), forecast: newSolarForecast(perDay, rows),
	}
	for t := range r.decay {
		for i, halfLifeHours := range []float64{0.25, 1.5, 6, 24} {
			r.decay[t][i] = math.Exp2(-float64(t*n.StepMinutes) / 60 / halfLifeHours)
		}
	}
	return r
}

// NetLoadReader is the Reader of NetLoad.
type NetLoadReader struct {
	// ScaleW is the site's usual power and MeanW each cell's mean net load, as of the last Read.
	ScaleW float64
	MeanW  []float64

	recipe      *NetLoad
	perDay      int
	edges       []int64
	decay       [][4]float64
	load, solar dayProfiles
	forecast    solarForecast
	missing     []string
}

// Read writes a row for each cell. One reading of the load is enough.
func (r *NetLoadReader) Read(features []float32, input recipe.Input) ([]string, error) {
	series.GridEdges(r.edges, input.Start, -loadDays, time.Duration(r.recipe.StepMinutes)*time.Minute)
	solarEdges := r.edges[(loadDays-meanDays)*r.perDay:]
	hasLoad := r.load.read(input.History, r.recipe.Load, r.edges)
	hasSolar := r.solar.read(input.History, r.recipe.Solar, solarEdges)
	needed := r.recipe.Load.Name
	if !hasLoad && (needed != "" || !hasSolar) {
		if needed == "" {
			needed = r.recipe.Solar.Name
		}
		return nil, &recipe.MissingError{Series: []string{needed}}
	}
	r.load.summarise(true)
	r.solar.summarise(false)
	r.missing = r.missing[:0]
	if r.load.silent(r.recipe.Load) {
		r.missing = append(r.missing, r.recipe.Load.Name)
	}
	if r.solar.silent(r.recipe.Solar) && (!hasSolar || r.solar.cells[0].mean > r.solar.size()/2) { // not at night
		r.missing = append(r.missing, r.recipe.Solar.Name)
	}
	r.ScaleW = r.load.size() + r.solar.size() + 1

	clear(features)
	r.writeLoad(features, input.Start)
	r.forecast.read(input.History, r.recipe, r.edges, r.ScaleW)
	r.writeSolar(features)
	for t := range r.MeanW {
		row := features[t*NetLoadInputs:][:NetLoadInputs]
		r.MeanW[t] = r.load.cells[t%r.perDay].mean - r.solar.cells[t%r.perDay].mean
		row[NetDeviation] = float32(math.Sqrt(float64(row[LoadDeviation]*row[LoadDeviation] + row[SolarDeviation]*row[SolarDeviation])))
		row[NetDeviationSoon] = row[NetDeviation] * float32(r.decay[t][1])
	}
	return r.missing, nil
}

// Restore writes each cell's net load and its spread, in W.
func (r *NetLoadReader) Restore(prediction []float64, outputs []float32) {
	for t, meanW := range r.MeanW {
		prediction[2*t] = meanW + r.ScaleW*float64(outputs[2*t])
		prediction[2*t+1] = r.ScaleW * float64(outputs[2*t+1])
	}
}

func (r *NetLoadReader) writeLoad(features []float32, start time.Time) {
	p := &r.load
	gain := 1 / r.ScaleW
	p.splitWeek(int(start.Weekday())*r.perDay + int(series.SinceMidnight(start).Minutes())/r.recipe.StepMinutes)
	usual := func(at int) float64 { return p.cell(at).mean + p.dayType(at) }
	latest := p.miss(usual, 0.1)
	hours := p.miss(usual, 1.5)
	day := p.miss(usual, 12)
	for t := range r.MeanW {
		row := features[t*NetLoadInputs:][:NetLoadInputs]
		c := p.cell(t)
		decay := &r.decay[t]
		set := func(feature int, watts float64) { row[feature] = float32(gain * watts) }
		dayType := p.dayType(t)
		set(LoadDayType, dayType)
		set(LoadYesterday, c.yesterday-usual(t%r.perDay-r.perDay))
		set(LoadLatestDays, (c.latestDays-c.mean)*(1-p.trust))
		set(LoadFourWeeks, c.allDays-c.mean)
		set(LoadSameWeekday, p.sameWeekday(t, c.mean+dayType))
		set(LoadNeighbours, c.smooth-c.mean)
		set(LoadMissMinutes, latest.meanW*decay[0])
		set(LoadMissHour, latest.meanW*decay[1])
		set(LoadMissHours, hours.meanW*decay[2])
		set(LoadMissDay, day.share(0.1*r.ScaleW)*(c.mean+dayType)*decay[3])
		set(LoadMean, c.mean)
		set(LoadDeviation, c.deviation*math.Sqrt(1-p.explained))
	}
}

// writeSolar moves from the mean towards the solar forecast, as far as its record warrants.
// The features of the latest days keep the rest of the weight.
func (r *NetLoadReader) writeSolar(features []float32) {
	p := &r.solar
	f := &r.forecast
	gain := 1 / r.ScaleW
	usual := func(at int) float64 {
		mean := p.cell(at).mean
		if math.IsNaN(f.at(at)) {
			return mean
		}
		return mean + f.weight*(f.corrected(at)-mean)
	}
	latest := p.miss(usual, 0.5).share(0.02 * r.ScaleW)
	day := p.miss(usual, 4).share(0.02 * r.ScaleW)
	for t := range r.MeanW {
		row := features[t*NetLoadInputs:][:NetLoadInputs]
		c := p.cell(t)
		decay := &r.decay[t]
		set := func(feature int, watts float64) { row[feature] = float32(gain * watts) }
		expected := usual(t)
		rest := 1.0
		deviation := c.deviation
		if !math.IsNaN(f.at(t)) {
			rest = 1 - f.weight
			deviation = math.Sqrt(f.unexplained) * max(c.deviation, guessedShare*(expected-c.mean))
			set(SolarForecasted, f.weight*(f.at(t)-c.mean))
			set(SolarForecastBias, f.weight*(f.corrected(t)-f.at(t)))
		}
		set(SolarYesterday, rest*(c.yesterday-c.mean))
		set(SolarLatestDays, rest*(c.latestDays-c.mean))
		set(SolarBestDay, rest*(c.highest-c.mean))
		set(SolarMean, rest*c.mean)
		set(SolarDeviation, deviation)
		set(SolarClearnessHour, latest*expected*decay[1])
		set(SolarClearnessHours, latest*expected*decay[2])
		set(SolarClearnessDay, day*expected*decay[3])
	}
}
