package features

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// contextDays is how far back a context series is read: a week behind a plan that is made a day early.
const contextDays = 8

// MarketReader turns the history around a period into profiles, and levels that hold for the whole period.
type MarketReader struct {
	// Centre and Scale are those of the last Read: the latest day's mean price,
	// and the past week's mean daily standard deviation. They follow the market as it drifts.
	Centre, Scale float64

	market   *Market
	edges    []int64
	price    hours
	contexts []hours
	// latest is the index in the grid of the last known price for each hour of the period.
	latest []int
	raw    []float64
	// profiles holds the price's, in units of Scale, and then those of each context series.
	profiles      []float32
	contextLevels []float32
	// shown and levels are what the predictor sees: the context series themselves, or their blend.
	shown, levels []float32
	lacks         []string
	// dayCache is the price's.
	dayCache
}

func (m *Market) newReader() MarketReader {
	r := MarketReader{
		market:        m,
		edges:         make([]int64, origin+m.Hours+1),
		contexts:      make([]hours, len(m.Context)),
		latest:        make([]int, m.Hours),
		raw:           make([]float64, m.Hours),
		profiles:      make([]float32, (priceProfiles+contextProfiles*len(m.Context))*m.Hours),
		contextLevels: make([]float32, contextLevels*len(m.Context)),
		levels:        make([]float32, 0, m.levelCount()),
	}
	for i, scaled := range m.Context {
		r.contexts[i].window.Convert = scaled.standardise
	}
	r.shown = r.profiles[priceProfiles*m.Hours:]
	if m.isBlended() {
		r.shown = make([]float32, contextProfiles*m.Hours)
	}
	return r
}

func (r *MarketReader) profile(index int) []float32 {
	return r.profiles[index*len(r.raw):][:len(r.raw)]
}

// contextRow returns the place among the profiles of one of a context series.
func contextRow(context, index int) int { return priceProfiles + context*contextProfiles + index }

func (r *MarketReader) contextProfile(context, index int) []float32 {
	return r.profile(contextRow(context, index))
}

func (r *MarketReader) shownProfile(context, index int) []float32 {
	return r.shown[(context*contextProfiles+index)*len(r.raw):][:len(r.raw)]
}

// Departure returns how an hour of the last Read differs from the same hour of the week before, both around their
// day's mean. It writes that of each context series, in its standard deviations, and returns that of prices, in Scales.
func (r *MarketReader) Departure(contexts []float32, prices []float64, hour int) float64 {
	for i := range contexts {
		contexts[i] = r.contextProfile(i, ownContext)[hour] - r.contextProfile(i, weekContext)[hour]
	}
	return (prices[hour]-mean(prices))/r.Scale - float64(r.profile(weekPrices)[hour])
}

func (r *MarketReader) read(input recipe.Input) error {
	r.levels = r.levels[:0]
	r.lacks = r.lacks[:0]
	series.GridEdges(r.edges, input.Start, -pastDays, time.Hour)
	var absent []string
	if !r.readSeries(&r.price, input.History, r.market.Price, pastDays) || r.price.missingLatest > hoursPerDay/2 {
		absent = append(absent, r.market.Price)
	}
	for i, scaled := range r.market.Context {
		if !r.readSeries(&r.contexts[i], input.History, scaled.Name, contextDays) {
			absent = append(absent, scaled.Name)
		}
	}
	if absent != nil {
		return &recipe.MissingError{Series: absent}
	}
	r.measurePrice()
	r.writePriceProfiles()
	for i := range r.contexts {
		r.writeContextProfiles(i)
	}
	r.showContext()
	sine, cosine := math.Sincos(2 * math.Pi * float64(input.Start.YearDay()) / 365.25)
	r.addLevels(sine, cosine)
	return nil
}

// readSeries notes a series that has gaps, and reports whether it has any value.
func (r *MarketReader) readSeries(h *hours, view series.View, name string, days int) bool {
	found := h.read(view, name, r.edges, days)
	if h.hasGaps() {
		r.lacks = append(r.lacks, name)
	}
	return found
}

func (r *MarketReader) addLevels(levels ...float64) {
	for _, level := range levels {
		r.levels = append(r.levels, float32(level))
	}
}

func (r *MarketReader) measurePrice() {
	r.measureDays()
	if r.capSpikes() {
		r.measureDays()
	}
	r.Centre = r.means[0]
	r.Scale = mean(r.deviations[:7]) + r.market.LeastScale
	for t := range r.latest {
		r.latest[t] = r.price.latest(t)
	}
}

// latestDays returns a series' values on so many days, up to the latest known day of prices.
func (r *MarketReader) latestDays(values []float64, days int) []float64 {
	end := r.price.dayEnd()
	return values[end-days*hoursPerDay : end]
}

func (r *MarketReader) measureDays() {
	r.measure(r.latestDays(r.price.values, len(r.means)))
}

