package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

// show prints each day's prices, decisions and earnings, beside what knowing the prices would have earned.
func show(out io.Writer, m *model.Model, history *series.History, slots []simulate.Slot) error {
	p, ok := m.Parts().Problem.(*energy.Problem)
	if !ok {
		return errors.New(specPath + " does not describe a battery")
	}
	unit, err := battery.PriceUnitOf(p.Shared())
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%-11s %-26s %-26s %-26s %7s %9s\n", "", "price, 0 to 24 h", "- charge, + discharge", "state of charge", "earned", "foresight")
	var earned, possible float64
	for day := range slices.Chunk(slots, len(slots)/weekDays) {
		edges := []int64{day[0].Start.Unix()}
		prices := make([]float64, len(day))
		for _, slot := range day {
			edges = append(edges, slot.Start.Add(p.Step()).Unix())
		}
		series.Resample(prices, history.Series(battery.PriceSeries).Points(), edges)
		var moves strings.Builder
		var levels []float64
		gain := 0.0
		for i, slot := range day {
			prices[i] *= unit.PerMWh
			gain -= p.Battery.Cost(prices[i], p.Battery.Change(slot.PowerW, p.Step().Hours()), slot.SocPercent/100, p.Step().Hours())
			levels = append(levels, slot.SocPercent)
			moves.WriteString(move(slot.PowerW))
		}
		best, err := foresight(&p.Battery, edges, prices)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-11s %-26s %-26s %-26s %7.2f %9.2f\n", day[0].Start.Format("Mon 02 Jan"),
			bars(prices, slices.Min(prices), slices.Max(prices)), &moves, bars(levels, 0, 100), gain, best)
		earned += gain
		possible += best
	}
	last := slots[len(slots)-1]
	fmt.Fprintf(out, "\nThe last setpoint, at %s: %.0f kW (%s: %s).\n", last.Start.Format(time.DateTime), last.PowerW/1000, last.Source, last.Reason)
	fmt.Fprintf(out, "The week earned %.2f %s after wear: %.0f %% of the %.2f that knowing the prices would have.\n", earned, unit.Currency, 100*earned/possible, possible)
	return nil
}

func move(powerW float64) string {
	switch {
	case powerW > 1:
		return "+"
	case powerW < -1:
		return "-"
	}
	return "."
}

func bars(values []float64, low, high float64) string {
	heights := []rune("▁▂▃▄▅▆▇█")
	var line []rune
	for _, value := range values {
		share := (value - low) / max(high-low, 1e-9)
		line = append(line, heights[int(math.Round(min(max(share, 0), 1)*float64(len(heights)-1)))])
	}
	return string(line)
}

// foresight returns the most that a day could have earned.
func foresight(b *battery.Battery, edges []int64, prices []float64) (float64, error) {
	horizon := battery.NewHorizon(b)
	changes := make([]float64, len(prices))
	horizon.Reset(edges, battery.State{SocPercent: b.SocStartPercent, Limits: battery.NoLimits()})
	horizon.SetPrices(prices, 0)
	if _, err := horizon.Minimize(changes); err != nil {
		return 0, err
	}
	return -horizon.Cost(changes, prices), nil
}
