package recipe

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/series"
)

// HourPrices forecasts prices with one small network that every hour shares, so
// each day of history gives it 24 rows to learn from. A row's outputs are the
// hour's place in the period's shape, and a vote on the period's mean:
//
//	price = Centre + Scale·(sinh(mean vote) + sinh(place))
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
func (h *HourPrices) Shape() Shape {
	const neighbours, lead, calendar = 4, 2, 7 + hoursPerDay
	profiles := priceProfiles + 2*neighbours + len(h.Context)*(contextProfiles+neighbours)
	return Shape{Rows: h.Hours, Inputs: h.levelCount() + calendar + profiles + lead, Outputs: 2, Predicted: h.Hours * h.SlotsPerHour}
}

// NewReader returns a *HourPricesReader.
func (h *HourPrices) NewReader() Reader {
	return &HourPricesReader{MarketReader: h.newReader(), recipe: h, splits: make([]float64, hoursPerDay*h.SlotsPerHour)}
}

// HourPricesReader is the Reader of HourPrices.
type HourPricesReader struct {
	MarketReader
	recipe *HourPrices
	// splits is how far each slot of a day lay from its hour's mean.
	splits, slots []float64
	slotEdges     []int64
}

// Read writes a row for each hour.
func (r *HourPricesReader) Read(features []float32, input Input) ([]string, error) {
	if err := r.read(input); err != nil {
		return nil, err
	}
	hours := r.recipe.Hours
	inputs, weekday, firstHour := len(features)/hours, int(input.Start.Weekday()), input.Start.Hour()
	surprise := r.surprise(input.History)
	for t := range hours {
		row := features[t*inputs:][:inputs]
		calendar := row[copy(row, r.levels):][:7+hoursPerDay]
		clear(calendar)
		calendar[(weekday+(firstHour+t)/hoursPerDay)%7], calendar[7+(firstHour+t)%hoursPerDay] = 1, 1

		row = row[:len(r.levels)+len(calendar)]
		for at := t; at < len(r.profiles); at += hours {
			row = append(row, r.profiles[at])
		}
		row = appendSlopes(appendSlopes(row, r.profile(latestPrices), t), r.profile(weekPrices), t)
		for i := range r.recipe.Context {
			row = appendSlopes(row, r.contextProfile(i, ownContext), t)
		}
		fading := 1 + float32(max(0, t-r.price.due))/3
		_ = append(row, surprise/(fading*fading), float32((origin+t-r.latest[t])/hoursPerDay))
	}
	if r.recipe.SlotsPerHour > 1 {
		r.readSplits(input.History)
	}
	return r.lacks, nil
}

// appendSlopes appends how the next hour and the three beyond it differ from hour t, on either side.
func appendSlopes(row, profile []float32, t int) []float32 {
	at, own := func(t int) float32 { return profile[min(max(t, 0), len(profile)-1)] }, profile[t]
	return append(row, at(t-1)-own, at(t+1)-own, (at(t-2)+at(t-3)+at(t-4))/3-own, (at(t+2)+at(t+3)+at(t+4))/3-own)
}

// surprise is how far the newest price lies from what the past week suggests for its hour. It lasts a few hours.
func (r *HourPricesReader) surprise(view series.View) float32 {
	last := origin + min(r.price.due, hoursPerDay) - 1
	newest, usual := r.price.values[last], r.Centre-mean(r.means[:7])
	if later := view.Points(r.recipe.Price, r.edges[last+1], r.edges[last+1]+3600); len(later) > 0 {
		newest, last = later[len(later)-1].Value, last+1-hoursPerDay
	}
	for back := range 7 {
		usual += r.price.values[last-back*hoursPerDay] / 7
	}
	return float32(r.Squash(newest - usual))
}

func (r *HourPricesReader) readSplits(view series.View) {
	perHour := r.recipe.SlotsPerHour
	end := origin + min(r.price.due, 0)
	r.slotEdges = r.slotEdges[:0]
	for at := end - hoursPerWeek; at < end; at++ {
		for slot := range perHour {
			r.slotEdges = append(r.slotEdges, min(r.edges[at]+int64(slot*int(time.Hour.Seconds())/perHour), r.edges[at+1]))
		}
	}
	r.slots = slices.Grow(r.slots[:0], len(r.slotEdges))[:len(r.slotEdges)]
	r.slotEdges = append(r.slotEdges, r.edges[end])
	view.Read(r.slots, r.recipe.Price, r.slotEdges)
	clear(r.splits)
	for hour := range hoursPerWeek {
		slots, splits := r.slots[hour*perHour:][:perHour], r.splits[(end+hour)%hoursPerDay*perHour:]
		centre := mean(slots)
		for slot, price := range slots {
			if split := price - centre; math.Abs(split) < 5*r.Scale { // neither a gap nor a spike
				splits[slot] += split / 7
			}
		}
	}
}

// Restore writes a price for each slot.
func (r *HourPricesReader) Restore(prediction []float64, outputs []float32) {
	HourlyPrices(r.raw, outputs, r.Centre, r.Scale)
	for slot := range prediction {
		prediction[slot] = r.raw[slot/r.recipe.SlotsPerHour] + r.splits[slot%len(r.splits)]
	}
}

// HourlyPrices writes the prices that the outputs of HourPrices stand for.
func HourlyPrices[T float32 | float64](prices []float64, outputs []T, centre, scale float64) {
	votes := 0.0
	for t := range prices {
		votes += float64(outputs[2*t+1])
	}
	level := math.Sinh(votes / float64(len(prices)))
	for t := range prices {
		prices[t] = centre + scale*(level+math.Sinh(float64(outputs[2*t])))
	}
}
