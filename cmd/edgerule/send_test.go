package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/controller"
	"github.com/edgerule/edgerule/internal/daemon"
	"github.com/edgerule/edgerule/internal/simulate"
	"github.com/edgerule/edgerule/internal/simulate/trained"
	"github.com/edgerule/edgerule/internal/testbroker"
	"github.com/edgerule/edgerule/internal/transport"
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
	m, modelPath := simulate.Solver(t, simulate.PublishedPricesSpec, "series.price.column=price_eur_mwh"), filepath.Join(dir, "model")
	check(m.Save(modelPath))
	data, err := trained.Sample(dir, "market", 120*24, "--start", time.Now().AddDate(0, 0, -60).Format(time.DateOnly))
	check(err)
	d, err := daemon.New(daemon.Config{ID: "a", Broker: transport.Broker{URL: broker.URL()}, Controller: controller.Options{Model: m, StateDir: dir}})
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
		_ = d.Run(t.Context())
	})
	t.Cleanup(running.Wait)
	if out, err := send("a"); err != nil || !strings.Contains(out, "sent price") || !strings.Contains(out, "still lacks soc\n") {
		t.Fatalf("it printed %q, %v", out, err)
	}
	check(d.Controller.Do(t.Context(), func() {
		points, err := d.Controller.Store().Points("price", 0, time.Now().Unix())
		if days := len(points) / 24; err != nil || days < 2 || days > 10 {
			t.Errorf("the controller has stored %d past values, %v", len(points), err)
		}
	}))
}
