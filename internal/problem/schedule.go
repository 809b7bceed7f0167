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
	SocPercent float64 `json:"soc_percent"`
	Limits     Limits  `json:"limits"`
	// DischargedPercent is the share of the capacity taken out since midnight, for a daily cycle cap.
	DischargedPercent float64 `json:"discharged_percent"`

	// Behind a meter, NetLoadW is the load less the solar power, if it is known,
	// and PeakW is the billing period's highest import so far.
	NetLoadW     float64 `json:"net_load_w,omitzero"`
	NetLoadKnown bool    `json:"net_load_known,omitzero"`
	PeakW        float64 `json:"peak_w,omitzero"`
}

// Limits are a site's or a moment's own. They narrow the spec's, and never widen them.
type Limits struct {
	ChargeW       float64 `json:"charge_w"`
	DischargeW    float64 `json:"discharge_w"`
	MinSocPercent float64 `json:"min_soc_percent"`
	MaxSocPercent float64 `json:"max_soc_percent"`
	// Grid counts only behind a meter.
	Grid GridLimits `json:"grid,omitzero"`
	// A plan expects the power limits to widen to these.
	LaterCharge    LaterLimit `json:"later_charge,omitzero"`
	LaterDischarge LaterLimit `json:"later_discharge,omitzero"`
}

// LaterLimit is the power limit from a Unix time on. The zero value means no change.
type LaterLimit struct {
	From  int64   `json:"from"`
	Watts float64 `json:"watts"`
}

// At returns the limits that a plan expects for a slot that starts at a Unix time.
func (l Limits) At(start int64) Limits {
	if l.LaterCharge.From != 0 && start >= l.LaterCharge.From {
		l.ChargeW = l.LaterCharge.Watts
	}
	if l.LaterDischarge.From != 0 && start >= l.LaterDischarge.From {
		l.DischargeW = l.LaterDischarge.Watts
	}
	return l
}

// Change reports whether At gives other limits for later slots.
func (l Limits) Change() bool { return l.LaterCharge.From != 0 || l.LaterDischarge.From != 0 }

// GridLimits are the rules of a site's grid connection. The zero value has none.
type GridLimits struct {
	ImportW             *float64 `json:"import_w,omitzero"`
	ExportW             *float64 `json:"export_w,omitzero"`
	NoChargeFromGrid    bool     `json:"no_charge_from_grid,omitzero"`
	NoExportFromBattery bool     `json:"no_export_from_battery,omitzero"`
}

// NoLimits returns the Limits that leave the spec's as they are.
func NoLimits() Limits {
	return Limits{ChargeW: math.MaxFloat64, DischargeW: math.MaxFloat64, MaxSocPercent: 100}
}

// Plan is the slots ahead.
type Plan struct {
	Slots []Slot `json:"slots"`
	// Lacks names the series that had gaps, which were filled in.
	Lacks []string `json:"lacks"`
	// Reason says why the plan is as it is, and which limit gave way, if one did.
	Reason string `json:"reason"`
	// ExpectedGain is what the plan earns over staying idle, at the prices that it
	// expects. Gap bounds how much more any plan could earn at them. Both are in
	// the price's currency, and count only if Priced.
	ExpectedGain float64 `json:"expected_gain"`
	Gap          float64 `json:"gap"`
	Priced       bool    `json:"priced"`
	// ImportCapW is the import that a plan behind a meter tries not to pass.
	ImportCapW float64 `json:"import_cap_w,omitzero"`
}

// Reset empties the plan and keeps its memory.
func (p *Plan) Reset() { *p = Plan{Slots: p.Slots[:0], Lacks: p.Lacks[:0]} }

// Slot is one step of a Plan.
type Slot struct {
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	// PowerW is on the grid side; positive discharges.
	PowerW float64 `json:"power_w"`
	// SocPercent is the state of charge at the slot's end.
	SocPercent float64 `json:"soc_percent"`
	// RawPowerW is the power that was asked for, before the projection.
	RawPowerW float64 `json:"raw_power_w"`
	// Price is what the plan expects, in the spec's unit. It counts only if the plan is Priced.
	Price float64 `json:"price"`
	// Behind a meter, Price and ExportPrice are for each kWh imported and exported, and NetLoadW is the expected net load.
	ExportPrice float64 `json:"export_price,omitzero"`
	NetLoadW    float64 `json:"net_load_w,omitzero"`
}

// End returns the time at which the slot is over.
func (s Slot) End() time.Time { return s.Start.Add(s.Duration) }
