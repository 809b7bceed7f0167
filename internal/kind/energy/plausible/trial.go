package plausible

import (
	"math"
	"time"
)

const (
	// A battery is never to be more than bandMargin points out of its band.
	bandMargin = 5
	// A trial stops the plan after trialStop points, and its probes turn at trialReach.
	trialStop, trialReach = 3.5, 4
	// A reading that has changed by so much is not frozen.
	aliveMove = 1
	// A stopped trial is no alarm for trialGrace, since the sensor may only be slow or coarse.
	trialGrace = 10 * time.Minute
	// Where an honest reading can stand still for long, the probes go twice as far after each trialRound.
	trialRound = 12 * time.Hour
	// From flatFrom percent up, a sensor may have a flat stretch.
	flatFrom = 90
	// Probes that a limit holds back try the other direction after turnTime.
	turnTime = 2 * time.Hour
)

// Trial keeps a battery near where it was, until its reading has moved. A reading that
// has never moved may be frozen at any value, so the charge may be at either end of the band.
type Trial struct {
	// From is the reading that is on trial.
	From float64 `json:"from"`
	// Points is the net energy since the trial began, which has been from Lowest to Highest.
	Points  float64 `json:"points,omitempty"`
	Lowest  float64 `json:"lowest,omitempty"`
	Highest float64 `json:"highest,omitempty"`
	// Heading is 1 if it stopped the plan while charging, -1 while discharging, and otherwise 0.
	Heading float64 `json:"heading,omitempty"`
	// Distrusted is how long the reading has been at fault.
	Distrusted time.Duration `json:"distrusted_ns,omitempty"`
	Active     bool          `json:"active"`
}

// LoseTrack puts the reading on trial, for when the battery has not been watched for a while.
func (c *Charge) LoseTrack() {
	if c.Known && !c.Trial.Active {
		c.Trial = Trial{From: c.Reading, Active: true}
	}
}

// Pending reports whether a fault is too young for an alarm.
func (c *Charge) Pending() bool { return c.Trial.Heading != 0 && c.Trial.Distrusted < trialGrace }

func (t *Trial) advance(points float64, elapsed time.Duration, distrusted bool) {
	if !t.Active {
		return
	}
	t.Points += points
	t.Lowest = min(t.Lowest, t.Points)
	t.Highest = max(t.Highest, t.Points)
	if distrusted {
		t.Distrusted += elapsed
	}
}

// endTrial ends it if the change from the last reading shows a live sensor, and reports whether that lifts the trial's own fault.
func (c *Charge) endTrial(last float64, jumped bool) (cleared bool) {
	// A coarse sensor's step is a jump too. A fall to 0 and back is a gateway's restart.
	stepped := math.Abs(c.Reading-last) <= largestStep && min(c.Reading, last) > largestFraction
	fallen := c.Reading <= largestFraction && c.Trial.From > tolerance
	moved := c.Reading != last && math.Abs(c.Reading-c.Trial.From) >= aliveMove
	if !c.Trial.Active || !moved || fallen || jumped && !stepped {
		return false
	}
	cleared = c.Trial.Heading != 0
	c.Trial = Trial{}
	return cleared
}

// binds reports whether the trial limits the energy in a direction. Near empty and full, the battery's own ends are limit enough.
func (c *Charge) binds(direction float64) bool {
	if !c.Trial.Active || c.Suspect {
		return false
	}
	if direction > 0 {
		return c.high < 100-bandMargin
	}
	return c.low > bandMargin
}

// trialSpent reports whether the plan has moved as much energy as it may on a reading that stands still.
func (c *Charge) trialSpent() bool {
	return c.binds(c.Trial.Points) && math.Abs(c.Trial.Points) > c.tolerance(trialStop)
}

// trialLimit returns how far from the trial's start the energy may go in a direction.
func (c *Charge) trialLimit(direction float64) float64 {
	multipleOf := func(step float64) bool { return math.Mod(c.Trial.From, step) == 0 }
	limit := c.tolerance(trialReach)
	furthest := limit
	if multipleOf(10) {
		limit = max(limit, bandMargin) // one side then has a step of 10
	}
	if multipleOf(10) || multipleOf(largestStep/2.0) {
		furthest = max(limit, largestStep/2.0+1)
	}
	if c.Trial.From >= flatFrom && direction < 0 {
		furthest = probeReach
	}
	limit = min(math.Ldexp(limit, int(c.Trial.Distrusted/trialRound)), furthest)
	// The reading may be right after all.
	room := c.Trial.From - c.low
	if direction > 0 {
		room = c.high - c.Trial.From
	}
	return min(limit, max(0, room+probePoints))
}

// trialRoom returns the points that are left in a direction.
func (c *Charge) trialRoom(direction float64) float64 {
	if !c.binds(direction) {
		return math.Inf(1)
	}
	return max(0, c.trialLimit(direction)-direction*c.Trial.Points)
}

// sweep returns the direction in which a stopped trial has energy left to try, or 0.
func (c *Charge) sweep() float64 {
	t := &c.Trial
	if t.Heading == 0 {
		return 0
	}
	first := t.Heading
	if t.Distrusted/turnTime%2 == 1 {
		first = -first
	}
	for _, direction := range [...]float64{first, -first} {
		if max(direction*t.Highest, direction*t.Lowest) < c.trialLimit(direction) {
			return direction
		}
	}
	return 0
}
