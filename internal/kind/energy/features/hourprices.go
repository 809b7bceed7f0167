package features

import (
	"errors"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// HourPrices forecasts prices with one small network that every hour shares, so
// each day of history gives it 24 rows to learn from. A row's outputs are the
// hour's offset from the period's mean, and an estimate of that mean's level:
//
//	price = Centre + Scale·(sinh(mean of the levels) + sinh(offset))
type HourPrices struct {
	Market
	// SlotsPerHour splits each hour's price as the past week's prices were split.
	SlotsPerHour int `json:"slots_per_hour"`
	// Peers are the series that are known no sooner than the price, such as a neighbouring zone's price.
	Peers []Scaled `json:"peers,omitempty"`
}

// Name is the recipe's entry in the model file.
func (*HourPrices) Name() string { return "hour-prices" }

// Validate checks a recipe that came from a file.
func (h *HourPrices) Validate() error {
	if h.SlotsPerHour < 1 || 60%h.SlotsPerHour != 0 {
		return errors.New("its slots do not divide an hour")
	}
	if !validContext(h.Peers) {
		return errors.New("its peers' scalers are out of range")
	}
	return h.Market.Validate()
}

// Shape returns a row for each hour.
func (h *HourPrices) Shape() recipe.Shape {
	inputs := h.levelCount() + h.extraLevels() + calendarInputs + h.profileCount()
	return recipe.Shape{Rows: h.Hours, Inputs: inputs, Outputs: 2, Predicted: h.Hours * h.SlotsPerHour}
}

// A row has the levels, which are alike in all rows, then the weekday and the hour, and then its value of each profile.
const calendarInputs = 7 + hoursPerDay

// extraLevels counts the levels beyond the Market's.
func (h *HourPrices) extraLevels() int {
	count := peerLevels * len(h.Peers)
	if h.isBlended() {
		count += 1 + 2*len(h.Context)
	}
	return count
}

func (h *HourPrices) profileCount() int {
	const leadProfiles = 2
	count := priceProfiles + 2*slopeProfiles + h.shownContexts()*(contextProfiles+slopeProfiles)
	count += h.responseProfiles() + leadProfiles + peerProfiles*len(h.Peers)
	if h.isBlended() {
		count += len(h.Context)
	}
	return count
}

// LatestPriceInput returns the index in a row of the hour's price on the latest known day.
func (h *HourPrices) LatestPriceInput() int {
	return h.levelCount() + h.extraLevels() + calendarInputs + latestPrices
}

// NewReader returns a *HourPricesReader.
func (h *HourPrices) NewReader() recipe.Reader {
	return &HourPricesReader{
		MarketReader: h.newReader(),
		recipe:       h,
		response:     newResponse(&h.Market),
		peers:        make([]hours, len(h.Peers)),
		shared:       make([]float32, 0, h.Shape().Inputs),
		columns:      make([]float32, 0, h.profileCount()*h.Hours),
		splits:       newSplits(h.SlotsPerHour),
		table:        network.Table{Indicators: hoursPerDay},
	}
}

// HourPricesReader is the Reader of HourPrices.
type HourPricesReader struct {
	MarketReader
	recipe   *HourPrices
	response response
	peers    []hours
	splits   splits
	// shared is how each row begins, and columns has the rest of the rows, one profile after another.
	shared, columns []float32
	// days has shared and the weekday, for each day that the period touches.
	days  [3][]float32
	table network.Table
}

// Read writes a row for each hour.
func (r *HourPricesReader) Read(features []float32, input recipe.Input) ([]string, error) {
	table, missing, err := r.ReadTable(input)
	if err != nil {
		return nil, err
	}
	table.Write(features)
	return missing, nil
}

// ReadTable implements recipe.TableReader.
func (r *HourPricesReader) ReadTable(input recipe.Input) (*network.Table, []string, error) {
	if err := r.read(input); err != nil {
		return nil, nil, err
	}
	r.shared = append(r.shared[:0], r.levels...)
	r.columns = r.columns[:0]
	r.addProfiles()
	r.addLead(input.History)
	if r.recipe.isBlended() {
		r.addEachContext()
	}
	if err := r.addPeers(input.History); err != nil {
		return nil, nil, err
	}
	r.fillTable(input.Start)
	r.splits.read(input.History, &r.MarketReader)
	return &r.table, r.lacks, nil
}

// add makes room for some more profiles, and returns it.
func (r *HourPricesReader) add(profiles int) []float32 {
	before := len(r.columns)
	r.columns = r.columns[:before+profiles*r.recipe.Hours]
	return r.columns[before:]
}

func (r *HourPricesReader) addProfiles() {
	hours := r.recipe.Hours
	prices := r.add(priceProfiles)
	copy(prices, r.profiles)
	kernel.Asinh(prices)
	copy(prices[fortnightShape*hours:], r.profile(fortnightShape))
	r.columns = append(r.columns, r.shown...)
	r.response.read(r.add(r.recipe.responseProfiles()), &r.MarketReader)
	writeSlopes(r.add(slopeProfiles), prices[latestPrices*hours:][:hours])
	writeSlopes(r.add(slopeProfiles), prices[weekPrices*hours:][:hours])
	for i := range r.recipe.shownContexts() {
		writeSlopes(r.add(slopeProfiles), r.shownProfile(i, ownContext))
	}
}

// addLead adds how much the newest price still says of each hour, and how many days old its latest price is.
func (r *HourPricesReader) addLead(view series.View) {
	surprise := r.surprise(view)
	surprises := r.add(1)
	ages := r.add(1)
	for t, latest := range r.latest {
		fading := float32(3 + max(0, t-r.price.due))
		surprises[t] = 9 * surprise / (fading * fading)
		ages[t] = float32((origin + t - latest) / hoursPerDay)
	}
}

// addEachContext adds the little that the predictor sees of the series behind a blend.
func (r *HourPricesReader) addEachContext() {
	r.shared = append(r.shared, float32(r.response.blendSlope/r.Scale))
	kernel.Asinh(r.shared[len(r.shared)-1:])
	for i := range r.recipe.Context {
		levels := r.contextLevels[i*contextLevels:]
		r.shared = append(r.shared, levels[ownLevel], levels[weekChange])
		r.columns = append(r.columns, r.contextProfile(i, ownContext)...)
	}
}

// fillTable makes a run of each day's hours.
func (r *HourPricesReader) fillTable(start time.Time) {
	hours := r.recipe.Hours
	r.table.Own = kernel.Dense(r.columns, len(r.columns)/hours, hours)
	r.table.Runs = r.table.Runs[:0]
	weekday := int(start.Weekday())
	hour := start.Hour()
	for day := 0; hours > 0; day++ {
		var weekdays [7]float32
		weekdays[(weekday+day)%7] = 1
		r.days[day] = append(r.days[day][:0], r.shared...)
		r.days[day] = append(r.days[day], weekdays[:]...)
		rows := min(hours, hoursPerDay-hour)
		r.table.Runs = append(r.table.Runs, network.Run{Shared: r.days[day], Rows: rows, FirstIndicator: hour})
		hours -= rows
		hour = 0
	}
}

const slopeProfiles = 4

// writeSlopes writes four profiles: how the hour before, the one after, and the three beyond each differ from an hour.
func writeSlopes(slopes, profile []float32) {
	const reach = 4
	hours := len(profile)
	var padded [2*hoursPerDay + 2*reach]float32
	copy(padded[reach:], profile)
	for i := range reach {
		padded[i] = profile[0]
		padded[reach+hours+i] = profile[hours-1]
	}
	before := slopes[:hours]
	after := slopes[hours:][:hours]
	earlier := slopes[2*hours:][:hours]
	later := slopes[3*hours:][:hours]
	for t, own := range profile {
		p := (*[2*reach + 1]float32)(padded[t:])
		before[t] = p[3] - own
		after[t] = p[5] - own
		earlier[t] = (p[2]+p[1]+p[0])*(1./3) - own
		later[t] = (p[6]+p[7]+p[8])*(1./3) - own
	}
}

// surprise is how far the newest price lies from what the past week suggests for its hour. It lasts a few hours.
func (r *HourPricesReader) surprise(view series.View) float32 {
	last := origin + min(r.price.due, hoursPerDay) - 1
	newest := r.price.values[last]
	usual := r.Centre - mean(r.means[:7])
	later := view.Points(r.recipe.Price, r.edges[last+1], r.edges[last+1]+3600)
	if len(later) > 0 {
		newest = later[len(later)-1].Value
		last = last + 1 - hoursPerDay
	}
	for back := range 7 {
		usual += r.price.values[last-back*hoursPerDay] / 7
	}
	return float32(math.Asinh((newest - usual) / r.Scale))
}

// Restore writes a price for each slot.
func (r *HourPricesReader) Restore(prediction []float64, outputs []float32) {
	HourlyPrices(r.raw, outputs, r.Centre, r.Scale)
	r.splits.spread(prediction, r.raw)
}

// HourlyPrices writes the prices that the outputs of HourPrices stand for.
func HourlyPrices[T float32 | float64](prices []float64, outputs []T, centre, scale float64) {
	total := 0.0
	for t := range prices {
		total += float64(outputs[2*t+1])
	}
	level := sinh(total / float64(len(prices)))
	for t := range prices {
		prices[t] = centre + scale*(level+sinh(float64(outputs[2*t])))
	}
}

// sinh is math.Sinh to within 2e-12 of the result. Its series is several times as fast for the usual outputs.
func sinh(x float64) float64 {
	s := x * x
	if !(s < 4) {
		return math.Sinh(x)
	}
	s2 := s * s
	low := (1 + s*(1./6)) + s2*(1./120+s*(1./5040))
	high := (1./362880 + s*(1./39916800)) + s2*((1./6227020800+s*(1./1307674368000))+s2*(1./355687428096000))
	return x * (low + s2*s2*high)
}
