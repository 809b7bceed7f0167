package features

import (
	"errors"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// Market is what the recipes for a battery on a market read: a price and its context, by the hour.
type Market struct {
	// Hours is the length of the grid that a prediction covers.
	Hours int    `json:"hours"`
	Price string `json:"price"`
	// LeastScale is 1 for each MWh in the price's unit. It keeps a flat week from dividing by 0.
	LeastScale float64  `json:"least_scale"`
	Context    []Scaled `json:"context,omitempty"`
}

// Scaled is a series with the mean and the standard deviation of its training values.
type Scaled struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Spread float64 `json:"spread"`
}

// Validate checks a recipe that came from a file.
func (m *Market) Validate() error {
	if m.Hours < hoursPerDay || m.Hours > 2*hoursPerDay || !(m.LeastScale > 0) || !validContext(m.Context) {
		return errors.New("its hours or scalers are out of range")
	}
	return nil
}

func validContext(context []Scaled) bool {
	const mostSeries = 256
	return len(context) <= mostSeries && !slices.ContainsFunc(context, func(s Scaled) bool { return !(s.Spread > 0) })
}

// Lookback returns how much history the recipe reads, with a day for the period itself and the clocks.
func (m *Market) Lookback() time.Duration { return (pastDays + 2) * hoursPerDay * time.Hour }

// The profiles of the price. Each has a value for every hour of the period, around its own mean.
const (
	latestPrices = iota
	weekPrices
	weekAgoPrices
	fortnightShape
	earlierPrices
	sameWeekdayPrices
	priceProfiles
)

// The profiles of each context series. All but the first are read at the hours of the price's profile of the same name.
const (
	ownContext = iota
	latestContext
	weekContext
	weekAgoContext
	contextProfiles
)

const (
	priceLevels, contextLevels, seasonLevels = 7, 3, 2
	// largestContext is in standard deviations. It keeps one absurd value from steering a plan.
	largestContext = 6
)

func (m *Market) levelCount() int { return priceLevels + contextLevels*len(m.Context) + seasonLevels }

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
	// runs holds the ends of the stretches in which latest counts up.
	runs     []int
	raw      []float64
	profiles []float32
	levels   []float32
	lacks    []string

	means, deviations [14]float64
}

func (m *Market) newReader() MarketReader {
	return MarketReader{
		market: m, edges: make([]int64, origin+m.Hours+1), latest: make([]int, m.Hours), raw: make([]float64, m.Hours),
		profiles: make([]float32, (priceProfiles+contextProfiles*len(m.Context))*m.Hours),
		contexts: make([]hours, len(m.Context)),
		levels:   make([]float32, 0, m.levelCount()),
	}
}

func (r *MarketReader) profile(index int) []float32 {
	return r.profiles[index*r.market.Hours:][:r.market.Hours]
}

func (r *MarketReader) contextProfile(context, index int) []float32 {
	return r.profile(priceProfiles + context*contextProfiles + index)
}

func (r *MarketReader) read(input recipe.Input) error {
	r.levels = r.levels[:0]
	r.lacks = r.lacks[:0]
	series.GridEdges(r.edges, input.Start, -pastDays, time.Hour)
	var absent []string
	found := r.price.read(input.History, r.market.Price, r.edges, pastDays)
	switch {
	case !found || r.price.missingLatest > hoursPerDay/2:
		absent = append(absent, r.market.Price)
	case r.price.hasGaps():
		r.lacks = append(r.lacks, r.market.Price)
	}
	if absent == nil {
		r.readPrice()
	}
	for i, scaled := range r.market.Context {
		if !r.contexts[i].read(input.History, scaled.Name, r.edges, 8) {
			absent = append(absent, scaled.Name)
		}
		if absent != nil {
			continue
		}
		if r.contexts[i].hasGaps() {
			r.lacks = append(r.lacks, scaled.Name)
		}
		r.readContext(i, scaled)
	}
	if absent != nil {
		return &recipe.MissingError{Series: absent}
	}
	sine, cosine := math.Sincos(2 * math.Pi * float64(input.Start.YearDay()) / 365.25)
	r.addLevels(sine, cosine)
	return nil
}

func (r *MarketReader) addLevels(levels ...float64) {
	for _, level := range levels {
		r.levels = append(r.levels, float32(level))
	}
}

