package device

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// lagTime covers a reading that is 15 s late, and the 5 s between two setpoints.
	lagTime = 20 * time.Second
	// settleTime also covers the inverter's ramp. What the meters show for so long is no effect of a command.
	settleTime = time.Minute
	// lossShare is how much of the battery's power the inverter may lose, which a DC reading includes.
	lossShare = 0.1
)

// netLoad estimates what the grid would carry with the battery idle.
//
// Grid power plus battery power is the net load only if both are read at one moment. If either is
// late, the sum also holds the last change of the command, and a command computed from it oscillates.
// So the estimate follows the load and solar readings, which no command moves. Without those,
// it moves only as far as no lag can explain.
type netLoad struct {
	// samples reach back settleTime.
	samples   []sample
	estimateW float64
	// biasW is what the load and solar readings have been found to miss.
	biasW float64
}

// sample is the readings at one setpoint.
type sample struct {
	at              time.Time
	gridW, batteryW float64
	// loadW is the load less the solar power, or NaN.
	loadW float64
	// commandW is the grid power that was asked for in answer.
	commandW float64
}

// span is the range of some powers.
type span struct{ low, high float64 }

func emptySpan() span { return span{math.Inf(1), math.Inf(-1)} }

func (s *span) include(watts float64) {
	s.low = min(s.low, watts)
	s.high = max(s.high, watts)
}

func (s *span) clamp(watts float64) float64 { return min(max(watts, s.low), s.high) }

// update takes a setpoint's readings, and returns the net load or NaN.
func (n *netLoad) update(measured message.Measured, now time.Time) float64 {
	loadW := math.NaN()
	if measured.LoadW != nil && measured.NetLoadW != nil {
		loadW = *measured.NetLoadW
	}
	if measured.GridW == nil || measured.BatteryW == nil {
		*n = netLoad{}
		return loadW
	}
	latest := sample{at: now, gridW: *measured.GridW, batteryW: *measured.BatteryW, loadW: loadW, commandW: *measured.GridW}
	n.samples = append(n.samples, latest)
	n.samples = n.since(now.Add(-settleTime))
	settled := now.Sub(n.samples[0].at) >= settleTime
	if math.IsNaN(loadW) {
		n.followMeters(latest, settled)
	} else {
		n.followLoad(latest, settled)
	}
	return n.estimateW
}

// commanded notes the grid power that answers the last update.
func (n *netLoad) commanded(gridW float64) {
	if len(n.samples) > 0 {
		n.samples[len(n.samples)-1].commandW = gridW
	}
}

// since returns the samples after start, and the one that was in force then.
func (n *netLoad) since(start time.Time) []sample {
	samples := n.samples
	for len(samples) > 1 && !samples[1].at.After(start) {
		samples = samples[1:]
	}
	return samples
}

func (n *netLoad) followLoad(latest sample, settled bool) {
	missed := emptySpan()
	for _, s := range n.samples {
		gapW := s.gridW + s.batteryW - s.loadW
		missed.include(gapW)
		missed.include(gapW - lossShare*math.Abs(s.batteryW))
	}
	if settled && !math.IsNaN(missed.low) {
		n.biasW = missed.clamp(n.biasW)
	}
	n.estimateW = latest.loadW + n.biasW
}

func (n *netLoad) followMeters(latest sample, settled bool) {
	// When the battery was read, the grid's power lay among the recent readings and commands.
	possible := emptySpan()
	for _, s := range n.since(latest.at.Add(-lagTime)) {
		possible.include(latest.batteryW + s.gridW)
		possible.include(latest.batteryW + s.commandW)
	}
	n.estimateW = possible.clamp(n.estimateW)
	if !settled {
		return
	}
	// A command that the battery cannot meet keeps that range wide for good.
	sums := emptySpan()
	for _, s := range n.samples {
		sums.include(s.gridW + s.batteryW)
	}
	n.estimateW = sums.clamp(n.estimateW)
}
