package features

import (
	"errors"
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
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
}

// Name is the recipe's entry in the model file.
func (*HourPrices) Name() string { return "hour-prices" }

// Validate checks a recipe that came from a file.
func (h *HourPrices) Validate() error {
	if h.SlotsPerHour < 1 || 60%h.SlotsPerHour != 0 {
		return errors.New("its slots do not divide an hour")
	}
	return h.Market.Validate()
}

// Shape returns a row for each hour.
func (h *HourPrices) Shape() recipe.Shape {
	const lead, calendar = 2, 7 + hoursPerDay
	profiles := priceProfiles + responseProfiles + 2*neighbours + len(h.Context)*(contextProfiles+neighbours)
	return recipe.Shape{Rows: h.Hours, Inputs: h.levelCount() + calendar + profiles + lead, Outputs: 2, Predicted: h.Hours * h.SlotsPerHour}
}

// LatestPriceInput returns the index in a row of the hour's price on the latest known day.
func (h *HourPrices) LatestPriceInput() int { return h.levelCount() + 7 + hoursPerDay + latestPrices }

// NewReader returns a *HourPricesReader.
func (h *HourPrices) NewReader() recipe.Reader {
	return &HourPricesReader{
		MarketReader: h.newReader(), recipe: h, response: newResponse(&h.Market), splits: make([]float64, hoursPerDay*h.SlotsPerHour),
		slots: make([]float64, h.SlotsPerHour), slotEdges: make([]int64, h.SlotsPerHour+1),
	}
}

// HourPricesReader is the Reader of HourPrices.
type HourPricesReader struct {
	MarketReader
	recipe   *HourPrices
	response response
	// splits is how far each slot of a day lay from its hour's mean.
	splits, slots []float64
	slotEdges     []int64
}

// Read writes a row for each hour.
func (r *HourPricesReader) Read(features []float32, input recipe.Input) ([]string, error) {
	if err := r.read(input); err != nil {
		return nil, err
	}
	hours := r.recipe.Hours
	inputs := len(features) / hours
	weekday := int(input.Start.Weekday())
	firstHour := input.Start.Hour()
	surprise := r.surprise(input.History)
	r.response.read(&r.MarketReader)
	for t := range hours {
		row := features[t*inputs:][:inputs]
		calendar := row[copy(row, r.levels):][:7+hoursPerDay]
		clear(calendar)
		calendar[(weekday+(firstHour+t)/hoursPerDay)%7] = 1
		calendar[7+(firstHour+t)%hoursPerDay] = 1

		row = row[:len(r.levels)+len(calendar)]
		for at := t; at < len(r.profiles); at += hours {
			row = append(row, r.profiles[at])
		}
		_ = append(row, r.response.profiles[0][t], r.response.profiles[1][t])
		fading := 1 + float32(max(0, t-r.price.due))/3
		_ = append(row[:inputs-2], surprise/(fading*fading), float32((origin+t-r.latest[t])/hoursPerDay))
	}
	slopes := features[inputs-2-neighbours*(2+len(r.recipe.Context)):]
	writeSlopes(slopes, inputs, r.profile(latestPrices))
	writeSlopes(slopes[neighbours:], inputs, r.profile(weekPrices))
	for i := range r.recipe.Context {
		writeSlopes(slopes[neighbours*(2+i):], inputs, r.contextProfile(i, ownContext))
	}
	if r.recipe.SlotsPerHour > 1 {
		r.readSplits(input.History)
	}
	return r.lacks, nil
}

const neighbours = 4

// writeSlopes writes in each hour's row how the next hour and the three beyond it differ from it, on either side.
func writeSlopes(rows []float32, stride int, profile []float32) {
	var padded [2*hoursPerDay + 2*neighbours]float32
	copy(padded[neighbours:], profile)
	for i := range neighbours {
		padded[i], padded[neighbours+len(profile)+i] = profile[0], profile[len(profile)-1]
	}
	for t, own := range profile {
		p := (*[2*neighbours + 1]float32)(padded[t:])
		row := (*[neighbours]float32)(rows[t*stride:])
		row[0], row[1], row[2], row[3] = p[3]-own, p[5]-own, (p[2]+p[1]+p[0])*(1./3)-own, (p[6]+p[7]+p[8])*(1./3)-own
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

func (r *HourPricesReader) readSplits(view series.View) {
	perHour := r.recipe.SlotsPerHour
	end := origin + min(r.price.due, 0)
	points := view.Points(r.recipe.Price, r.edges[end-hoursPerWeek], r.edges[end])
	seconds := int64(3600 / perHour)
	clear(r.splits)
	for at := end - hoursPerWeek; at < end; at++ {
		from, to := r.edges[at], r.edges[at+1]
		for len(points) > 0 && points[0].End <= from {
			points = points[1:]
		}
		switch {
		case len(points) == 0 || points[0].End >= to:
			continue // one price for the hour, or none
		case len(points) >= perHour && points[0].Start == from && points[0].End == from+seconds && points[perHour-1].End == to:
			for slot := range r.slots {
				r.slots[slot] = points[slot].Value
			}
			points = points[perHour:]
		default:
			for slot := range r.slotEdges {
				r.slotEdges[slot] = min(from+int64(slot)*seconds, to)
			}
			series.Resample(r.slots, points, r.slotEdges)
		}
		splits := r.splits[at%hoursPerDay*perHour:]
		centre := mean(r.slots)
		for slot, price := range r.slots {
			split := price - centre
			if math.Abs(split) < 5*r.Scale { // neither a gap nor a spike
				splits[slot] += split * (1. / 7)
			}
		}
	}
}

// Restore writes a price for each slot.
func (r *HourPricesReader) Restore(prediction []float64, outputs []float32) {
	HourlyPrices(r.raw, outputs, r.Centre, r.Scale)
	perHour := r.recipe.SlotsPerHour
	for hour, price := range r.raw {
		for slot, split := range r.splits[hour%hoursPerDay*perHour:][:perHour] {
			prediction[hour*perHour+slot] = price + split
		}
	}
}

// HourlyPrices writes the prices that the outputs of HourPrices stand for.
func HourlyPrices[T float32 | float64](prices []float64, outputs []T, centre, scale float64) {
	total := 0.0
	for t := range prices {
		total += float64(outputs[2*t+1])
	}
	level := math.Sinh(total / float64(len(prices)))
	for t := range prices {
		prices[t] = centre + scale*(level+math.Sinh(float64(outputs[2*t])))
	}
}
