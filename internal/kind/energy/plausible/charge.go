// Package plausible checks a site's readings against physics: the state of charge
// against the energy that flowed, the powers against each other, and prices against
// their usual level. The controller and the readers of files share it.
package plausible

import (
	"fmt"
	"math"
	"time"
)

// Distances are in points: percent of the battery's capacity.
const (
	// A reading may be this far from the estimated charge. It allows for a sensor with steps of 10 points.
	tolerance = 12
	// A suspect reading may have been wrong from the start, so its tolerance is smaller.
	suspectTolerance = 3.5
	// A smaller change of the reading may be noise.
	minMove = 2
	// An idle battery loses up to this much an hour without a meter seeing it.
	standbyPerHour = 2
	// No sensor has coarser steps.
	largestStep = 25
	// A value from 0 to 1 may be a fraction that was sent as percent.
	largestFraction = 1

	// A reading that jumped and then stays for recalibrationTime is a recalibration.
	recalibrationTime = 10 * time.Minute

	// A probe moves the battery by probePoints over ProbeTime, to see whether the reading follows.
	probePoints = 3
	// All probes together go no further than this from the last charge that was confirmed.
	probeReach = 30
	// The wait between probes doubles from the first to the last.
	firstProbeWait = 15 * time.Minute
	lastProbeWait  = 4 * time.Hour
)

// ProbeTime is how long a probe lasts.
const ProbeTime = 15 * time.Minute

// Charge compares a battery's state of charge with the energy that flows, and says
// when the reading cannot be trusted. The zero value has had no reading.
//
// Its exported fields survive a restart, so that a restart does not make a frozen sensor trusted.
type Charge struct {
	// Reading is the latest one, in percent, if Known.
	Reading float64 `json:"reading"`
	Known   bool    `json:"known"`
	// Gap is the charge estimated from the energy, less the reading.
	Gap float64 `json:"gap,omitempty"`
	// Unconfirmed is the net energy since the reading last followed it.
	Unconfirmed float64 `json:"unconfirmed,omitempty"`
	// Step is the smallest change that the sensor has shown.
	Step float64 `json:"step,omitempty"`
	// Suspect marks a reading that may be a fraction or a bad recalibration, until it has followed the energy.
	Suspect bool `json:"suspect,omitempty"`
	// Recalibration is the gap that the last one left, until the reading has followed the energy.
	Recalibration float64 `json:"recalibration,omitempty"`
	// Fault says why the reading is not trusted. It is empty while it is.
	Fault string `json:"fault,omitempty"`
	// Jumped says that the fault began with a jump of the reading.
	Jumped bool  `json:"jumped,omitempty"`
	Trial  Trial `json:"trial,omitzero"`

	// low and high are the band, in percent.
	low, high float64
	// anchor is the reading at its last move. flow and standby have built up since.
	anchor, flow, standby float64
	// Since the last reading the battery has moved by expected, and at most by reach. guessed says that expected is a guess.
	expected, reach float64
	guessed         bool
	// steady is the time since the fault began, or since the reading last jumped.
	steady time.Duration
	probe  probe
}

// probe is the state of the small test charges and discharges that check a distrusted sensor.
type probe struct {
	// direction is 1 while it charges, -1 while it discharges, and 0 between probes.
	direction float64
	// left is the time until this probe ends, or until the next one starts.
	left, wait time.Duration
}

// Flow is what the battery did during a stretch of time.
type Flow struct {
	Elapsed time.Duration
	// Points is the change of charge that the measured or commanded power gives.
	Points float64
	// Guess says that the battery may well have done something else, so that any reading within Reach fits.
	Guess bool
	// Reach is the largest change that the battery could have made.
	Reach float64
}

// Resume prepares a Charge that was read back after a restart.
func (c *Charge) Resume() {
	c.anchor = c.Reading
	c.guessed = true
	c.reach = 100
	c.probe = probe{left: firstProbeWait, wait: firstProbeWait}
}

// SetBand gives the bounds that the charge is to keep, in percent. Call it before Check and Probe.
func (c *Charge) SetBand(low, high float64) {
	c.low = low
	c.high = high
}

// Estimate returns the charge that follows from the energy that flowed, and whether it is known.
func (c *Charge) Estimate() (percent float64, known bool) {
	return min(max(c.Reading+c.Gap+c.Recalibration, 0), 100), c.Known && (!c.Suspect || c.Recalibration != 0)
}

