// Package asset holds what a site controls beside its first battery: cars, hot-water tanks,
// solar panels that can be curtailed, and further batteries. The planner, the driver and the
// backtest know them only as an Asset.
//
// Power is in W and positive when it adds to the site's import. A level is in kWh.
package asset

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

// Asset is one controllable thing. It is only read, so goroutines may share it.
type Asset interface {
	Info() *Info
	// Observe returns the state that readings and orders amount to. It updates memory, and drops the orders that are done.
	Observe(now time.Time, readings message.AssetMeasured, orders *Orders, memory *Memory) State
	// Constrain fills in a store's steps for the slots ahead.
	Constrain(store *joint.Store, horizon *Horizon, state State)
	// Range returns the least and the greatest mean power that keep the level's bounds from now for duration.
	Range(state State, now time.Time, duration time.Duration) (leastW, mostW float64)
	// Advance returns the level that a mean power leads to after duration.
	Advance(state State, powerW float64, duration time.Duration) float64
	// Show adds a level to a slot of a published plan, in the asset's own terms.
	Show(slot *message.AssetPlanSlot, levelKWh float64)
}

// Info is what every sort of asset has.
type Info struct {
	Name, Sort string
	// Controlled is false for an asset that is only watched.
	Controlled bool
	// The asset is off, or draws from MinW to MaxW, or gives up to OutW. For solar panels, MaxW is their rating.
	MinW, MaxW, OutW float64
	// FallbackW is the power without a plan. A charger or a heater is then switched on, and stops by itself.
	FallbackW float64
	// SwitchTime is the least time from switching on to switching off, and back.
	SwitchTime time.Duration
	// InLoad says that the live readings of the site's load include the asset.
	InLoad         bool
	BehindInverter bool
	// Curtails marks solar panels, whose setpoint is the most that they may give.
	Curtails bool
	// StartKWh is the level at which a backtest starts. A level that is ToleranceKWh off gets a new plan.
	StartKWh, ToleranceKWh float64
	// DrawSeries names the series of what is taken from the store, if there is one. DrawWatts turns its unit into W,
	// and UsualDrawW stands in for it.
	DrawSeries            string
	DrawWatts, UsualDrawW float64
	// WearPerMWh is the cost of each MWh that it gives.
	WearPerMWh float64
	// Battery is a further battery's physics and band, or nil.
	Battery *battery.Battery
	// HasCapacity says that a state of charge can be turned into energy.
	HasCapacity bool
	// Topics are those that it reads, beside its power, its limit and its override.
	Topics []message.AssetTopic
}

// State is what a decision knows of an asset. The log keeps it.
type State struct {
	// LevelKWh is a battery's charge, a tank's heat above its lowest temperature, or the negative of what a car lacks.
	LevelKWh float64 `json:"level_kwh,omitzero"`
	// Leave is when a car leaves, in Unix seconds, and Away says that it is not plugged in.
	Leave int64 `json:"leave,omitzero"`
	Away  bool  `json:"away,omitzero"`
	// Awaited says that a car has just come, and that its need may yet be told.
	Awaited bool `json:"awaited,omitzero"`
	// Standby is set for a charger that may stay on meanwhile, in case the plug's sensor is wrong.
	Standby *Standby `json:"standby,omitzero"`
	// Fault says why the asset cannot be planned, and Hurry why it is to be filled at once.
	Fault string `json:"fault,omitzero"`
	Hurry string `json:"hurry,omitzero"`
	// Band is set for a battery whose reading is in doubt, and narrower than its own. ProbeW tests a reading that is at fault.
	Band   *battery.Band `json:"band,omitzero"`
	ProbeW float64       `json:"probe_w,omitzero"`
	// DrawW is what is being taken from the store, if that is known.
	DrawW     float64 `json:"draw_w,omitzero"`
	DrawKnown bool    `json:"draw_known,omitzero"`
	// UnseenKWh is how much lower the level may be, since its reading stands still.
	UnseenKWh float64 `json:"unseen_kwh,omitzero"`
	// LimitW is a live limit, and OverrideW an operator's setpoint.
	LimitW    *float64 `json:"limit_w,omitzero"`
	OverrideW *float64 `json:"override_w,omitzero"`
	// ActualW is the measured power of an asset that does not follow its setpoint.
	ActualW *float64 `json:"actual_w,omitzero"`
	// MeasuredW is what the readings show of its power, on a site with an export limit.
	MeasuredW *float64 `json:"measured_w,omitzero"`
	// LeastW is its plan's, while a run is being made of that.
	LeastW float64 `json:"-"`
	// Declines says that its own meter shows ActualW to be less than it is offered, as when it is full.
	Declines bool `json:"declines,omitzero"`
	// LastW is the last command. The asset may not be switched on or off before the Unix time HeldUntil.
	LastW     float64 `json:"last_w,omitzero"`
	HeldUntil int64   `json:"held_until,omitzero"`
}

