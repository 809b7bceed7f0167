package features

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/value"
	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// StoredValue predicts the marginal value of stored energy on a real-time price. A Markov chain of the
// price's distance from its base gives a curve. The network's outputs correct that curve, and the
// price that is expected for a slot whose own is not known yet, both in units of the day's scale.
type StoredValue struct {
	Price string `json:"price"`
	// DayAhead names the series that is the base. Without it the base is the median of so many days.
	DayAhead   string `json:"day_ahead,omitempty"`
	MedianDays int    `json:"median_days"`
	// PerMWh turns both prices into ones for each MWh.
	PerMWh       float64 `json:"per_mwh"`
	SlotsPerHour int     `json:"slots_per_hour"`
	// Blind says that the battery acts before it knows a slot's price.
	Blind   bool         `json:"blind,omitempty"`
	Store   value.Store  `json:"store"`
	Chain   value.Markov `json:"chain"`
	Context []Scaled     `json:"context,omitempty"`
}

// The prediction of StoredValue is a value.Thresholds, the slot's price, and the base of each hour from the slot's own on.
const (
	SlotPriceAt     = value.ThresholdCount
	HourlyPricesAt  = SlotPriceAt + 1
	ValuePrediction = HourlyPricesAt + hoursPerDay
)

// SupposedPrice is a key of an input's Context. Its *float64 is a price for each MWh, which is taken as the slot's own.
const SupposedPrice = "supposed_price"

// ValueOutputs counts the network's outputs: one for each level, and one for the price.
const ValueOutputs = value.Levels + 1

// Name is the recipe's entry in the model file.
func (*StoredValue) Name() string { return "stored-value" }

// Validate checks a recipe that came from a file.
func (s *StoredValue) Validate() error {
	const mostSlotsPerHour = 12
	if s.SlotsPerHour < 1 || s.SlotsPerHour > mostSlotsPerHour || 60%s.SlotsPerHour != 0 {
		return errors.New("its slots do not divide an hour")
	}
	if s.MedianDays < 1 || s.MedianDays > baseDays || !(s.PerMWh > 0) || !validContext(s.Context) {
		return errors.New("its days or scalers are out of range")
	}
	return cmp.Or(s.Store.Validate(), s.Chain.Validate())
}

// Lookback returns the week before today, today, and a day for the clocks.
func (*StoredValue) Lookback() time.Duration { return (baseDays + 2) * hoursPerDay * time.Hour }

var (
	// memoryHours are the time constants of the moving averages of the price's distance from the base.
	memoryHours = [...]float64{0.25, 0.75, 2, 6, 24}
	// hoursAhead bound the stretches of the coming day that the features describe.
	hoursAhead = [...]int{0, 1, 2, 3, 5, 8, 12, 18}
)

const (
	latestSlots   = 3
	curveSamples  = 6
	dayHarmonics  = 3
	contextInputs = 3
	// priceInputs are the first of a row, and go through asinh together.
	priceInputs = 2 + len(hoursAhead) - 1 + curveSamples
)

// Shape returns one row.
func (s *StoredValue) Shape() recipe.Shape {
	recent := latestSlots + 2*len(memoryHours)
	clock := 2*dayHarmonics + 3
	inputs := priceInputs + recent + clock + contextInputs*len(s.Context)
	return recipe.Shape{Rows: 1, Inputs: inputs, Outputs: ValueOutputs, Predicted: ValuePrediction}
}

// NewReader returns a *StoredValueReader.
func (s *StoredValue) NewReader() recipe.Reader {
	slots := hoursPerDay * s.SlotsPerHour
	r := &StoredValueReader{
		recipe:   s,
		step:     time.Hour / time.Duration(s.SlotsPerHour),
		base:     newBasePrices(s),
		table:    value.NewTable(&s.Store, &s.Chain, s.SlotsPerHour, s.Blind),
		contexts: make([]hours, len(s.Context)),
		edges:    make([]int64, slots+1),
		prices:   make([]float64, slots),
		misses:   make([]float32, 2*slots),
		memories: make([]float32, slots*len(memoryHours)),
	}
	for i, hours := range memoryHours {
		kept := math.Exp(-r.step.Hours() / hours)
		for back := range slots {
			r.memories[(slots-1-back)*len(memoryHours)+i] = float32((1 - kept) * math.Pow(kept, float64(back)))
		}
	}
	return r
}

