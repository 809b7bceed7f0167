package message

import "time"

// The sorts of asset that a site may have beside its first battery.
const (
	BatteryAsset = "battery"
	CarAsset     = "car"
	TankAsset    = "tank"
	SolarAsset   = "solar"
)

// AssetTopic is a topic that each asset has under its own name.
type AssetTopic struct{ before, after string }

// Of returns the topic of the asset with this name.
func (t AssetTopic) Of(name string) string { return t.before + name + t.after }

// The topics that a controller reads for an asset.
var (
	AssetPower       = AssetTopic{Input, "/power"}
	AssetSoc         = AssetTopic{Input, "/soc"}
	AssetPlugged     = AssetTopic{Input, "/plugged"}
	AssetTemperature = AssetTopic{Input, "/temperature"}
	AssetLimit       = AssetTopic{"limit/", "/power_w"}
	AssetNeed        = AssetTopic{"set/", "/need"}
	AssetChargeNow   = AssetTopic{"set/", "/charge_now"}
	AssetOverride    = AssetTopic{"set/", "/override"}
)

// The topics that a controller writes for an asset.
var (
	AssetSetpoint = AssetTopic{Setpoint + "/", ""}
	AssetPlan     = AssetTopic{Plan + "/", ""}
)

// Need is what a car must have when it leaves: an energy to be added from now on, or a state of charge.
type Need struct {
	EnergyKWh  *float64  `json:"energy_kwh,omitempty"`
	SocPercent *float64  `json:"soc_percent,omitempty"`
	Leave      time.Time `json:"leave"`
}

// AssetSetpointPayload is the power that an asset is to hold.
type AssetSetpointPayload struct {
	// Sort is BatteryAsset, CarAsset, TankAsset or SolarAsset.
	Sort string `json:"sort"`
	// PowerW is what a car or a tank draws, what a battery discharges, or the most that solar panels may give.
	PowerW float64 `json:"power_w"`
	// On says that a car or a tank draws power, or that solar power is being curtailed.
	On         bool      `json:"on"`
	ValidUntil time.Time `json:"valid_until"`
	// Source is "plan", "fallback" or "override".
	Source     string `json:"source"`
	Reason     string `json:"reason"`
	DecisionID uint64 `json:"decision_id"`
	Logged     bool   `json:"logged"`
	// Release marks the last setpoint of a clean stop, which hands control back to the device.
	Release  bool          `json:"release,omitempty"`
	Measured AssetMeasured `json:"measured,omitzero"`
}

// AssetMeasured holds an asset's readings. One that is missing, stale or set aside is nil.
type AssetMeasured struct {
	PowerW       *float64 `json:"power_w,omitempty"`
	SocPercent   *float64 `json:"soc_percent,omitempty"`
	TemperatureC *float64 `json:"temperature_c,omitempty"`
	Plugged      *bool    `json:"plugged,omitempty"`
}

// AssetPlanPayload is an asset's slots ahead.
type AssetPlanPayload struct {
	Sort       string `json:"sort"`
	Model      string `json:"model"`
	DecisionID uint64 `json:"decision_id"`
	// Active is false while the setpoint does not follow the plan.
	Active bool            `json:"active"`
	Slots  []AssetPlanSlot `json:"slots"`
}

// AssetPlanSlot is one step of an asset's plan. Its levels are those at End.
type AssetPlanSlot struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// PowerW is the mean that a car or a tank draws, that a battery discharges, or that solar panels give.
	PowerW       float64  `json:"power_w"`
	CurtailedW   *float64 `json:"curtailed_w,omitempty"`
	SocPercent   *float64 `json:"soc_percent,omitempty"`
	TemperatureC *float64 `json:"temperature_c,omitempty"`
	// NeedKWh is what a car still lacks.
	NeedKWh *float64 `json:"need_kwh,omitempty"`
}