// Advance takes what the battery did since the last call.
func (c *Charge) Advance(flow Flow) {
	if !c.Known {
		return
	}
	c.reach += flow.Reach
	c.standby += standbyPerHour * flow.Elapsed.Hours()
	c.steady += flow.Elapsed
	c.probe.left -= flow.Elapsed
	c.guessed = c.guessed || flow.Guess
	// A battery cannot be fuller than full, whatever it is told.
	points := min(max(flow.Points, min(0, -c.Reading-c.Gap)), max(0, 100-c.Reading-c.Gap))
	c.Gap += points
	c.expected += points
	c.flow += points
	c.Unconfirmed += points
	c.Trial.advance(points, flow.Elapsed, c.Fault != "")
}

// Read takes a reading in percent.
func (c *Charge) Read(percent float64) {
	if !c.Known {
		*c = Charge{Reading: percent, Known: true, anchor: percent, Suspect: percent > 0 && percent <= largestFraction, low: c.low, high: c.high}
		c.LoseTrack()
		return
	}
	last := c.Reading
	change := percent - last
	jumped := math.Abs(change) > c.tolerance(tolerance)+c.reach
	c.Reading = percent
	c.Gap -= change
	if c.guessed && !jumped && !c.Jumped {
		c.creditUnknownEnergy(change)
	}
	// A change that the battery could not have made so fast is one of the sensor's steps.
	isStep := change != 0 && !c.Jumped && math.Abs(change) <= largestStep && (math.Abs(change) > 2*c.reach || math.Abs(change) < max(c.Step, minMove))
	c.expected = 0
	c.reach = 0
	c.guessed = false

	if c.endTrial(last, jumped) {
		c.trust()
	}
	moved := math.Abs(percent-c.anchor) >= minMove
	wasFaulty := c.Fault != ""
	if moved {
		c.checkMove(jumped)
	}
	if !wasFaulty && !jumped && percent <= largestFraction && change < -tolerance && math.Abs(c.Gap) <= tolerance {
		c.Suspect = true // a gateway that restarts may report 0
	}
	switch {
	case !wasFaulty && math.Abs(c.Gap) > c.allowedGap() && math.Abs(change) > c.allowedGap()/2:
		c.distrust(true, fmt.Sprintf("the state of charge went from %.4g to %.4g %%, which the energy that flowed does not explain", last, percent))
	case c.Fault != "" && jumped:
		c.steady = 0
	case c.Jumped && !c.Suspect && c.steady >= recalibrationTime && percent > largestFraction:
		c.Recalibration = c.Gap
		c.trust()
		c.Suspect = true
	}
	if isStep && c.Fault == "" && (c.Step == 0 || math.Abs(change) < c.Step) {
		c.Step = math.Abs(change)
	}
}

// creditUnknownEnergy accepts a change of the reading while the battery's power was unknown.
func (c *Charge) creditUnknownEnergy(change float64) {
	credit := change - c.expected
	if math.Abs(change) < minMove {
		// A reading that stands still explains nothing.
		credit = min(max(credit, -math.Abs(change)), math.Abs(change))
	}
	c.Gap += credit
	c.flow += credit
}

// checkMove compares a move of the reading with the energy that flowed since its last move.
func (c *Charge) checkMove(jumped bool) {
	move := c.Reading - c.anchor
	// A capacity or an efficiency in the spec may be off, so a move in the right direction counts as explained.
	explained := 0.0
	if move*c.flow > 0 {
		explained = min(math.Abs(move), math.Abs(c.flow))
	}
	if move < 0 && !jumped {
		explained += min(-move, c.standby)
	}
	follows := move*c.flow > 0 && math.Abs(move) >= 0.4*math.Abs(c.flow) && math.Abs(move) <= 2.5*math.Abs(c.flow)+c.Step
	c.Gap = shrink(c.Gap, explained)
	c.anchor = c.Reading
	c.flow = 0
	c.standby = 0
	switch {
	case follows:
		if c.Fault != "" {
			c.trust()
		}
		c.Unconfirmed = 0
		c.Recalibration = 0
		c.Suspect = false
	case c.Fault != "" && c.Trial.Heading == 0 && math.Abs(c.Gap) <= c.allowedGap()/2:
		// The reading is back where the energy says it is.
		c.Fault = ""
		c.Jumped = false
	}
}

