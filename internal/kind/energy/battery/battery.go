// Package battery is a battery's physics and costs, as links of a chain. The
// controller's decoders, the backtest and training all take them from here.
//
// A level is the stored energy as a share of the capacity, and a change is one
// slot's step in it, so charging and discharging at once cannot be expressed.
package battery

import (
	"cmp"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Battery is the [battery] section. Money is in the currency of the price's unit.
type Battery struct {
	// Absent says that a site with other assets has no battery.
	Absent bool `toml:"absent,omitempty"`

	CapacityKWh float64 `toml:"capacity_kwh"`
	// ChargeKW and DischargeKW are on the grid side.
	ChargeKW            float64 `toml:"charge_kw"`
	DischargeKW         float64 `toml:"discharge_kw"`
	ChargeEfficiency    float64 `toml:"charge_efficiency"`
	DischargeEfficiency float64 `toml:"discharge_efficiency"`
	// SelfDischargePercentPerDay is a share of what is stored.
	SelfDischargePercentPerDay float64 `toml:"self_discharge_percent_per_day,omitempty"`

	SocMinPercent   float64 `toml:"soc_min_percent"`
	SocMaxPercent   float64 `toml:"soc_max_percent"`
	SocStartPercent float64 `toml:"soc_start_percent"`
	// A horizon ends at SocEndPercent, or above SocEndMinPercent, or anywhere with
	// EndValuePerMWh for what is left. With none of them it ends at SocStartPercent.
	SocEndPercent    *float64 `toml:"soc_end_percent,omitempty"`
	SocEndMinPercent *float64 `toml:"soc_end_min_percent,omitempty"`
	EndValuePerMWh   *float64 `toml:"end_value_per_mwh,omitempty"`

	// WearPerMWh and DischargeFeePerMWh are for each MWh delivered, ChargeFeePerMWh for each one taken.
	WearPerMWh         float64 `toml:"wear_per_mwh,omitempty"`
	ChargeFeePerMWh    float64 `toml:"charge_fee_per_mwh,omitempty"`
	DischargeFeePerMWh float64 `toml:"discharge_fee_per_mwh,omitempty"`
	// MaxCyclesPerDay caps the energy taken out in a day, in capacities.
	MaxCyclesPerDay *float64 `toml:"max_cycles_per_day,omitempty"`
	// MaxCyclesPerYear does so for each year from the month and day CycleYearStarts.
	MaxCyclesPerYear *float64 `toml:"max_cycles_per_year,omitempty"`
	CycleYearStarts  string   `toml:"cycle_year_starts,omitempty"`
	// MaxRampKWPerSlot is the most by which the power may change from one slot or setpoint to the next.
	MaxRampKWPerSlot *float64 `toml:"max_ramp_kw_per_slot,omitempty"`

	// A slot of Δt hours costs Δt·(SocPenalty·(s − capacity/2)² + PowerPenalty·P²), with s in MWh and P in MW.
	SocPenalty   float64 `toml:"soc_penalty,omitempty"`
	PowerPenalty float64 `toml:"power_penalty,omitempty"`
}

// DefaultBattery returns the values of the keys that a spec may leave out.
func DefaultBattery() Battery {
	// A lithium battery with its inverter returns about 90 % of what it takes.
	return Battery{ChargeEfficiency: 0.95, DischargeEfficiency: 0.95, SocMaxPercent: 100, SocStartPercent: 50}
}

// Validate refuses a battery that cannot exist.
func (b *Battery) Validate() error { return b.ValidateAs("battery") }

// ValidateAs is Validate for the section with this key.
func (b *Battery) ValidateAs(key string) error {
	const least, most = 1e-6, 1e9
	if b.Absent {
		return nil
	}
	low, high := b.SocMinPercent, b.SocMaxPercent
	if low >= high {
		return spec.Invalid(key+".soc_min_percent", "must be below soc_max_percent, but %v is not below %v", low, high)
	}
	if b.SocEndPercent != nil && (b.SocEndMinPercent != nil || b.EndValuePerMWh != nil) {
		return spec.Invalid(key+".soc_end_percent", "fixes the end, so leave out soc_end_min_percent and end_value_per_mwh")
	}
	return cmp.Or(
		spec.Positive(key+".capacity_kwh", b.CapacityKWh, least, most),
		spec.Positive(key+".charge_kw", b.ChargeKW, least, most),
		spec.Positive(key+".discharge_kw", b.DischargeKW, least, most),
		efficiency(key+".charge_efficiency", b.ChargeEfficiency),
		efficiency(key+".discharge_efficiency", b.DischargeEfficiency),
		spec.Within(key+".self_discharge_percent_per_day", b.SelfDischargePercentPerDay, 0, 90),
		spec.Within(key+".soc_min_percent", low, 0, 100),
		spec.Within(key+".soc_max_percent", high, 0, 100),
		spec.Within(key+".soc_start_percent", b.SocStartPercent, 0, 100),
		spec.Within(key+".soc_end_percent", spec.Or(b.SocEndPercent, low), low, high),
		spec.Within(key+".soc_end_min_percent", spec.Or(b.SocEndMinPercent, 0), 0, high),
		spec.Within(key+".end_value_per_mwh", spec.Or(b.EndValuePerMWh, 0), -most, most),
		spec.Within(key+".wear_per_mwh", b.WearPerMWh, 0, most),
		spec.Within(key+".charge_fee_per_mwh", b.ChargeFeePerMWh, -most, most),
		spec.Within(key+".discharge_fee_per_mwh", b.DischargeFeePerMWh, -most, most),
		spec.Positive(key+".max_cycles_per_day", spec.Or(b.MaxCyclesPerDay, 1), least, 1000),
		spec.Positive(key+".max_cycles_per_year", spec.Or(b.MaxCyclesPerYear, 1), least, 1e6),
		b.validateCycleYear(),
		spec.Within(key+".max_ramp_kw_per_slot", spec.Or(b.MaxRampKWPerSlot, most), max(b.ChargeKW, b.DischargeKW)/100, most),
		spec.Within(key+".soc_penalty", b.SocPenalty, 0, 1e15),
		spec.Within(key+".power_penalty", b.PowerPenalty, 0, 1e15),
	)
}

func efficiency(key string, value float64) error {
	if value < 0.01 || value > 1 {
		return spec.Invalid(key, "must be a share from 0.01 to 1, such as 0.95, not %v", value)
	}
	return nil
}

// CapacityMWh returns the capacity in the unit that prices are converted to.
func (b *Battery) CapacityMWh() float64 { return b.CapacityKWh / 1000 }

// HasEndRule reports whether the spec says how a horizon ends.
func (b *Battery) HasEndRule() bool {
	return b.SocEndPercent != nil || b.SocEndMinPercent != nil || b.EndValuePerMWh != nil
}

// EndLevels returns the range in which a horizon must end.
func (b *Battery) EndLevels() (low, high float64) {
	if b.SocEndMinPercent != nil || b.EndValuePerMWh != nil {
		return spec.Or(b.SocEndMinPercent, 0) / 100, 1
	}
	target := spec.Or(b.SocEndPercent, max(b.SocMinPercent, min(b.SocMaxPercent, b.SocStartPercent))) / 100
	return target, target
}

// Retention returns the share of the stored energy that is left after hours.
func (b *Battery) Retention(hours float64) float64 {
	if b.SelfDischargePercentPerDay == 0 {
		return 1
	}
	return math.Pow(1-b.SelfDischargePercentPerDay/100, hours/24)
}

// Change returns the change in level that powerW makes over hours. Positive power discharges.
func (b *Battery) Change(powerW, hours float64) float64 {
	taken := -powerW * hours / (b.CapacityKWh * 1000)
	if taken > 0 {
		return taken * b.ChargeEfficiency
	}
	return taken / b.DischargeEfficiency
}

// PowerW is the inverse of Change.
func (b *Battery) PowerW(change, hours float64) float64 {
	storedW := change * b.CapacityKWh * 1000 / hours
	switch {
	case change > 0:
		return -storedW / b.ChargeEfficiency
	case change < 0:
		return -storedW * b.DischargeEfficiency
	}
	return 0
}

// SocAfter returns the state of charge that powerW leads to after duration.
func (b *Battery) SocAfter(socPercent, powerW float64, duration time.Duration) float64 {
	hours := duration.Hours()
	return socPercent*b.Retention(hours) + 100*b.Change(powerW, hours)
}

// Cost returns what a slot costs at a price for each MWh, with its change and its level at the end.
func (b *Battery) Cost(price, change, level, hours float64) float64 {
	return hours * b.HourlyCost(price, b.PowerW(change, hours), level)
}

// HourlyCost is Cost for each hour at a power.
func (b *Battery) HourlyCost(price, powerW, level float64) float64 {
	deliveredMW := powerW * 1e-6
	offCentreMWh := (level - 0.5) * b.CapacityKWh * 1e-3
	fee := -b.ChargeFeePerMWh
	if powerW > 0 {
		fee = b.WearPerMWh + b.DischargeFeePerMWh
	}
	return (fee-price+b.PowerPenalty*deliveredMW)*deliveredMW + b.SocPenalty*offCentreMWh*offCentreMWh
}

// EndValue returns what a level is worth at a horizon's end.
func (b *Battery) EndValue(level float64) float64 {
	return spec.Or(b.EndValuePerMWh, 0) * b.CapacityMWh() * level
}