// StoredValueReader is the Reader of StoredValue. An input's Start is the slot to decide, which may lie a little ahead.
type StoredValueReader struct {
	// Curve and Price are the chain's values after the slot of the last Read, and the price that is known or expected for it.
	Curve value.Curve
	Price float32
	// Base and Scale are that slot's. All four are for each MWh.
	Base, Scale float32

	recipe   *StoredValue
	step     time.Duration
	base     basePrices
	table    *value.Table
	contexts []hours
	// hour is the slot's, counted from today's midnight.
	hour int

	// edges and prices are those of the day of slots up to the latest that is known.
	edges  []int64
	prices []float64
	// misses holds those slots' distances from the base through asinh, and then their sizes.
	misses []float32
	// memories has each of those slots' weights in the moving averages.
	memories []float32
	lacks    []string
}

// stalePrice is the age beyond which the latest price says too little of the present one to trade on.
const stalePrice = 2 * time.Hour

// Read writes the slot's row.
func (r *StoredValueReader) Read(features []float32, input recipe.Input) ([]string, error) {
	view := input.History
	now := view.Moment()
	found, changed := r.base.read(view)
	if changed {
		r.table.Fill(r.base.hourly[hoursPerWeek:], r.base.scale)
	}
	known := view.Points(r.recipe.Price, now.Add(-stalePrice).Unix(), series.SlotStart(now, r.step).Add(r.step).Unix())
	if !found || len(known) == 0 {
		return nil, &recipe.MissingError{Series: []string{r.recipe.Price}}
	}
	latest := series.SlotStart(time.Unix(min(known[len(known)-1].End-1, now.Unix()), 0).In(now.Location()), r.step)
	r.noteGaps(now.Sub(latest))

	supposed, supposes := input.Context[SupposedPrice].(*float64)
	supposes = supposes && !r.recipe.Blind
	if supposes {
		latest = input.Start
	}
	r.readPrices(view, latest)
	if supposes {
		r.suppose(*supposed)
	}
	distance := r.measureMisses(latest)

	slot := r.slotOf(input.Start)
	steps := int(input.Start.Sub(latest) / r.step)
	if r.recipe.Blind {
		steps--
	}
	var acted float32
	r.Curve, acted = r.table.Expect(slot, distance, steps)
	if latest.Equal(input.Start) {
		acted = distance
	}
	r.hour = slot / r.recipe.SlotsPerHour
	r.Base = float32(r.base.at(r.hour))
	r.Scale = float32(r.base.scale)
	r.Price = r.Base + r.Scale*acted

	row := r.appendPrices(features[:0])
	row = r.appendRecent(row)
	row = r.appendClock(row, input.Start)
	r.appendContext(row, view)
	return r.lacks, nil
}

// slotOf numbers a slot by the wall clock, from today's midnight.
func (r *StoredValueReader) slotOf(start time.Time) int {
	slot := int(series.SinceMidnight(start) / r.step)
	switch {
	case start.Before(r.base.midnight):
		return slot - len(r.prices)
	case start.Unix() >= r.base.edges[origin+hoursPerDay]:
		return slot + len(r.prices)
	}
	return slot
}

func (r *StoredValueReader) noteGaps(age time.Duration) {
	r.lacks = r.lacks[:0]
	// The latest price may be that of the slot before, and may come one slot late.
	const lateSlots = 3
	if age >= lateSlots*r.step || r.base.price.missingWeek > hoursPerWeek/4 {
		r.lacks = append(r.lacks, r.recipe.Price)
	}
	if r.recipe.DayAhead != "" && (!r.base.hasDayAhead || r.base.dayAhead.hasGaps()) {
		r.lacks = append(r.lacks, r.recipe.DayAhead)
	}
}

// readPrices reads the day of slots that ends with latest.
func (r *StoredValueReader) readPrices(view series.View, latest time.Time) {
	slots := len(r.prices)
	seconds := int64(r.step / time.Second)
	first := latest.Unix() - int64(slots-1)*seconds
	for i := range r.edges {
		r.edges[i] = first + int64(i)*seconds
	}
	view.Read(r.prices, r.recipe.Price, r.edges)
}

// suppose sets the last slot's price, and draws a line to it from the latest that is known.
func (r *StoredValueReader) suppose(perMWh float64) {
	last := len(r.prices) - 1
	r.prices[last] = perMWh / r.recipe.PerMWh
	known := last - 1
	for known > 0 && math.IsNaN(r.prices[known]) {
		known--
	}
	series.FillGaps(r.prices[known:])
}

