// Command demo trains a battery's rule on a made-up market, and runs the real
// controller through a week over an embedded broker. Run it from the repository's root.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

const (
	specPath = "examples/market-battery.toml"
	id       = "demo"
	// The rule learns from the market's days before the week.
	marketStart = "2024-01-01"
	marketDays  = 250
	weekStart   = "2024-08-26"
	weekDays    = 7
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "edgerule-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Fprintf(out, "1. Making up %d days of an electricity market\n", marketDays)
	data, err := models.Sample(dir, "market", marketDays*24, "--start", marketStart)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "2. Training %s on the days before %s\n", specPath, weekStart)
	m, history, err := models.Train(ctx, specPath, data, "data.test_from="+weekStart, "train.method=forecast")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "   model %s, %.1f KiB\n", m.ID(), float64(len(m.Bytes()))/1024)

	broker, err := testbroker.StartEmbedded(filepath.Join(dir, "broker"), 0)
	if err != nil {
		return err
	}
	defer broker.Stop()
	fmt.Fprintf(out, "3. Starting a broker on %s, and the controller\n", broker.URL())
	fmt.Fprintln(out, "4. Running a simulated battery through a week. Each day is planned before its prices are known.")
	stateDir := filepath.Join(dir, "state")
	slots, err := runWeek(ctx, mqtt.Broker{URL: broker.URL()}, stateDir, m, history)
	if err != nil {
		return err
	}
	if err := show(out, m, history, slots); err != nil {
		return err
	}
	if err := showReplay(out, stateDir); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nNext: docs/battery.md trains on your own prices, and docs/controller.md runs the rule on your broker.")
	return nil
}

func runWeek(ctx context.Context, broker mqtt.Broker, stateDir string, m *model.Model, history *series.History) (slots []simulate.Slot, err error) {
	clock := simulate.NewClock(m.Parts().Problem.Shared().TestFrom())
	link, err := mqtt.NewLink(broker, id, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	c, err := control.New(control.Options{Model: m, StateDir: stateDir, Publisher: link, Clock: clock})
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- link.Serve(running, c) }()
	defer func() {
		stop()
		err = cmp.Or(err, <-stopped)
	}()

	site, err := simulate.NewSite(ctx, broker, id, m, history, clock)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	for range weekDays * 24 * time.Hour / m.Parts().Problem.Step() {
		slot, err := site.Step(ctx)
		if err != nil {
			return nil, err
		}
		slots = append(slots, slot)
	}
	return slots, nil
}

func showReplay(out io.Writer, stateDir string) error {
	var logged, matched int
	err := control.Replay(stateDir, func(r control.Replayed) {
		logged++
		if r.Difference == "" && r.Skipped == "" {
			matched++
		}
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The log holds %d decisions. Made again from their logged inputs, %d match.\n", logged, matched)
	if matched != logged {
		return fmt.Errorf("%d decisions do not replay", logged-matched)
	}
	return nil
}
