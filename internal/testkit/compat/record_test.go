package compat

import (
	"archive/zip"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/runtime/message"
)

var newSet = flag.String("record", "", "the `name` of a new set to write to testdata")

// plan says how a case's model is trained, and when it runs.
type plan struct {
	name, example, sample string
	rows                  int
	settings, start       string
	keepsState            bool
}

var plans = []plan{
	{"market-forecast", "market-battery", "market", 2400, "train.method=forecast", "2024-04-05T00:00:00Z", false},
	{"market-alm-sgda", "market-battery", "market", 2400, "train.method=alm-sgda train.epochs=30", "2024-04-05T00:00:00Z", false},
	{"market-published", "market-battery", "market", 2400, "series.price.known=day-ahead", "2024-04-05T00:00:00Z", false},
	{"market-value", "realtime-battery", "realtime", 12_000, "train.method=value train.epochs=2", "2024-10-08T00:00:00Z", false},
	{"home", "home-battery", "home", 2400, "tariff.peak_per_kw=4.5", "2021-11-03T16:00:00Z", true},
	{"market-neighbours", "neighbours-battery", "neighbours", 2400, "data.test_from=2025-01-01 train.epochs=30", "2024-04-05T00:00:00Z", false},
	{"market-reserve", "reserve-battery", "reserve", 1200, "battery.max_cycles_per_year=500", "2021-02-10T05:00:00Z", true},
	{"site", "whole-site", "site --start=2024-04-01", 1000, "grid.import_limit_kw=11 grid.export_limit_kw=5", "2024-05-08T09:00:00Z", true},
	{"inventory-solve", "restaurant", "restaurant", 300, "train.method=forecast resource.room.limit=120", "2014-07-30T06:00:00Z", true},
	{"inventory-project", "restaurant", "restaurant", 300, "train.method=alm-sgda train.epochs=60", "2014-07-30T06:00:00Z", false},
	{"inventory-weekly", "weekly-stock", "weekly", 80, "data.test_from=2025-07-14", "2025-07-13T18:00:00Z", true},
	{"convex-solve", "portfolio", "portfolio", 200, "train.method=forecast", "2025-01-06T08:00:00Z", false},
	{"convex-project", "portfolio", "portfolio", 200, "train.method=alm-sgda train.epochs=60", "2025-01-06T08:00:00Z", false},
	{"convex-dated", "portfolio", "portfolio", 200, "train.method=alm-sgda train.epochs=60 context.calendar=true context.holidays=DE", "2025-01-06T08:00:00Z", false},
	{"game-context", "price-rivals", "price-rivals", 40, "train.method=forecast game.utility=quadratic", "2025-01-06T08:00:00Z", false},
	{"game-quadratic", "cournot", "cournot", 40, "train.method=forecast game.utility=quadratic", "2025-01-06T08:00:00Z", false},
	{"game-picnn", "cournot", "cournot --curved", 40, "train.method=forecast game.utility=picnn train.epochs=3", "2025-01-06T08:00:00Z", false},
}

func TestRecord(t *testing.T) {
	if *newSet == "" {
		t.Skip("make fixtures runs it")
	}
	set := filepath.Join("testdata", *newSet)
	must(t, os.MkdirAll("testdata", 0o755))
	must(t, os.Mkdir(set, 0o755)) // a set that exists is never written again
	for _, p := range plans {
		t.Run(p.name, func(t *testing.T) { p.record(t, filepath.Join(set, p.name)) })
	}
	recordUpdate(t, filepath.Join(set, updateCase))
}

func (p plan) record(t *testing.T, dir string) {
	data := makeData(t, p.sample, p.rows)
	m, past, err := models.Train(t.Context(), "../../../examples/"+p.example+".toml", data, strings.Fields("train.hidden=4 "+p.settings)...)
	must(t, err)
	saveModel(t, dir, m)
	start, err := time.Parse(time.RFC3339, p.start)
	must(t, err)
	s := &scene{t: t, Rig: simulate.NewRig(t, control.Options{Model: m}, start), socPercent: 40, temperatureC: 50}
	s.rule, err = m.NewRule()
	if past != nil {
		must(t, err)
		s.market = simulate.NewMarket(m, past, start.Add(-s.rule.Lookback()-48*time.Hour))
	}
	writeJSON(t, filepath.Join(dir, exchangesFile), s.run(start, 0, 1, 2, 3, 4))
	if !p.keepsState {
		return
	}
	s.Kill()
	state := s.Options.StateDir
	packState(t, dir, state)
	writeJSON(t, filepath.Join(dir, logFile), s.Log())
	exported, err := history.Export(state)
	must(t, err)
	must(t, atomicfile.WriteFrom(filepath.Join(dir, pulledFile), exported.Write))
	s.Rig = simulate.NewRig(t, control.Options{Model: m, StateDir: state}, s.Clock.Time().Add(time.Minute))
	writeJSON(t, filepath.Join(dir, resumedFile), s.run(s.Clock.Time(), 4, 5, 6))
}

// recordUpdate needs mosquitto.
func recordUpdate(t *testing.T, dir string) {
	noon := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	f, configured := field.New(t, noon), simulate.Solver(t, simulate.PublishedPricesSpec)
	saveModel(t, dir, configured)
	site, prices := f.Start(siteID, configured), remote.Part{Name: "price"}
	for hour, price := range slices.Repeat([]float64{60, 140, 100}, 32) {
		at := noon.Add(time.Duration(hour-48) * time.Hour).Unix()
		prices.Points = append(prices.Points, series.Point{Start: at, End: at + 3600, Value: price})
	}
	site.GiveSeries(prices)
	site.Give(simulate.Reading(message.Soc, 50))
	file := f.Sign(simulate.Solver(t, simulate.PublishedPricesSpec, "battery.wear_per_mwh=3"), signed.Order{Sites: []string{siteID}})
	if result, err := remote.Push(t.Context(), f.Broker, siteID, file); err != nil || result.Outcome != protocol.Installed {
		t.Fatal(result, err)
	}
	site.Stop()
	packState(t, dir, site.Config.Controller.StateDir)
	key, err := os.ReadFile(f.KeyFile + signed.PublicSuffix)
	must(t, err)
	must(t, atomicfile.Write(filepath.Join(dir, keyFile), key))
	must(t, atomicfile.Write(filepath.Join(dir, signedFile), file))
}

func saveModel(t *testing.T, dir string, m *model.Model) {
	must(t, os.Mkdir(dir, 0o755))
	must(t, m.Save(filepath.Join(dir, modelFile)))
}

func packState(t *testing.T, dir, state string) {
	os.Remove(filepath.Join(state, "log.sock")) // an archive cannot hold it
	must(t, atomicfile.WriteFrom(filepath.Join(dir, stateFile), func(w io.Writer) error {
		archive := zip.NewWriter(w)
		must(t, archive.AddFS(os.DirFS(state)))
		return archive.Close()
	}))
}

func writeJSON(t *testing.T, path string, value any) {
	must(t, atomicfile.WriteFrom(path, func(w io.Writer) error {
		compressed := gzip.NewWriter(w)
		_, err := compressed.Write(encode(t, value))
		must(t, err)
		return compressed.Close()
	}))
}
