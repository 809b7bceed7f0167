//go:build linux && soak

package endtoend

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/kind/energy/sample"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

const quarter = 15 * time.Minute

// A trained model, a history and a log all take memory that a new site does not need.
func TestSoakWholeSite(t *testing.T) {
	data, err := models.Sample(t.TempDir(), "site", sized(90, 40)*96, "--step-minutes", "15")
	must(t, err)
	m := train(t, wholeSiteSpec(t), []string{data}, "series.load.column=load_kw", "series.solar.column=pv_kw",
		"series.hot_water.column=hot_water_kw", "series.price.column=export_price", "series.price.unit=EUR/kWh")
	s := newWholeSite(t, m)
	s.age(m, sized(60, 2))
	s.run()
	s.stop()
	s.wantReplay()
}

// age fills the state directory with the days up to now, in shadow mode on a fast clock.
func (s *wholeSite) age(m *model.Model, days int) {
	end := time.Now().UTC().Truncate(time.Hour)
	clock := simulate.NewClock(end.AddDate(0, 0, -days))
	past := newDaemon(s.t, runtime.GOARCH, m, s.broker.URL(), clock)
	past.args = append(past.args, "--state-dir", s.stateDir, "--shadow")
	past.start()
	s.peer.await()
	read := clock.Time().AddDate(0, 0, -30)
	site := sample.NewSite(read, quarter, 1)
	s.peer.send(pricesBetween(read, clock.Time().Add(36*time.Hour))...)
	for now := clock.Time(); now.Before(end); now = clock.Time() {
		messages := append(pricesBetween(now.Add(36*time.Hour), now.Add(37*time.Hour)), siteReadings(site, int(now.Sub(read)/quarter))...)
		read = now
		plugged := now.Hour() >= 18 || now.Hour() < 6
		messages = append(messages, text(message.AssetPlugged.Of("car"), fmt.Sprint(plugged)), text(message.AssetTemperature.Of("tank"), "50"), text(message.Soc, "57"))
		if now.Hour() == 18 {
			messages = append(messages, carNeed(now))
		}
		receipt := s.peer.send(messages...)
		if len(receipt.Refused) > 0 {
			s.t.Fatalf("at %v it refuses %v", now, receipt.Refused)
		}
		clock.Advance(time.Hour)
	}
	past.wantWithin(standaloneMemoryLimit)
	past.stop()
	plans := strings.Count(s.tool("log"), `"source":"plan"`)
	if plans < 24*days {
		s.t.Errorf("it followed only %d plans in %d days", plans, days)
	}
}

func pricesBetween(from, to time.Time) []message.Message {
	part := remote.Part{Name: "price"}
	for at := from; at.Before(to); at = at.Add(quarter) {
		part.Points = append(part.Points, series.Point{Start: at.Unix(), End: at.Add(quarter).Unix(), Value: spotPrice(at) / 1000})
	}
	return remote.Messages(part)
}

// siteReadings returns the site's next rows as lists.
func siteReadings(site *sample.Site, rows int) []message.Message {
	parts := []remote.Part{{Name: "load"}, {Name: "solar"}, {Name: "hot_water"}}
	for range rows {
		row := site.Next()
		for i, value := range []float64{row.LoadKW, row.SolarKW, row.HotWaterKW} {
			parts[i].Points = append(parts[i].Points, series.Point{Start: row.Start.Unix(), End: row.Start.Add(quarter).Unix(), Value: value})
		}
	}
	return remote.Messages(parts...)
}
