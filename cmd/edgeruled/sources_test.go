package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
)

// sourceOnly is a device without a broker, whose prices come from url.
func sourceOnly(url string) string {
	return fmt.Sprintf("model = 'model.edgerule'\nstate_dir = 'state'\n[source.price]\nservice = 'energy-charts'\nzone = 'BE'\nurl = %q\n", url)
}

// flatPrices answers for any days, and counts its requests.
func flatPrices(t *testing.T, requests *atomic.Int32) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		first, _ := time.Parse(time.DateOnly, r.FormValue("start"))
		last, _ := time.Parse(time.DateOnly, r.FormValue("end"))
		var starts, prices []int64
		for at := first.AddDate(0, 0, -1); at.Before(last.AddDate(0, 0, 1)); at = at.Add(time.Hour) {
			starts = append(starts, at.Unix())
			prices = append(prices, 85)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"unix_seconds": starts, "price": prices, "unit": "EUR/MWh", "license_info": "CC BY 4.0"})
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCheckTriesEachSource(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	d, _ := prepared(t, sourceOnly(flatPrices(t, &requests)), homeSpec)
	if !strings.Contains(d.summary, "price from Energy-Charts, day-ahead prices of BE, at 127.0.0.1:") || requests.Load() != 0 {
		t.Errorf("after %d requests the summary is\n%s", requests.Load(), d.summary)
	}
	d.options.Clock = nil
	var report strings.Builder
	err := listen(t.Context(), d.Daemon, d.options, time.Second, &report)
	if !strings.Contains(report.String(), "It is now 85 EUR/MWh.\n  Source: Energy-Charts.info. CC BY 4.0.") || strings.Contains(fmt.Sprint(err), "source") {
		t.Errorf("%v: %s", err, &report)
	}

	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	d, _ = prepared(t, sourceOnly(down.URL), homeSpec)
	err = listen(t.Context(), d.Daemon, d.options, time.Second, io.Discard)
	if !strings.Contains(fmt.Sprint(err), "a source does not give its values") {
		t.Errorf("a failing source gives %v", err)
	}
}

func TestADaemonWithoutABrokerStoresTheFetchedPrices(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	d, _ := prepared(t, sourceOnly(flatPrices(t, &requests)), homeSpec)
	d.options.Clock = nil
	stop := start(t, d)
	// The past is asked for once the controller has taken the present.
	eventually(t, func() bool { return requests.Load() >= 2 }, func() string { return "the past was not asked for" })
	stop()
	store, err := statedir.Open(d.options.StateDir, statedir.Options{})
	must(t, err)
	defer store.Close()
	held, err := store.Points("price", time.Now().Unix(), math.MaxInt64)
	if err != nil || len(held) == 0 || held[0].Value != 85 {
		t.Errorf("the state directory holds %v: %v", held, err)
	}
}

func TestTheDaemonLinksNoWorkstationSource(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	if !strings.Contains(string(packages), "link/source\n") || strings.Contains(string(packages), "link/source/statistics") {
		t.Error("edgeruled must link the sources, and not Home Assistant's statistics")
	}
}
