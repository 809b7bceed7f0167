package demo

import (
	"encoding/json"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sample"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	rowLength   = 15 * time.Minute
	publishedAt = 13 * time.Hour
	// The forecast is the mean solar power over this many rows either way, so it misses single clouds.
	forecastRows = 5
	worldSeed    = 1
)

// world is the weather, the household and the market.
type world struct {
	site *sample.Site
	// rows are those made so far, from the first that may still be needed.
	rows []sample.SiteRow
	// published is the midnight up to which prices have been sent.
	published time.Time
}

func newWorld(start time.Time) *world {
	site := sample.NewSite(start.Add(-forecastRows*rowLength), rowLength, worldSeed)
	return &world{site: site, rows: []sample.SiteRow{site.Next()}, published: start}
}

func (w *world) at(t time.Time) sample.SiteRow {
	index := int(t.Sub(w.rows[0].Start) / rowLength)
	for len(w.rows) <= index {
		w.rows = append(w.rows, w.site.Next())
	}
	return w.rows[index]
}

func (w *world) forecastKW(t time.Time) (mean float64) {
	if w.at(t).SolarKW == 0 {
		return 0
	}
	for i := -forecastRows; i <= forecastRows; i++ {
		mean += w.at(t.Add(time.Duration(i)*rowLength)).SolarKW / (2*forecastRows + 1)
	}
	return mean
}

// list returns a series' values from a time up to another.
func list(name string, from, to time.Time, value func(time.Time) float64) message.Message {
	var values []message.Value
	for t := from; t.Before(to); t = t.Add(rowLength) {
		values = append(values, message.Value{Start: t, Value: new(value(t))})
	}
	payload, _ := json.Marshal(values) // they are finite
	return message.Message{Topic: message.Input + name, Payload: payload}
}

// past returns the meters' history before now.
func (w *world) past(now time.Time) []message.Message {
	return []message.Message{
		list(home.LoadSeries, w.published, now, func(t time.Time) float64 { return w.at(t).LoadKW }),
		list(home.SolarSeries, w.published, now, func(t time.Time) float64 { return w.at(t).SolarKW }),
		list(hotWaterSeries, w.published, now, func(t time.Time) float64 { return w.at(t).HotWaterKW }),
	}
}

// news returns the prices and the forecast that have come out by now.
func (w *world) news(now time.Time) []message.Message {
	from := w.published
	to := series.Midnight(now, 1)
	if series.SinceMidnight(now) >= publishedAt {
		to = series.Midnight(now, 2)
	}
	if !to.After(from) {
		return nil
	}
	w.published = to
	messages := []message.Message{
		list(home.ImportSeries, from, to, func(t time.Time) float64 { return w.at(t).ImportPrice }),
		list(home.ExportSeries, from, to, func(t time.Time) float64 { return w.at(t).ExportPrice }),
		list(home.SolarForecastSeries, from, series.Midnight(to, 1), w.forecastKW),
	}
	w.rows = w.rows[now.Sub(w.rows[0].Start)/rowLength:]
	return messages
}
