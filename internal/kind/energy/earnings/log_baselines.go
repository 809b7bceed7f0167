package earnings

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// replan returns the run that is best at prices. For a fair comparison, each day and each stretch
// between gaps starts and ends at the logged charge. Where no plan can be made it copies the battery.
func (ml *marketLog) replan(name, about string, prices []float64) Run {
	powerW := ml.column(decision.bestKnownW)
	socPercent := ml.column(func(d decision) float64 { return d.endSocPercent })
	b := *ml.battery
	b.SocPenalty = 0
	b.PowerPenalty = 0
	horizon := battery.NewHorizon(&b)
	for from, to := 0, 0; from < len(ml.decisions); from = to {
		to = ml.stretchEnd(from)
		stretch := ml.decisions[from:to]
		start := stretch[0].socPercent
		end := stretch[len(stretch)-1].endSocPercent
		edges := []int64{stretch[0].start}
		perMWh := make([]float64, len(stretch))
		for i, d := range stretch {
			edges = append(edges, d.end)
			perMWh[i] = prices[from+i] * ml.unit.PerMWh
		}
		if math.IsNaN(start+end) || !series.FillGaps(perMWh) {
			continue
		}
		horizon.Reset(edges, battery.State{SocPercent: start, Limits: battery.NoLimits(), Reserved: ml.reserved(stretch)})
		horizon.CapDays(edges, ml.zone, 0)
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
	return ml.run(name, about, powerW, socPercent)
}

// stretchEnd returns the first decision after from that follows a gap, a midnight or an unknown charge.
func (ml *marketLog) stretchEnd(from int) int {
	midnight := series.Midnight(time.Unix(ml.decisions[from].start, 0).In(ml.zone), 1).Unix()
	known := func(d decision) bool { return !math.IsNaN(d.socPercent + d.endSocPercent) }
	for to := from + 1; ; to++ {
		if to == len(ml.decisions) {
			return to
		}
		before := ml.decisions[to-1]
		d := ml.decisions[to]
		if d.start >= midnight || d.start != before.end || !known(before) || !known(d) {
			return to
		}
	}
}

// yesterdaysPrices returns the price a day before each decision, or NaN.
func (ml *marketLog) yesterdaysPrices() []float64 {
	const day = 24 * 3600
	points := make([]series.Point, len(ml.decisions))
	for i, d := range ml.decisions {
		points[i] = series.Point{Start: d.start + day, End: d.end + day, Value: d.price}
	}
	shifted := series.New(points)
	return ml.column(func(d decision) float64 {
		price, _ := shifted.Mean(d.start, d.end)
		return price
	})
}
