package logreport

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
)

// replan returns the run that is best at prices. Each day, and each stretch
// between gaps, starts and ends at the logged charge, so that it is set the
// battery's own task. Where there is no plan it does as the battery did.
func (g *ledger) replan(name, about string, prices []float64) earnings.Run {
	powerW, socPercent := g.column(decision.bestKnownW), g.column(func(d decision) float64 { return d.endSocPercent })
	b := *g.battery
	b.SocPenalty, b.PowerPenalty = 0, 0
	horizon := battery.NewHorizon(&b)
	for from, to := 0, 0; from < len(g.decisions); from = to {
		to = g.stretchEnd(from)
		stretch := g.decisions[from:to]
		start := stretch[0].socPercent
		end := stretch[len(stretch)-1].endSocPercent
		edges := []int64{stretch[0].start}
		perMWh := make([]float64, len(stretch))
		for i, d := range stretch {
			edges = append(edges, d.end)
			perMWh[i] = prices[from+i] * g.unit.PerMWh
		}
		if math.IsNaN(start+end) || !series.FillGaps(perMWh) {
			continue
		}
		horizon.Reset(edges, battery.State{SocPercent: start, Limits: battery.NoLimits()})
		horizon.CapDays(edges, g.zone, 0)
		horizon.SetEnd(end/100, end/100)
		horizon.SetPrices(perMWh, 0)
		horizon.Relax()
		changes := make([]float64, len(stretch))
		if _, err := horizon.Minimize(changes); err != nil {
			continue
		}
		level := horizon.Start
		for i, change := range changes {
			level = level*horizon.Links[i].Retention + change
			powerW[from+i] = b.PowerW(change, horizon.Hours[i])
			socPercent[from+i] = 100 * level
		}
	}
	return g.run(name, about, powerW, socPercent)
}

// stretchEnd returns the first decision after from that follows a gap, a midnight or an unknown charge.
func (g *ledger) stretchEnd(from int) int {
	midnight := series.Midnight(time.Unix(g.decisions[from].start, 0).In(g.zone), 1).Unix()
	known := func(d decision) bool { return !math.IsNaN(d.socPercent + d.endSocPercent) }
	for to := from + 1; ; to++ {
		if to == len(g.decisions) {
			return to
		}
		if before, d := g.decisions[to-1], g.decisions[to]; d.start >= midnight || d.start != before.end || !known(before) || !known(d) {
			return to
		}
	}
}

// yesterdaysPrices returns the price a day before each decision, or NaN.
func (g *ledger) yesterdaysPrices() []float64 {
	const day = 24 * 3600
	points := make([]series.Point, len(g.decisions))
	for i, d := range g.decisions {
		points[i] = series.Point{Start: d.start + day, End: d.end + day, Value: d.price}
	}
	shifted := series.New(points)
	price := make([]float64, 1)
	return g.column(func(d decision) float64 {
		series.Resample(price, shifted.Between(d.start, d.end), []int64{d.start, d.end})
		return price[0]
	})
}
