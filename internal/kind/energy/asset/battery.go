package asset

import (
	"cmp"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

// Battery is an [[extra_battery]] section. Its keys mean what those of [battery] do.
type Battery struct {
	Name                string   `toml:"name,omitempty"`
	CapacityKWh         float64  `toml:"capacity_kwh"`
	ChargeKW            float64  `toml:"charge_kw"`
	DischargeKW         float64  `toml:"discharge_kw"`
	ChargeEfficiency    *float64 `toml:"charge_efficiency,omitempty"`
	DischargeEfficiency *float64 `toml:"discharge_efficiency,omitempty"`
	SocMinPercent       float64  `toml:"soc_min_percent,omitempty"`
	SocMaxPercent       *float64 `toml:"soc_max_percent,omitempty"`
	SocStartPercent     *float64 `toml:"soc_start_percent,omitempty"`
	WearPerMWh          float64  `toml:"wear_per_mwh,omitempty"`
	BehindInverter      bool     `toml:"behind_inverter,omitempty"`

	info    Info
	physics battery.Battery
}

// Info implements Asset.
func (b *Battery) Info() *Info { return &b.info }

func (b *Battery) validate(key string, _ *spec.Common) error {
	usual := battery.DefaultBattery()
	b.physics = battery.Battery{
		CapacityKWh: b.CapacityKWh, ChargeKW: b.ChargeKW, DischargeKW: b.DischargeKW, SocMinPercent: b.SocMinPercent, WearPerMWh: b.WearPerMWh,
		SocMaxPercent:       setDefault(&b.SocMaxPercent, usual.SocMaxPercent),
		SocStartPercent:     setDefault(&b.SocStartPercent, usual.SocStartPercent),
		ChargeEfficiency:    setDefault(&b.ChargeEfficiency, usual.ChargeEfficiency),
		DischargeEfficiency: setDefault(&b.DischargeEfficiency, usual.DischargeEfficiency),
	}
	b.info = Info{
		Name: cmp.Or(b.Name, "extra_battery"), Sort: message.BatteryAsset, Controlled: true, BehindInverter: b.BehindInverter,
		MaxW: 1000 * b.ChargeKW, OutW: 1000 * b.DischargeKW, StartKWh: b.physics.SocStartPercent / 100 * b.CapacityKWh, ToleranceKWh: b.CapacityKWh / 50,
		WearPerMWh: b.WearPerMWh, Battery: &b.physics, Topics: []message.AssetTopic{message.AssetSoc},
	}
	return b.physics.ValidateAs(key)
}

// Observe implements Asset. The driver checks the reading, as it does the first battery's.
func (b *Battery) Observe(_ time.Time, readings message.AssetMeasured, _ *Orders, _ *Memory) State {
	if readings.SocPercent == nil {
		return State{Fault: "there is no state of charge on " + message.AssetSoc.Of(b.info.Name)}
	}
	return State{LevelKWh: *readings.SocPercent / 100 * b.CapacityKWh}
}

// limits returns the live ones in the terms of the physics.
func (b *Battery) limits(state State) battery.Limits {
	limits := battery.NoLimits()
	limits.ChargeW, limits.DischargeW = b.info.Limits(state)
	if state.Band != nil {
		limits.MinSocPercent = 100 * state.Band.Low
		limits.MaxSocPercent = 100 * state.Band.High
	}
	return limits
}

// Constrain implements Asset.
func (b *Battery) Constrain(store *joint.Store, h *Horizon, state State) {
	inW, outW := b.info.Limits(state)
	if state.Fault != "" {
		inW, outW = 0, 0
	}
	band := b.physics.Band(b.limits(state))
	store.StartKWh = state.LevelKWh
	for t := range store.Steps {
		chargeW, dischargeW := h.Headroom(t)
		store.Steps[t] = joint.Step{
			MinKW: -min(outW, dischargeW) / 1000, MaxKW: min(inW, chargeW) / 1000, Retention: 1,
			InGain: b.physics.ChargeEfficiency, OutGain: b.physics.DischargeEfficiency,
			MinKWh: band.Low * b.CapacityKWh, MaxKWh: band.High * b.CapacityKWh, OutPrice: b.WearPerMWh / 1000,
		}
	}
	store.Steps[len(store.Steps)-1].LevelPrice = -h.EndPrice * b.physics.DischargeEfficiency
}

// Range implements Asset. From outside the band it allows no move further out.
func (b *Battery) Range(state State, _ time.Time, duration time.Duration) (leastW, mostW float64) {
	charge := battery.State{SocPercent: 100 * state.LevelKWh / b.CapacityKWh, Limits: b.limits(state)}
	return 0 - b.physics.Clip(b.info.OutW, duration, charge), 0 - b.physics.Clip(-b.info.MaxW, duration, charge)
}

// Advance implements Asset.
func (b *Battery) Advance(state State, powerW float64, duration time.Duration) float64 {
	return state.LevelKWh + b.CapacityKWh*b.physics.Change(-powerW, duration.Hours())
}

// Show implements Asset.
func (b *Battery) Show(slot *message.AssetPlanSlot, levelKWh float64) {
	slot.SocPercent = new(100 * levelKWh / b.CapacityKWh)
}