// measureMisses returns the last slot's distance from the base. A gap counts as the base.
func (r *StoredValueReader) measureMisses(latest time.Time) float32 {
	slots := len(r.prices)
	perHour := r.recipe.SlotsPerHour
	firstSlot := hoursPerWeek*perHour + r.slotOf(latest) - (slots - 1)
	hour := firstSlot / perHour
	left := perHour - firstSlot%perHour
	gain := 1 / r.base.scale
	misses := r.misses[:slots]
	for i, price := range r.prices {
		misses[i] = 0
		if !math.IsNaN(price) {
			misses[i] = float32((price*r.recipe.PerMWh - r.base.hourly[hour]) * gain)
		}
		left--
		if left == 0 {
			hour++
			left = perHour
		}
	}
	distance := misses[slots-1]
	kernel.Asinh(misses)
	for i, miss := range misses {
		r.misses[slots+i] = float32(math.Abs(float64(miss)))
	}
	return distance
}

// appendPrices appends the price, the base ahead and the chain's curve, all against today's mean base.
func (r *StoredValueReader) appendPrices(row []float32) []float32 {
	centre := float32(r.base.centre)
	row = append(row, r.Price-centre, r.Price-r.Curve[value.Levels/2])
	for i, from := range hoursAhead[:len(hoursAhead)-1] {
		total := 0.0
		for hour := from; hour < hoursAhead[i+1]; hour++ {
			total += r.base.at(r.hour + hour)
		}
		row = append(row, float32(total/float64(hoursAhead[i+1]-from))-centre)
	}
	for i := range curveSamples {
		row = append(row, r.Curve[i*(value.Levels-1)/(curveSamples-1)]-centre)
	}
	for i := range row {
		row[i] /= r.Scale
	}
	kernel.Asinh(row)
	return row
}

// appendRecent appends the latest misses, and moving averages of the misses and of their sizes.
func (r *StoredValueReader) appendRecent(row []float32) []float32 {
	slots := len(r.prices)
	row = append(row, r.misses[slots-latestSlots:slots]...)
	averages := row[len(row):][:2*len(memoryHours)]
	kernel.Product(kernel.Dense(averages, 2, len(memoryHours)), kernel.Matrix{},
		kernel.Dense(r.misses, 2, slots), kernel.Dense(r.memories, slots, len(memoryHours)))
	return row[:len(row)+len(averages)]
}

func (r *StoredValueReader) appendClock(row []float32, start time.Time) []float32 {
	hours := series.SinceMidnight(start).Hours()
	for _, turnsPerDay := range [dayHarmonics + 1]float64{1, 2, 3, hoursPerDay} {
		sine, cosine := math.Sincos(2 * math.Pi * turnsPerDay * hours / hoursPerDay)
		row = append(row, float32(sine), float32(cosine))
	}
	if start.Weekday() == time.Saturday || start.Weekday() == time.Sunday {
		return append(row, 1)
	}
	return append(row, 0)
}

// appendContext appends, for each series, its surprise against the past week, and its changes over the next hour and the next four.
// A series that is absent counts as usual, since the chain's curve is of use without it.
func (r *StoredValueReader) appendContext(row []float32, view series.View) {
	for i, scaled := range r.recipe.Context {
		context := &r.contexts[i]
		found := context.read(view, scaled.Name, r.base.edges, baseDays+1)
		if (!found || context.hasGaps()) && !slices.Contains(r.lacks, scaled.Name) {
			r.lacks = append(r.lacks, scaled.Name)
		}
		if !found {
			row = append(row, 0, 0, 0)
			continue
		}
		now := origin + min(r.hour, context.due-1)
		surprise := context.values[now]
		for back := 1; back <= baseDays; back++ {
			surprise -= context.values[now-back*hoursPerDay] / baseDays
		}
		ahead := context.values[origin+r.hour:]
		for _, change := range [contextInputs]float64{surprise, ahead[1] - ahead[0], mean(ahead[1:5]) - ahead[0]} {
			row = append(row, float32(min(max(change/scaled.Spread, -largestContext), largestContext)))
		}
	}
}

// Restore writes the thresholds and the prices.
func (r *StoredValueReader) Restore(prediction []float64, outputs []float32) {
	curve := r.Curve
	for i := range curve {
		curve[i] += r.Scale * outputs[i]
	}
	value.Thresholds(prediction).Set(curve, &r.recipe.Store)
	prediction[SlotPriceAt] = float64(r.Price)
	if r.recipe.Blind {
		prediction[SlotPriceAt] += float64(r.Scale * outputs[value.Levels])
	}
	for hour := range hoursPerDay {
		prediction[HourlyPricesAt+hour] = r.base.at(r.hour + hour)
	}
}
