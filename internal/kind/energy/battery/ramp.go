package battery

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/qp"
	"github.com/edgerule/edgerule/projector"
)

// Ramp is the range that the limit on ramps leaves the next power. The zero value has no limit.
type Ramp struct {
	LowW  float64 `json:"low_w"`
	HighW float64 `json:"high_w"`
	// Step is the length of a slot.
	Step time.Duration `json:"step_ns"`
}

// RampFrom returns the ramp that follows a power.
func (b *Battery) RampFrom(powerW float64, step time.Duration) Ramp {
	if b.MaxRampKWPerSlot == nil {
		return Ramp{}
	}
	return Ramp{LowW: powerW - b.rampW(), HighW: powerW + b.rampW(), Step: step}
}

func (b *Battery) rampW() float64 { return 1000 * *b.MaxRampKWPerSlot }

// clipRamp returns the power nearest to powerW within the ramp, from which the battery
// can also ramp down to 0 W before its level has risen by rise or fallen by fall.
func (b *Battery) clipRamp(powerW, hours, rise, fall float64, ramp Ramp) float64 {
	ratingW := 1000 * max(b.ChargeKW, b.DischargeKW)
	stoppable := func(energyWh float64) float64 {
		for later := 0.0; ; later++ {
			mostW := (energyWh + ramp.Step.Hours()*b.rampW()*later*(later+1)/2) / (hours + later*ramp.Step.Hours())
			if mostW <= (later+1)*b.rampW() || later*b.rampW() > ratingW {
				return mostW
			}
		}
	}
	if math.IsNaN(powerW) {
		powerW = 0
	}
	powerW = within(powerW, -stoppable(-b.PowerW(max(rise, 0), 1)), stoppable(b.PowerW(-max(fall, 0), 1)))
	return within(powerW, ramp.LowW, ramp.HighW)
}

// ramping is what a horizon needs for a limit on ramps.
type ramping struct {
	ramp    Ramp
	program qp.Program
	flows   []Flow
}

// limitRamp holds the first slot to the state's ramp, as far as the other limits allow.
func (h *Horizon) limitRamp(edges []int64, state State) {
	duration := time.Duration(edges[1]-edges[0]) * time.Second
	h.Links[0].MinChange = h.battery.Change(h.battery.Clip(math.MaxFloat32, duration, state), h.Hours[0])
	h.Links[0].MaxChange = h.battery.Change(h.battery.Clip(-math.MaxFloat32, duration, state), h.Hours[0])
}

// mostStepW returns how far the power may change after slot t. A plan ends where it can stop.
func (h *Horizon) mostStepW(t int) float64 {
	steps := 1.0
	if t+1 < len(h.Hours) {
		steps = max(1, h.Hours[t+1]/h.ramp.Step.Hours()) // an outlook's slots are longer than a step
	}
	return steps * h.battery.rampW()
}

func (h *Horizon) keepsRamps(changes []float64) bool {
	nextW := 0.0
	for t := len(changes) - 1; t >= 0; t-- {
		powerW := h.battery.PowerW(changes[t], h.Hours[t])
		if math.Abs(nextW-powerW) > h.mostStepW(t)*(1+1e-9) {
			return false
		}
		nextW = powerW
	}
	return true
}

func (h *Horizon) poseRamps(p *qp.Program, flows []Flow) {
	if h.ramp.Step == 0 {
		return
	}
	b := h.battery
	// Powers are in capacities for each step, the size of a change.
	scale := h.ramp.Step.Hours() / (1000 * b.CapacityKWh)
	var next qp.Expression
	for t := len(flows) - 1; t >= 0; t-- {
		power := flows[t].In.Times(scale*b.PowerW(1, h.Hours[t])).Plus(scale*b.PowerW(-1, h.Hours[t]), flows[t].Out)
		p.Between(next.Plus(-1, power), -scale*h.mostStepW(t), scale*h.mostStepW(t), rampPrice)
		next = power
	}
}

// Minimize writes the cheapest changes. Where a limit on ramps binds, it gives no cost and no bound.
func (h *Horizon) Minimize(changes []float64) (projector.Optimum, error) {
	optimum, err := h.minimizeInBand(changes)
	if err != nil || h.ramp.Step == 0 || h.keepsRamps(changes) {
		return optimum, err
	}
	scale := h.CostScale()
	return projector.Optimum{}, h.solveRamped(changes, func() { h.PoseCosts(&h.program, h.flows, 1/scale) })
}

// Project writes the feasible changes that are nearest to wanted.
func (h *Horizon) Project(changes, wanted []float64) error {
	err := h.projectInBand(changes, wanted)
	if err != nil || h.ramp.Step == 0 || h.keepsRamps(changes) {
		return err
	}
	return h.solveRamped(changes, func() {
		for t := range h.flows {
			h.program.AddCost(h.flows[t].Change(), -within(wanted[t], -1, 1), 1)
			h.program.AddCost(h.flows[t].Out, 1e-6, 0)
		}
	})
}

// NearestFirstW returns the power of the first slot that is nearest to powerW, and from which the later slots can keep their limits.
func (h *Horizon) NearestFirstW(powerW float64) (float64, error) {
	h.SetEnd(0, 1)
	h.Relax()
	first := h.Links[0]
	wanted := within(h.battery.Change(powerW, h.Hours[0]), first.MinChange, first.MaxChange)
	changes := make([]float64, len(h.Links))
	err := h.solveRamped(changes, func() {
		// The distance is a limit that gives way before any other.
		h.program.Between(h.flows[0].Change(), wanted, wanted, 1)
		for t := range h.flows {
			h.program.AddCost(h.flows[t].Out, 1e-6, 0)
		}
	})
	return h.battery.PowerW(changes[0], h.Hours[0]), err
}

// solveRamped solves the horizon as a program. If that wastes energy to ease a ramp, which no battery
// can, it holds each slot to the direction of its power and solves again.
func (h *Horizon) solveRamped(changes []float64, poseCosts func()) error {
	const rounding = 1e-8
	p := &h.program
	for round := range 2 {
		p.Reset()
		h.flows = h.Pose(h.flows[:0], p)
		poseCosts()
		if _, err := p.Solve(); err != nil {
			return err
		}
		wastes := false
		for t, flow := range h.flows {
			wastes = wastes || min(p.Value(flow.In), p.Value(flow.Out)) > rounding
			changes[t] = h.battery.PowerW(p.Value(flow.In), h.Hours[t]) + h.battery.PowerW(-p.Value(flow.Out), h.Hours[t])
		}
		if !wastes || round > 0 {
			break
		}
		for t, powerW := range changes {
			link := &h.Links[t]
			if powerW > 0 {
				link.MaxChange = within(0, link.MinChange, link.MaxChange)
			} else {
				link.MinChange = within(0, link.MinChange, link.MaxChange)
			}
		}
	}
	for t, powerW := range changes {
		change := h.battery.Change(powerW, h.Hours[t])
		if math.Abs(change) < rounding {
			change = 0
		}
		changes[t] = within(change, h.Links[t].MinChange, h.Links[t].MaxChange)
	}
	return nil
}
