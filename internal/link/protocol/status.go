// Package protocol holds the wire formats that a controller and a workstation share.
package protocol

import (
	"time"

	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

// Status is the payload of the status topic while the controller is online.
type Status struct {
	State  string    `json:"state"`
	Time   time.Time `json:"time"`
	Model  string    `json:"model"`
	Kind   string    `json:"kind"`
	Shadow bool      `json:"shadow,omitempty"`
	// Logging is false while the log cannot be written.
	Logging bool `json:"logging"`
	// Lacks names the inputs that the current decision had to do without.
	Lacks []string `json:"lacks"`
	// Alarms says what is wrong now, by a key that scripts can test for.
	Alarms map[string]string `json:"alarms"`
	// Problems is the latest input that was refused, oldest first.
	Problems []Problem `json:"problems"`
	Counts   Counts    `json:"counts"`
	// Connections are a daemon's ways in and out.
	Connections []link.Connection `json:"connections,omitempty"`

	// Setpoint, Inputs and Override are a battery's. In shadow mode, Setpoint is what would have been sent.
	Setpoint *message.SetpointPayload `json:"setpoint,omitempty"`
	Inputs   *Inputs                  `json:"inputs,omitempty"`
	Override *Override                `json:"override,omitempty"`
	// ReservePercent is the charge that the operator has asked a battery to keep.
	ReservePercent float64 `json:"reserve_percent,omitempty"`
	// Awards is the reserve that a battery still owes, and Cycles its yearly budget.
	Awards []message.AwardBlock `json:"awards,omitempty"`
	Cycles *Cycles              `json:"cycles,omitempty"`
	// Savings are those of a battery behind a meter.
	Savings *Savings `json:"savings,omitempty"`
	// Assets holds a site's other assets by name. NoBattery marks a site that has only those.
	Assets    map[string]AssetStatus `json:"assets,omitempty"`
	NoBattery bool                   `json:"no_battery,omitempty"`

	// Details holds what SetDetail was given.
	Details map[string]any `json:"details,omitempty"`
}

// Problem is a message that was refused, wholly or in part.
type Problem struct {
	Time  time.Time `json:"time"`
	Topic string    `json:"topic"`
	Cause string    `json:"cause"`
}

// Counts are totals since the start.
type Counts struct {
	// Received messages were read, and Refused ones of those had a problem. Dropped ones came too fast to be read.
	Received uint64 `json:"received"`
	Refused  uint64 `json:"refused"`
	Dropped  uint64 `json:"dropped"`
	// Fallbacks and Unlogged are among Decisions.
	Decisions uint64 `json:"decisions"`
	Fallbacks uint64 `json:"fallbacks"`
	Unlogged  uint64 `json:"unlogged"`
}

// Override is an operator's power, in place of the plan's up to Until.
type Override struct {
	PowerW float64   `json:"power_w"`
	Until  time.Time `json:"until"`
}

// Cycles is what a battery has used of its budget since a time, and has left up to Until.
type Cycles struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Used  float64   `json:"used"`
	Left  float64   `json:"left"`
	// PricePerMWh is what each MWh delivered must earn beyond its other costs.
	PricePerMWh float64 `json:"price_per_mwh"`
}

// Savings is a bill since a time, and how much more it would have been. Money is in Currency.
type Savings struct {
	Since               time.Time `json:"since"`
	Currency            string    `json:"currency"`
	Bill                float64   `json:"bill"`
	OverNoBattery       float64   `json:"over_no_battery"`
	OverSelfConsumption float64   `json:"over_self_consumption"`
	// PeakW is the billing period's highest import so far.
	PeakW float64 `json:"peak_w"`
}

// MaxAhead is how far in the future a series' value may start.
const MaxAhead = 16 * 24 * time.Hour
