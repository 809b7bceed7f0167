package mapping

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// lagTime covers a reading that is 15 s late, and the 5 s between two setpoints.
	lagTime = 20 * time.Second
	// settleTime also covers the inverter's ramp. A reading that lasts so long is not the effect of a command.
	settleTime = time.Minute
	// lossShare is how much of the battery's power the inverter may lose, which a DC reading includes.
	lossShare = 0.1
	// noiseW is the largest change of a reading that counts as none.
	noiseW = 100
)

// netLoad estimates what the grid would carry with the battery idle.
//
// Grid power plus battery power is the net load only if both are read at one moment. If either is
// late, the sum also holds the last change of the command, and a command computed from it oscillates.
// A load reading is often such a sum too. So the estimate follows only the part of a change
// that a late reading cannot explain.
type netLoad struct {
	// samples reach back settleTime.
	samples []sample
	// estimateW leaves out the measured solar power, which needs no estimate.
	estimateW float64
	// biasW is the load that the load sensor does not see.
	biasW float64
}

// sample is the readings at one setpoint.
type sample struct {
	at              time.Time
	gridW, batteryW float64
	// loadW is the load's reading with the bias, or else the grid's and the battery's power together.
	loadW float64
	// missedW is how much more the grid and the battery show than the load and solar readings, if there are those.
	missedW float64
	// commandW is the grid power that this setpoint commanded.
	commandW float64
}

// powerRange is an interval in watts.
type powerRange struct{ low, high float64 }

func emptyRange() powerRange { return powerRange{math.Inf(1), math.Inf(-1)} }

func (s *powerRange) include(watts float64) {
	s.low = min(s.low, watts)
	s.high = max(s.high, watts)
}

func (s *powerRange) clamp(watts float64) float64 { return min(max(watts, s.low), s.high) }

func (s *powerRange) width() float64 { return s.high - s.low }

// update takes a setpoint's readings, and returns the net load or NaN.
func (n *netLoad) update(measured message.Measured, now time.Time) float64 {
	solarW := spec.Or(measured.SolarW, 0)
	if measured.GridW == nil || measured.BatteryW == nil {
		*n = netLoad{}
		return spec.Or(measured.LoadW, math.NaN()) - solarW
	}
	latest := sample{at: now, gridW: *measured.GridW, batteryW: *measured.BatteryW, commandW: *measured.GridW}
	latest.loadW = latest.gridW + latest.batteryW + solarW
	if measured.LoadW != nil {
		latest.missedW = latest.loadW - *measured.LoadW
		latest.loadW = *measured.LoadW + n.biasW
	}
	n.samples = append(n.samples, latest)
	n.samples = n.since(now.Add(-settleTime))
	n.follow(latest)
	if now.Sub(n.samples[0].at) >= settleTime {
		n.settle()
	}
	return n.estimateW - solarW
}

// commanded records the grid power that was commanded after the last update.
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

func (n *netLoad) follow(latest sample) {
	recent := n.since(latest.at.Add(-lagTime))
	if gridFollowsLoad(recent) {
		n.estimateW = latest.loadW
		return
	}
	// When the inverter was read, the grid's power lay among the recent readings and commands.
	inverterW := latest.loadW - latest.gridW
	possible := emptyRange()
	for _, s := range recent {
		possible.include(inverterW + s.gridW)
		possible.include(inverterW + s.commandW)
	}
	n.estimateW = possible.clamp(n.estimateW)
}

// gridFollowsLoad reports whether the battery's power is constant, as at a limit, and the grid's
// last change was not towards its command. Then only the load can have changed the readings.
func gridFollowsLoad(samples []sample) bool {
	battery := emptyRange()
	uncommanded := false
	before := samples[0]
	for _, s := range samples {
		battery.include(s.batteryW)
		if math.Abs(s.gridW-before.gridW) > noiseW {
			lowW := min(before.gridW, before.commandW) - noiseW
			highW := max(before.gridW, before.commandW) + noiseW
			uncommanded = s.gridW < lowW || s.gridW > highW
		}
		before = s
	}
	return uncommanded && battery.width() <= noiseW
}

// settle moves the estimate and the bias into the range that the readings kept throughout settleTime.
func (n *netLoad) settle() {
	loads := emptyRange()
	missed := emptyRange()
	for _, s := range n.samples {
		loads.include(s.loadW)
		missed.include(s.missedW)
		missed.include(s.missedW - lossShare*math.Abs(s.batteryW))
	}
	n.estimateW = loads.clamp(n.estimateW)
	n.biasW = missed.clamp(n.biasW)
}