// Check returns why the reading cannot be trusted, or "". Call it regularly, even if no new reading has come.
func (c *Charge) Check() string {
	if c.Fault != "" {
		return c.Fault
	}
	if c.trialSpent() {
		c.Trial.Heading = math.Copysign(1, c.Trial.Points)
		c.distrust(false, fmt.Sprintf("the state of charge has not yet moved from %.4g %%, although energy has flowed: the sensor is frozen or coarse, or the battery ignores its setpoint", c.Reading))
		return c.Fault
	}
	if math.Abs(c.Gap) <= c.allowedGap() {
		return ""
	}
	cause := "the sensor is frozen, or the battery ignores its setpoint"
	if c.Reading > 0 && c.Reading <= largestFraction {
		cause = "it may be a fraction, where percent is needed"
	}
	c.distrust(false, fmt.Sprintf("the state of charge reads %.4g %%, and the energy that flowed leads to %.0f %%: %s", c.Reading, c.Reading+c.Gap, cause))
	return c.Fault
}

func (c *Charge) allowedGap() float64 {
	if c.Suspect {
		return c.tolerance(suspectTolerance)
	}
	return c.tolerance(tolerance)
}

// tolerance widens a tolerance for a sensor with coarse steps.
func (c *Charge) tolerance(least float64) float64 { return max(least, 1.25*c.Step) }

func (c *Charge) distrust(jumped bool, fault string) {
	c.Fault = fault
	c.Jumped = jumped
	c.anchor = c.Reading
	c.flow = 0
	c.steady = 0
	c.probe = probe{left: firstProbeWait, wait: firstProbeWait}
	if jumped && c.Reading <= largestFraction {
		// This is mostly a gateway that restarts, and a probe would buy energy at any price.
		c.probe.left = time.Hour
	}
}

func (c *Charge) trust() {
	c.Fault = ""
	c.Jumped = false
	c.Trial.Heading = 0
	c.Gap = 0
	c.Unconfirmed = 0
	c.anchor = c.Reading
	c.flow = 0
}

// Probe returns the change of charge, for each ProbeTime, with which to test a reading
// that is not trusted, or 0 between tests.
func (c *Charge) Probe() (points float64) {
	p := &c.probe
	if c.Fault != "" && c.sweep() != 0 {
		*p = probe{left: firstProbeWait, wait: firstProbeWait}
		return c.sweep() * probePoints
	}
	switch {
	case c.Fault == "":
		p.direction = 0
	case p.left > 0:
	case p.direction != 0:
		p.direction = 0
		p.wait = min(2*p.wait, lastProbeWait)
		p.left = p.wait
	default:
		p.direction = c.probeDirection()
		p.left = ProbeTime
		c.anchor = c.Reading
		c.flow = 0
	}
	return p.direction * probePoints
}

// probeDirection continues in the direction of the unconfirmed energy, where a coarse sensor
// has its next step. It reverses at the ends of the band, and after probeReach.
func (c *Charge) probeDirection() float64 {
	low, high := c.low, c.high
	direction := math.Copysign(1, 50-c.Reading)
	atEnd := c.Reading < low+probePoints || c.Reading > high-probePoints
	if !atEnd && math.Abs(c.Unconfirmed) > 1 {
		direction = math.Copysign(1, c.Unconfirmed)
	}
	estimated, known := c.Estimate()
	reach := float64(probeReach)
	if !known {
		reach = c.allowedGap()
	}
	if atEnd {
		// The reading allows one direction only, so let the estimate leave the band by one probe.
		low -= probePoints
		high += probePoints
	}
	for range 2 {
		step := direction * probePoints
		withinReach := math.Abs(c.Unconfirmed+step) <= max(reach, math.Abs(c.Unconfirmed)) && c.trialRoom(direction) >= probePoints
		leavesBand := func(percent float64) bool { return step > 0 && percent+step > high || step < 0 && percent+step < low }
		// The reading may be right after all.
		if withinReach && !leavesBand(c.Reading) && (!known || !leavesBand(estimated)) {
			return direction
		}
		direction = -direction
	}
	return 0
}

// Narrow returns the part of a band in which a charge that is taken to be percent must stay, for the true one to keep the band.
// Allowed is the points since the reading that the caller allows for itself.
func (c *Charge) Narrow(low, high, percent, allowed float64) (narrowLow, narrowHigh float64) {
	if c.Fault != "" {
		return max(low, percent-c.trialRoom(-1)), min(high, percent+c.trialRoom(1))
	}
	doubt := shrink(c.Gap-allowed, minMove)
	if doubt > 0 && high < 100 {
		return low, min(high, max(high-doubt, percent, low))
	}
	if doubt < 0 && low > 0 {
		return max(low, min(low-doubt, percent, high)), high
	}
	return low, high
}

// shrink moves value toward 0 by up to so much.
func shrink(value, by float64) float64 {
	return math.Copysign(max(0, math.Abs(value)-by), value)
}
