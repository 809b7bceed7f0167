package remote_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/runtime/message"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// quarters returns prices for so many quarter hours up to noon.
func quarters(count int) remote.Part {
	part := remote.Part{Name: "price"}
	for i := range int64(count) {
		at := noon.Unix() - 900*(int64(count)-i)
		part.Points = append(part.Points, series.Point{Start: at, End: at + 900, Value: 80 + float64(i%97)/3})
	}
	return part
}

func startBattery(t *testing.T, prices remote.Part) (*field.Field, *field.Site, string) {
	f := field.New(t, noon)
	site := f.Start("site1", simulate.Solver(t, simulate.PublishedPricesSpec))
	site.GiveSeries(prices)
	return f, site, filepath.Join(t.TempDir(), "site1.csv")
}

func mustPull(t *testing.T, f *field.Field, path string) remote.Pulled {
	t.Helper()
	outcome, err := remote.Pull(t.Context(), f.Broker, "site1", path)
	field.Must(t, err)
	return outcome
}

func holds(t *testing.T, o remote.Pulled, want []series.Point) {
	t.Helper()
	if got := o.History.Series["price"].Points(); !slices.Equal(got, want) {
		t.Fatalf("the file has %d values that differ from the %d of the controller", len(got), len(want))
	}
}

func TestASecondPullFetchesOnlyWhatIsNewOrRevised(t *testing.T) {
	prices := quarters(5000)
	f, site, path := startBattery(t, prices)
	holds(t, mustPull(t, f, path), prices.Points)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
	if again := mustPull(t, f, path); again.Values != 0 {
		t.Errorf("%d values came again", again.Values)
	}
	old := prices.Points[8].Start
	news := []series.Point{{Start: old, End: old + 3600, Value: 70}, {Start: noon.Unix(), End: noon.Unix() + 900, Value: 90}}
	site.GiveSeries(remote.Part{Name: "price", Points: news})
	want := series.New(slices.Clone(prices.Points))
	want.Put(news...)
	outcome := mustPull(t, f, path)
	holds(t, outcome, want.Points())
	if outcome.Values != 2 || outcome.History.Units["price"] != "EUR/MWh" {
		t.Errorf("%d values came, in %v", outcome.Values, outcome.History.Units)
	}

	exported, err := history.Export(site.Config.Controller.StateDir)
	field.Must(t, err)
	exported.Controller, exported.AsOf = "site1", noon
	var text bytes.Buffer
	field.Must(t, exported.Write(&text))
	if file, _ := os.ReadFile(path); !bytes.Equal(file, text.Bytes()) {
		t.Error("the export differs from the pulled file")
	}

	// A new board has a new log, and the file keeps what the old one had.
	site.Stop()
	f.Clock.Advance(time.Hour)
	site.Config.Controller.StateDir = t.TempDir()
	site.Start()
	later := series.Point{Start: noon.Unix() + 900, End: noon.Unix() + 1800, Value: 91}
	for _, p := range []series.Point{later, news[0], news[1], prices.Points[0]} {
		site.GiveSeries(remote.Part{Name: "price", Points: []series.Point{p}})
	}
	want.Put(later)
	holds(t, mustPull(t, f, path), want.Points())
}

func TestAPullThatIsCutOffGoesOnInSmallPages(t *testing.T) {
	prices := quarters(9000)
	f, site, path := startBattery(t, prices)
	ctx, cut := context.WithCancel(t.Context())
	defer cut()
	var pages, largest atomic.Int64
	listener, err := mqtt.Connect(t.Context(), f.Broker, "site1", []string{protocol.HistoryPageTopic}, func(m message.Message) {
		largest.Store(max(largest.Load(), int64(len(m.Payload))))
		if pages.Add(1) == 3 {
			cut()
		}
	})
	field.Must(t, err)
	defer listener.Close()
	first, err := remote.Pull(ctx, f.Broker, "site1", path)
	if err == nil || first.Values == 0 || first.Values == len(prices.Points) {
		t.Fatalf("the first pull got %d values, and %v", first.Values, err)
	}
	prices.Points[0].Value = 70 // behind the cursor
	site.GiveSeries(remote.Part{Name: "price", Points: prices.Points[:1]})
	site.Restart()
	second := mustPull(t, f, path)
	holds(t, second, prices.Points)
	if first.Values+second.Values != len(prices.Points)+1 {
		t.Errorf("%d and %d values came for %d", first.Values, second.Values, len(prices.Points))
	}
	if largest.Load() > 20<<10 {
		t.Errorf("a page has %d bytes, and would hold up a setpoint on a slow line", largest.Load())
	}
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	f, _, path := startBattery(t, quarters(10))
	mustPull(t, f, path)
	own, _ := os.ReadFile(path)
	for complaint, text := range map[string]string{
		"is not a history":        "time,price\n2026-01-01,5\n",
		"is the history of site2": strings.Replace(string(own), "site1", "site2", 1),
		"newer than this program": strings.Replace(string(own), "history_1", "history_2", 1),
		"site1.csv:3: ":           strings.Replace(string(own), "Z,80\n", "Z,eighty\n", 1),
		"earlier values are in":   "edgerule_history_1,name,start,end,value\nunit,price,,,EUR/kWh\n",
	} {
		field.Must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := remote.Pull(t.Context(), f.Broker, "site1", path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), complaint) || string(after) != text {
			t.Errorf("got %v, want %q and the file as it was", err, complaint)
		}
	}
}
