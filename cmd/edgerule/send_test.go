package main

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/internal/train"
)

func TestSendGivesAControllerWhatItsRuleReads(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, broker := t.TempDir(), testbroker.NATS(t)
	m := simulate.Solver(t, simulate.PublishedPricesSpec, "series.price.column=price_eur_mwh")
	modelPath := filepath.Join(dir, "model")
	check(m.Save(modelPath))
	data, err := models.Sample(dir, "market", 120*24, "--start", time.Now().AddDate(0, 0, -60).Format(time.DateOnly))
	check(err)
	link, err := mqtt.NewLink(mqtt.Broker{URL: broker.URL()}, "a", slog.New(slog.DiscardHandler))
	check(err)
	c, err := control.New(control.Options{Model: m, StateDir: dir, Publisher: link})
	check(err)
	send := func(id string) (string, error) {
		var out bytes.Buffer
		command := sendCommand()
		command.SetArgs([]string{modelPath, "--data", data, "--broker", broker.URL(), "--id", id})
		command.SetOut(&out)
		command.SetErr(&out)
		err := command.ExecuteContext(t.Context())
		return out.String(), err
	}

	if _, err := send("b"); err == nil || !strings.Contains(err.Error(), "no controller took the values") {
		t.Fatalf("a wrong id gives %v", err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		time.Sleep(time.Second) // a script starts the two together, and send may be the quicker
		_ = link.Serve(t.Context(), c)
	})
	t.Cleanup(running.Wait)
	if out, err := send("a"); err != nil || !strings.Contains(out, "sent price") || !strings.Contains(out, "still lacks soc\n") {
		t.Fatalf("it printed %q, %v", out, err)
	}
	check(c.Do(t.Context(), func() {
		points, err := c.Store().Points("price", 0, time.Now().Unix())
		if days := len(points) / 24; err != nil || days < 2 || days > 10 {
			t.Errorf("the controller has stored %d past values, %v", len(points), err)
		}
	}))
}

func TestSendChecksUnitsAndLeavesNoSeriesUnmentioned(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	trainModel := func(name string, set ...string) string {
		m, err := train.Train(t.Context(), "../../examples/home-spot.toml", nil, train.Options{Set: set})
		field.Must(t, err)
		field.Must(t, m.Save(filepath.Join(dir, name)))
		return filepath.Join(dir, name)
	}
	running, err := model.Load(trainModel("running"))
	field.Must(t, err)
	hour := time.Now().Truncate(time.Hour)
	f := field.New(t, hour)
	site := f.Start("a", running)
	send := func(modelPath, lastColumn string) (string, error) {
		text := "time,price,load,solar," + lastColumn + "\n"
		for i := -24; i < 24; i++ {
			text += fmt.Sprintf("%s,%d,1,0,2\n", hour.Add(time.Duration(i)*time.Hour).Format(time.RFC3339), 50+i)
		}
		data := filepath.Join(dir, "home.csv")
		field.Must(t, os.WriteFile(data, []byte(text), 0o600))
		var out bytes.Buffer
		command := sendCommand()
		command.SetArgs([]string{modelPath, "--data", data, "--broker", f.Broker.URL, "--id", "a"})
		command.SetOut(&out)
		command.SetErr(&out)
		err := command.ExecuteContext(t.Context())
		return out.String(), err
	}
	stored := func() map[string]*series.Series {
		past, err := history.Export(site.Config.Controller.StateDir)
		field.Must(t, err)
		return past.Series
	}

	for set, want := range map[string]string{"series.price.unit=EUR/kWh": "price in EUR/kWh", "series.solar.unit=W": "solar in W"} {
		_, err := send(trainModel("other", set), "solar_forecast")
		if err == nil || !strings.Contains(err.Error(), want) || len(stored()) > 0 {
			t.Fatalf("with %s it stores %d series, and gives %v", set, len(stored()), err)
		}
	}
	out, err := send(trainModel("retrained", "battery.capacity_kwh=11"), "note")
	if err != nil || !strings.Contains(out, "not sent, for lack of values in the files: solar_forecast") {
		t.Errorf("without a forecast it printed %q, %v", out, err)
	}
	out, err = send(filepath.Join(dir, "running"), "solar_forecast")
	forecast := stored()["solar_forecast"]
	if err != nil || strings.Contains(out, "not sent") || forecast == nil || len(forecast.Points()) != 48 || forecast.Points()[47].Value != 2 {
		t.Errorf("with a forecast it printed %q, %v", out, err)
	}
}
