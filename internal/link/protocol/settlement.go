package protocol

import "time"

// Bills holds a figure for each of the ways to run a site.
type Bills struct {
	Actual          float64 `json:"actual"`
	NoBattery       float64 `json:"no_battery"`
	SelfConsumption float64 `json:"self_consumption"`
}

// Settlement is what one slot cost, with what it added to the peak. Its prices are for each kWh.
type Settlement struct {
	Start            time.Time `json:"start"`
	End              time.Time `json:"end"`
	NetLoadW         float64   `json:"net_load_w"`
	GridW            float64   `json:"grid_w"`
	SelfConsumptionW float64   `json:"self_consumption_w"`
	ImportPrice      float64   `json:"import_price"`
	ExportPrice      float64   `json:"export_price"`
	Bills            Bills     `json:"bills"`
	// Only a whole site has these: the solar power before curtailment, what was given up of it, and the first battery's discharge.
	SolarW     float64  `json:"solar_w,omitempty"`
	CurtailedW float64  `json:"curtailed_w,omitempty"`
	BatteryW   *float64 `json:"battery_w,omitempty"`
	// Assets holds the parts of a site's other assets by name.
	Assets map[string]AssetSettlement `json:"assets,omitempty"`
}