// capSpikes caps prices that would otherwise set the scale for a week, and reports whether it had to.
func (r *MarketReader) capSpikes() bool {
	const rare, reach = 6, 20
	widest := floats.Max(r.deviations[:])
	deviations := [7]float64(r.deviations[:7])
	if widest < rare*floats.Min(deviations[:]) {
		return false // most weeks need no sorting
	}
	slices.Sort(deviations[:])
	usual := deviations[3] + r.market.LeastScale
	if widest < rare*usual {
		return false
	}
	means := [7]float64(r.means[:7])
	slices.Sort(means[:])
	for i, price := range r.price.values {
		r.price.values[i] = min(max(price, means[3]-reach*usual), means[3]+reach*usual)
	}
	return true
}

func (r *MarketReader) writePriceProfiles() {
	prices := r.price.values
	gain := 1 / r.Scale
	centred(r.profile(latestPrices), r.daysBack(prices, 0), gain)
	centred(r.profile(earlierPrices), r.daysBack(prices, 1), gain)
	centred(r.profile(weekPrices), r.weekMean(prices), gain)
	weekAgo := centred(r.profile(weekAgoPrices), prices[origin-hoursPerWeek:], gain)
	for t := range r.raw {
		r.raw[t] = prices[origin+t-hoursPerWeek] + prices[origin+t-2*hoursPerWeek]
	}
	centred(r.profile(sameWeekdayPrices), r.raw, gain/2)
	r.writeFortnightShape()

	lastHour := prices[r.price.dayEnd()-1]
	for _, price := range [...]float64{r.means[1], weekAgo, mean(r.means[:7]), 2 * r.Centre, lastHour} {
		r.addLevels((price - r.Centre) * gain)
	}
	kernel.Asinh(r.levels)
	least := r.market.LeastScale
	r.addLevels(math.Log((r.deviations[0]+least)*gain), math.Log((mean(r.deviations[7:])+least)*gain))
}

// writeFortnightShape writes the mean of 14 days, each around its own mean and in its own standard deviations.
func (r *MarketReader) writeFortnightShape() {
	const days, last = len(r.means), (len(r.means) - 1) * hoursPerDay
	var weights [days]float64
	offset := 0.0
	for back, centre := range r.means {
		weights[back] = 1 / ((r.deviations[back] + r.market.LeastScale) * float64(days))
		offset += weights[back] * centre
	}
	shape := r.profile(fortnightShape)
	for t, latest := range r.latest {
		past := (*[last + 1]float64)(r.price.values[latest-last:])
		week := func(first int) float64 {
			w := (*[7]float64)(weights[first:])
			p := (*[6*hoursPerDay + 1]float64)(past[last-(first+6)*hoursPerDay:])
			return w[0]*p[144] + w[1]*p[120] + w[2]*p[96] + w[3]*p[72] + w[4]*p[48] + w[5]*p[24] + w[6]*p[0]
		}
		shape[t] = float32(week(0) + week(7) - offset)
	}
}

// daysBack returns, for each hour, the value so many days behind the latest known price.
func (r *MarketReader) daysBack(values []float64, back int) []float64 {
	raw := r.raw[:len(r.latest)]
	for t, latest := range r.latest {
		raw[t] = values[latest-back*hoursPerDay]
	}
	return raw
}

// weekMean returns, for each hour, the mean over the 7 days up to the latest known price.
func (r *MarketReader) weekMean(values []float64) []float64 {
	const last = 6 * hoursPerDay
	raw := r.raw[:len(r.latest)]
	for t, latest := range r.latest {
		p := (*[last + 1]float64)(values[latest-last:])
		raw[t] = (p[0] + p[24] + p[48] + p[72] + p[96] + p[120] + p[144]) * (1. / 7)
	}
	return raw
}

func (r *MarketReader) writeContextProfiles(i int) {
	values := r.contexts[i].values
	own := centred(r.contextProfile(i, ownContext), values[origin:], 1)
	latest := centred(r.contextProfile(i, latestContext), r.daysBack(values, 0), 1)
	week := centred(r.contextProfile(i, weekContext), r.weekMean(values), 1)
	centred(r.contextProfile(i, weekAgoContext), values[origin-hoursPerWeek:], 1)
	levels := r.contextLevels[i*contextLevels:]
	levels[ownLevel] = float32(own)
	levels[dayChange] = float32(own - latest)
	levels[weekChange] = float32(own - week)
}

func (r *MarketReader) showContext() {
	if !r.market.isBlended() {
		r.levels = append(r.levels, r.contextLevels...)
		return
	}
	count := len(r.contexts)
	weights := kernel.Dense(r.market.Weights, 1, count)
	profiles := kernel.Dense(r.profiles[priceProfiles*len(r.raw):], count, len(r.shown))
	kernel.Product(kernel.Dense(r.shown, 1, len(r.shown)), kernel.Matrix{}, weights, profiles)
	var levels [contextLevels]float32
	for at, level := range r.contextLevels {
		levels[at%contextLevels] += r.market.Weights[at/contextLevels] * level
	}
	r.levels = append(r.levels, levels[:]...)
}

// centred fills a profile with the first values around their mean, times gain. It returns that mean.
func centred(profile []float32, values []float64, gain float64) float64 {
	values = values[:len(profile)]
	centre := mean(values)
	for t, value := range values {
		profile[t] = float32((value - centre) * gain)
	}
	return centre
}
