package source

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var energyCharts = service{
	title: "Energy-Charts", url: "https://api.energy-charts.info", keys: []string{"zone"},
	limit: rateLimit{2, time.Minute}, open: openEnergyCharts,
}

func openEnergyCharts(settings Settings) (*feed, error) {
	zone, err := findZone(settings.Zone)
	if err != nil {
		return nil, err
	}
	return &feed{
		about:   "day-ahead prices of " + zone.name,
		terms:   "Source: Energy-Charts.info. Some zones' prices are for private use only",
		columns: []Column{{Name: "price", Unit: "EUR/MWh"}},
		zone:    zone.timeZone(), schedule: auction, days: 5 * 366,
		history: func(ctx context.Context, c *client, t *Table) error { return readEnergyCharts(ctx, c, zone, t) },
	}, nil
}

func readEnergyCharts(ctx context.Context, c *client, zone biddingZone, t *Table) error {
	first, last := t.dates(zone.timeZone())
	reply, err := c.getJSON(ctx, request{url: c.address("/price", url.Values{"bzn": {zone.name}, "start": {first}, "end": {last}})})
	if hasStatus(err, http.StatusNotFound) {
		return nil // not published yet
	}
	if err != nil {
		return err
	}
	// The unit has been spelt "EUR/MWh", "EUR / MWh" and "EUR / megawatt_hour".
	unit := strings.NewReplacer(" ", "", "megawatt_hour", "MWh").Replace(reply.Get("unit").Str)
	t.Columns[0].Unit = cmp.Or(unit, t.Columns[0].Unit)
	licence := reply.Get("license_info").Str
	if licence != "" {
		t.Terms = "Source: Energy-Charts.info. " + licence
	}
	return eachRow(reply.Get("unix_seconds"), []gjson.Result{reply.Get("price")}, func(at gjson.Result, price []float64) error {
		start, err := readTime(at, nil)
		t.Add(0, start, time.Time{}, price[0])
		return err
	})
}
