package problem

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/series"
)

// Planner is the decoder of a kind that decides on a schedule: a battery.
type Planner interface {
	Decoder
	// Periods appends to dst what is planned at the view's moment: the period that
	// holds it, and the next one if that one's planning time has come.
	Periods(dst []Period, view series.View) []Period
	// Extend appends a period's slots to plan, from the plan's end or else from
	// the view's moment. State is as measured at that moment.
	Extend(plan *Plan, period Period, prediction []float64, view series.View, state State) error
	// Follow overwrites plan with the feasible plan that is nearest to the powers
	// of wanted, from the view's moment, which wanted must hold.
	Follow(plan *Plan, wanted []Slot, view series.View, state State) error
	// Clip returns the power nearest to powerW that keeps every limit for duration.
	Clip(powerW float64, duration time.Duration, state State) float64
	// SocAfter returns the state of charge that powerW leads to after duration.
	SocAfter(socPercent, powerW float64, duration time.Duration) float64
}

// Period is a stretch of time that one prediction covers.
type Period struct {
	// AsOf is the planning time: the prediction reads nothing known later.
	AsOf       time.Time
	Start, End time.Time
}

// State is what is measured at a battery when it decides.
type State struct {
	SocPercent float64
	Limits     Limits
	// DischargedPercent is the share of the capacity taken out since midnight, for a daily cycle cap.
	DischargedPercent float64

	// Behind a meter, NetLoadW is the load less the solar power, if it is known,
	// and PeakW is the billing period's highest import so far.
	NetLoadW     float64 `json:",omitzero"`
	NetLoadKnown bool    `json:",omitzero"`
	PeakW        float64 `json:",omitzero"`
}

// Limits are a site's or a moment's own. They narrow the spec's, and never widen them.
type Limits struct {
	ChargeW, DischargeW          float64
	MinSocPercent, MaxSocPercent float64
}

// NoLimits returns the Limits that leave the spec's as they are.
func NoLimits() Limits {
	return Limits{ChargeW: math.MaxFloat64, DischargeW: math.MaxFloat64, MaxSocPercent: 100}
}

// Plan is the slots ahead.
type Plan struct {
	Slots []Slot
	// Lacks names the series that had gaps, which were filled in.
	Lacks []string
	// Reason says why the plan is as it is, and which limit gave way, if one did.
	Reason string
	// ExpectedGain is what the plan earns over staying idle, at the prices that it
	// expects. Gap bounds how much more any plan could earn at them. Both are in
	// the price's currency, and count only if Priced.
	ExpectedGain, Gap float64
	Priced            bool
	// ImportCapW is the import that a plan behind a meter tries not to pass.
	ImportCapW float64 `json:",omitzero"`
}

// Reset empties the plan and keeps its memory.
func (p *Plan) Reset() { *p = Plan{Slots: p.Slots[:0], Lacks: p.Lacks[:0]} }

// Slot is one step of a Plan.
type Slot struct {
	Start    time.Time
	Duration time.Duration
	// PowerW is on the grid side; positive discharges.
	PowerW float64
	// SocPercent is the state of charge at the slot's end.
	SocPercent float64
	// RawPowerW is the power that was asked for, before the projection.
	RawPowerW float64
	// Price is what the plan expects, in the spec's unit. It counts only if the plan is Priced.
	Price float64
	// Behind a meter, Price and ExportPrice are for each kWh imported and exported, and NetLoadW is the expected net load.
	ExportPrice, NetLoadW float64 `json:",omitzero"`
}

// End returns the time at which the slot is over.
func (s Slot) End() time.Time { return s.Start.Add(s.Duration) }
