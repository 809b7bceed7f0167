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
	// noiseW is the largest change of a reading that counts as none.
	noiseW = 100
)

// netLoad estimates what the grid would carry with the battery idle.
//
// Grid power plus battery power is the net load only if both are read at one moment. If either is
// late, the sum also holds the last change of the command, and a command computed from it oscillates.
// A load reading is often such a sum too. So the estimate moves only as far as no lag can explain,
// and thus never away from the truth.
type netLoad struct {
	// samples reach back settleTime.
	samples []sample
	// estimateW leaves out the measured solar power, which needs no estimate.
	estimateW float64
	// biasW is what the load's reading has been found to miss.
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

func (s *span) width() float64 { return s.high - s.low }

// update takes a setpoint's readings, and returns the net load or NaN.
func (n *netLoad) update(measured message.Measured, now time.Time) float64 {
	solarW := valueOr(measured.SolarW, 0)
	if measured.GridW == nil || measured.BatteryW == nil {
		*n = netLoad{}
		return valueOr(measured.LoadW, math.NaN()) - solarW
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

func (n *netLoad) follow(latest sample) {
	recent := n.since(latest.at.Add(-lagTime))
	if gridTakesTheLoad(recent) {
		n.estimateW = latest.loadW
		return
	}
	// When the inverter was read, the grid's power lay among the recent readings and commands.
	inverterW := latest.loadW - latest.gridW
	possible := emptySpan()
	for _, s := range recent {
		possible.include(inverterW + s.gridW)
		possible.include(inverterW + s.commandW)
	}
	n.estimateW = possible.clamp(n.estimateW)
}

// gridTakesTheLoad reports whether the battery stands still, as at a limit, and the
// grid's last move was not towards its command. Then the readings hold no command.
func gridTakesTheLoad(samples []sample) bool {
	battery := emptySpan()
	uncommanded := false
	before := samples[0]
	for _, s := range samples {
		battery.include(s.batteryW)
		if math.Abs(s.gridW-before.gridW) > noiseW {
			uncommanded = s.gridW < min(before.gridW, before.commandW)-noiseW || s.gridW > max(before.gridW, before.commandW)+noiseW
		}
		before = s
	}
	return uncommanded && battery.width() <= noiseW
}

// settle accepts what the readings have shown throughout settleTime.
func (n *netLoad) settle() {
	loads := emptySpan()
	missed := emptySpan()
	for _, s := range n.samples {
		loads.include(s.loadW)
		missed.include(s.missedW)
		missed.include(s.missedW - lossShare*math.Abs(s.batteryW))
	}
	n.estimateW = loads.clamp(n.estimateW)
	n.biasW = missed.clamp(n.biasW)
}
