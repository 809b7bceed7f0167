package protocol

import (
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// AssetStatus is the state of one of a site's assets other than its first battery.
type AssetStatus struct {
	// Setpoint is what would have been sent, in shadow mode or where something else controls the asset.
	Setpoint message.AssetSetpointPayload `json:"setpoint"`
	// Controlled is false for an asset that is only watched.
	Controlled bool    `json:"controlled"`
	MaxPowerW  float64 `json:"max_power_w"`
	// Need is a car's, with the energy that it still lacks. ShortKWh of that will not be met.
	Need      *message.Need `json:"need,omitempty"`
	ShortKWh  float64       `json:"short_kwh,omitempty"`
	ChargeNow bool          `json:"charge_now,omitempty"`
	Override  *Override     `json:"override,omitempty"`
	// Saved is this asset's part of the site's savings.
	Saved float64 `json:"saved"`
}

// AssetCommand is an asset's part of a logged decision.
type AssetCommand struct {
	Sort   string    `json:"sort"`
	PowerW float64   `json:"power_w"`
	Until  time.Time `json:"until"`
	Source string    `json:"source"`
	Reason string    `json:"reason"`
	// StandbyW is what a charger was told in place of 0 W, while no car was expected to take it.
	StandbyW float64 `json:"standby_w,omitzero"`
	// Inputs are the readings that the command was made for.
	Inputs message.AssetMeasured `json:"inputs,omitzero"`
	// MeasuredPowerW is the mean of the readings while the decision held. The next decision adds it.
	MeasuredPowerW *float64 `json:"measured_power_w,omitempty"`
}

// AssetSettlement is an asset's part of a slot's bill.
type AssetSettlement struct {
	Sort string `json:"sort"`
	// PowerW is the slot's mean: drawn by a car or a tank, discharged by a battery, or curtailed from solar power.
	PowerW float64 `json:"power_w"`
	Saved  float64 `json:"saved"`
}
