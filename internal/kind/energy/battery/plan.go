package battery

import "time"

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
	// A real-time rule charges at a price below ChargeBelow, and discharges at one above DischargeAbove. Only a plan's first slot has them.
	ChargeBelow    float64 `json:"charge_below,omitzero"`
	DischargeAbove float64 `json:"discharge_above,omitzero"`
	// Behind a meter, Price and ExportPrice are for each kWh imported and exported, and NetLoadW is the expected net load.
	ExportPrice float64 `json:"export_price,omitzero"`
	NetLoadW    float64 `json:"net_load_w,omitzero"`
}

// End returns the time at which the slot is over.
func (s Slot) End() time.Time { return s.Start.Add(s.Duration) }