func (r *MarketReader) readPrice() {
	r.measureDays()
	if r.capSpikes() {
		r.measureDays()
	}
	r.Centre = r.means[0]
	r.Scale = mean(r.deviations[:7]) + r.market.LeastScale
	r.runs = r.runs[:0]
	for t := range r.latest {
		r.latest[t] = r.price.latest(t)
		if t > 0 && r.latest[t] != r.latest[t-1]+1 {
			r.runs = append(r.runs, t)
		}
	}
	r.runs = append(r.runs, len(r.latest))
	prices := r.price.values
	r.shape(r.profile(latestPrices), r.lagged(prices, 0, 1))
	r.shape(r.profile(earlierPrices), r.lagged(prices, 1, 2))
	r.shape(r.profile(weekPrices), r.lagged(prices, 0, 7))
	weekAgo := r.shape(r.profile(weekAgoPrices), prices[origin-hoursPerWeek:][:len(r.raw)])
	for t := range r.raw {
		r.raw[t] = (prices[origin+t-hoursPerWeek] + prices[origin+t-2*hoursPerWeek]) / 2
	}
	r.shape(r.profile(sameWeekdayPrices), r.raw)

	clear(r.raw)
	offset := 0.0
	for back, centre := range r.means {
		weight := 1 / (r.deviations[back] + r.market.LeastScale) / float64(len(r.means))
		r.addLagged(prices, back, weight)
		offset += weight * centre
	}
	shape := r.profile(fortnightShape)
	for t, value := range r.raw {
		shape[t] = float32(value - offset)
	}
	for _, difference := range [...]float64{
		r.means[1] - r.Centre, weekAgo - r.Centre, mean(r.means[:7]) - r.Centre, r.Centre, r.price.day(0)[hoursPerDay-1] - r.Centre,
	} {
		r.addLevels(difference / r.Scale)
	}
	kernel.Asinh(r.levels)
	r.addLevels(math.Log((r.deviations[0]+r.market.LeastScale)/r.Scale), math.Log((mean(r.deviations[7:])+r.market.LeastScale)/r.Scale))
}

func (r *MarketReader) measureDays() {
	for back := range r.means {
		r.means[back], r.deviations[back] = meanAndDeviation(r.price.day(back))
	}
}

// capSpikes caps prices that would otherwise set the scale for a week, and reports whether it had to.
func (r *MarketReader) capSpikes() bool {
	const rare, reach = 6, 20
	deviations := [7]float64(r.deviations[:7])
	means := [7]float64(r.means[:7])
	slices.Sort(deviations[:])
	usual := deviations[3] + r.market.LeastScale
	if slices.Max(r.deviations[:]) < rare*usual {
		return false
	}
	slices.Sort(means[:])
	for i, price := range r.price.values {
		r.price.values[i] = min(max(price, means[3]-reach*usual), means[3]+reach*usual)
	}
	return true
}

// lagged returns, for each hour, the mean of values over the days from first up to last behind the latest known price.
func (r *MarketReader) lagged(values []float64, first, last int) []float64 {
	clear(r.raw)
	for back := first; back < last; back++ {
		r.addLagged(values, back, 1/float64(last-first))
	}
	return r.raw
}

// addLagged adds to r.raw a share of the values so many days behind the latest known price. Those lie in a few runs.
func (r *MarketReader) addLagged(values []float64, back int, share float64) {
	from := 0
	for _, to := range r.runs {
		floats.AddScaled(r.raw[from:to], share, values[r.latest[from]-back*hoursPerDay:][:to-from])
		from = to
	}
}

// shape fills a profile with prices around their mean, which it returns.
func (r *MarketReader) shape(profile []float32, prices []float64) float64 {
	centre := mean(prices)
	gain := 1 / r.Scale
	for t, price := range prices {
		profile[t] = float32((price - centre) * gain)
	}
	kernel.Asinh(profile)
	return centre
}

func (r *MarketReader) readContext(i int, scaled Scaled) {
	values := r.contexts[i].values
	centre := scaled.Centre
	gain := 1 / scaled.Spread
	read := values[origin-8*hoursPerDay:]
	for at, value := range read {
		value = (value - centre) * gain
		switch {
		case value > largestContext:
			read[at] = largestContext
		case value < -largestContext:
			read[at] = -largestContext
		default:
			read[at] = value
		}
	}
	own := centred(r.contextProfile(i, ownContext), values[origin:])
	latest := centred(r.contextProfile(i, latestContext), r.lagged(values, 0, 1))
	week := centred(r.contextProfile(i, weekContext), r.lagged(values, 0, 7))
	centred(r.contextProfile(i, weekAgoContext), values[origin-hoursPerWeek:][:len(r.raw)])
	r.addLevels(own, own-latest, own-week)
}

func centred(profile []float32, values []float64) float64 {
	centre := mean(values)
	for t, value := range values {
		profile[t] = float32(value - centre)
	}
	return centre
}