// Standby is the power that a charger offers to a car which no plan counts on.
type Standby struct {
	PowerW float64 `json:"power_w"`
	// DrawnW is how much of it the site's load holds already, or may hold.
	DrawnW float64 `json:"drawn_w,omitzero"`
}

// Orders is what the owner has asked of a car.
type Orders struct {
	Need *message.Need `json:"need,omitempty"`
	// ChargeNowUntil is when "charge now" lapses, or zero.
	ChargeNowUntil time.Time `json:"charge_now_until,omitzero"`
}

// Memory is what a driver remembers of an asset. It survives a restart.
type Memory struct {
	// On says that the last command was not 0 W, which has been so since Switched.
	On       bool      `json:"on,omitzero"`
	Switched time.Time `json:"switched,omitzero"`
	// TakenKWh is the energy that the asset has drawn: a car's since it was plugged in, or last due to leave.
	TakenKWh float64 `json:"taken_kwh,omitzero"`
	// NeedFromKWh is what it had taken when its need was ordered.
	NeedFromKWh float64 `json:"need_from_kwh,omitzero"`
	// Gauge is the last reading of the level.
	Gauge Gauge `json:"gauge,omitzero"`
	// Plugged, Lacking and Leave are a car's as last observed. Leave is from its schedule.
	Plugged bool      `json:"plugged,omitzero"`
	Lacking bool      `json:"lacking,omitzero"`
	Leave   time.Time `json:"leave,omitzero"`
	// Parted is a car's state of charge as it was unplugged, and that time, until the reading changes.
	Parted Gauge `json:"parted,omitzero"`
	// Arrived is when a car was plugged in.
	Arrived time.Time `json:"arrived,omitzero"`
	// Exact says that the readings are a simulation's, so they cannot freeze.
	Exact bool `json:"-"`
}

// Gauge is a reading, with the time at which it took its value and the energy that had been taken by then.
type Gauge struct {
	Value    float64   `json:"value"`
	Changed  time.Time `json:"changed"`
	TakenKWh float64   `json:"taken_kwh"`
	// UnseenKWh is the most heat that a tank is thought to have lost since then, if the reading is frozen.
	UnseenKWh float64 `json:"unseen_kwh,omitzero"`
}

// read notes a reading, and returns the energy that has been taken since it last changed.
func (m *Memory) read(now time.Time, value float64) float64 {
	if m.Exact || value != m.Gauge.Value || m.Gauge.Changed.IsZero() || now.Before(m.Gauge.Changed) {
		m.Gauge = Gauge{Value: value, Changed: now, TakenKWh: m.TakenKWh}
	}
	return m.TakenKWh - m.Gauge.TakenKWh
}

// Limits returns the most that an asset may draw and give under its live limit.
func (i *Info) Limits(state State) (inW, outW float64) {
	if state.LimitW == nil {
		return i.MaxW, i.OutW
	}
	if *state.LimitW < i.MinW {
		return 0, 0
	}
	return min(i.MaxW, *state.LimitW), min(i.OutW, *state.LimitW)
}

// Reported turns a power into that of a message or a file, where a battery's is positive when it discharges, and back.
func (i *Info) Reported(powerW float64) float64 {
	if i.OutW > 0 {
		return 0 - powerW
	}
	return powerW
}

// meanW returns the power that moves so much energy in duration.
func meanW(kWh float64, duration time.Duration) float64 {
	return 1000 * kWh / max(duration, time.Second).Hours()
}

func clamp(value, low, high float64) float64 { return min(max(value, low), high) }
