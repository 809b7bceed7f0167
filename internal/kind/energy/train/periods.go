package train

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// fewestDays is a fortnight to learn from, after the first day, which is only history.
	fewestDays = 15
	// mostPeriods bounds the time that training takes: ten years of days.
	mostPeriods = 3660
	// mostMissingHours is how many of a period's hours may be filled in.
	mostMissingHours = 2
	// spikeScales is how far from the day before a price may lie before training caps it.
	spikeScales = 30
)

// period is one past decision. Its prices are hourly and for each MWh.
type period struct {
	battery.Period
	// centre and scale are the recipe's.
	centre, scale float64
	prices        []float64
}

// periods is the training data.
type periods struct {
	market
	history *series.History
	scalers features.Market
	// hourly is the forecast's recipe, which sorts the series of scalers into a blend and peers.
	hourly   features.HourPrices
	all      []period
	from, to time.Time
	folds    []learn.Fold
}

// collectPeriods returns each past period that has its prices, and enough history before it.
func (m market) collectPeriods(history *series.History, warn warner) (*periods, error) {
	p := &periods{market: m, history: history, scalers: m.fitScalers(history)}
	prices := history.Series(battery.PriceSeries)
	p.from, p.to = span(prices, m.Zone())
	probe := m.hourlyRecipe(p.scalers)
	blend := blendFit{series: len(probe.Context)}
	reader := probe.NewReader().(*features.HourPricesReader)
	rows := make([]float32, probe.Hours*probe.Shape().Inputs)
	edges := make([]int64, probe.Hours+1)
	var spikes []series.Point
	var lack error
	for _, start := range p.starts() {
		next := period{Period: m.Schedule.Period(start), prices: make([]float64, probe.Hours)}
		series.GridEdges(edges, next.Start, 0, time.Hour)
		if edges[probe.Hours] > p.to.Unix() || series.Resample(next.prices, prices.Between(edges[0], edges[probe.Hours]), edges) > mostMissingHours {
			continue
		}
		if _, err := reader.Read(rows, p.input(next)); err != nil {
			lack = err
			continue
		}
		series.FillGaps(next.prices)
		blend.add(&reader.MarketReader, next.prices)
		for t, price := range next.prices {
			capped := min(max(price, reader.Centre-spikeScales*reader.Scale), reader.Centre+spikeScales*reader.Scale)
			next.prices[t] = capped * m.unit.PerMWh
			if capped != price {
				spikes = append(spikes, series.Point{Start: edges[t], Value: price})
			}
		}
		next.centre = reader.Centre * m.unit.PerMWh
		next.scale = reader.Scale * m.unit.PerMWh
		p.all = append(p.all, next)
	}
	if !m.RealTime() { // where spikes are what the battery earns on
		p.reportSpikes(spikes, warn)
	}
	days := p.days()
	if days < fewestDays-1 {
		return nil, p.tooLittle(days, lack)
	}
	p.folds = rollingFolds(p.all, m.Train.ValidationPercent)
	weights, err := blend.weights()
	p.hourly = probe
	p.hourly.Weights = weights
	p.hourly.SlotsPerHour = 60 / m.Schedule.StepMinutes
	return p, err
}

func (p *periods) input(of period) recipe.Input {
	return recipe.Input{History: p.history.AsOf(of.AsOf), Start: of.Start}
}

// starts returns the latest moments at which plans were made. For a rolling rule they are a few hours
// apart, by a number that shares no factor with 24, so that they cover every hour of the day.
func (p *periods) starts() (starts []time.Time) {
	stride := 5
	for stride*mostPeriods/2 < int(p.to.Sub(p.from).Hours()) && stride < 23 || stride%2 == 0 || stride%3 == 0 {
		stride++
	}
	for at := nextMidnight(p.from); at.Before(p.to); {
		starts = append(starts, at)
		if p.Schedule.Rolling {
			at = at.Add(time.Duration(stride) * time.Hour)
		} else {
			at = series.Midnight(at, 1)
		}
	}
	return starts[max(0, len(starts)-mostPeriods):]
}

func (p *periods) days() int {
	return len(slices.CompactFunc(slices.Clone(p.all), func(a, b period) bool { return day(a.Start) == day(b.Start) }))
}

func (p *periods) tooLittle(days int, lack error) error {
	where := ""
	if !p.TestFrom().IsZero() {
		where = " before data.test_from, " + day(p.TestFrom())
	}
	if lack != nil && p.to.Sub(p.from) > (fewestDays+2)*24*time.Hour {
		where += fmt.Sprintf(" (other days were left out, as their history %v)", lack)
	}
	return train.TooLittleData("too little history: training needs %d whole days of prices, and there are %d to learn from%s", fewestDays, days, where)
}

func (p *periods) reportSpikes(spikes []series.Point, warn warner) {
	spikes = slices.CompactFunc(spikes, func(a, b series.Point) bool { return a.Start == b.Start })
	if len(spikes) == 0 {
		return
	}
	worst := slices.MaxFunc(spikes, func(a, b series.Point) int { return int(math.Copysign(1, math.Abs(a.Value)-math.Abs(b.Value))) })
	warn("price has a spike in %s of the training data, the largest %.6g at %s: training caps spikes, so that they cannot steer the rule",
		phrase.Count(len(spikes), "hour", "hours"), worst.Value, moment(worst.Start, p.Zone()))
}

// fitScalers measures each context series, leaving out its rarest values.
func (m market) fitScalers(history *series.History) features.Market {
	scalers := features.Market{Hours: m.Schedule.GridHours(), Price: battery.PriceSeries, LeastScale: 1 / m.unit.PerMWh}
	for _, source := range m.Sources() {
		if source.Name == battery.PriceSeries {
			continue
		}
		var values []float64
		for _, p := range history.Series(source.Name).Points() {
			values = append(values, p.Value)
		}
		slices.Sort(values)
		scaled := features.Scaled{Name: source.Name, Spread: 1}
		rare := len(values) / 200
		if len(values) > 0 {
			scaled.Centre, scaled.Spread = stat.PopMeanStdDev(values[rare:len(values)-rare], nil)
		}
		if !(scaled.Spread > 1e-9*math.Abs(scaled.Centre)) {
			scaled.Spread = max(1, math.Abs(scaled.Centre))
		}
		scalers.Context = append(scalers.Context, scaled)
	}
	return scalers
}
