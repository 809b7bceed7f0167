package asset

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

// A state of charge is frozen if it has not moved while frozenShare of the capacity has flowed.
const frozenShare = 0.12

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

	info                             Info
	inGain, outGain, lowKWh, highKWh float64
}

// Info implements Asset.
func (b *Battery) Info() *Info { return &b.info }

func (b *Battery) validate(key string, _ *spec.Common) error {
	usual := battery.DefaultBattery()
	highPercent := setDefault(&b.SocMaxPercent, usual.SocMaxPercent)
	startPercent := setDefault(&b.SocStartPercent, usual.SocStartPercent)
	b.inGain = setDefault(&b.ChargeEfficiency, usual.ChargeEfficiency)
	b.outGain = setDefault(&b.DischargeEfficiency, usual.DischargeEfficiency)
	b.lowKWh = b.SocMinPercent / 100 * b.CapacityKWh
	b.highKWh = highPercent / 100 * b.CapacityKWh
	b.info = Info{
		Name: cmp.Or(b.Name, "extra_battery"), Sort: message.BatteryAsset, Controlled: true, BehindInverter: b.BehindInverter,
		MaxW: 1000 * b.ChargeKW, OutW: 1000 * b.DischargeKW, StartKWh: startPercent / 100 * b.CapacityKWh, ToleranceKWh: b.CapacityKWh / 50,
		WearPerMWh: b.WearPerMWh, Topics: []message.AssetTopic{message.AssetSoc},
	}
	return cmp.Or(
		positive(key+".capacity_kwh", b.CapacityKWh), positive(key+".charge_kw", b.ChargeKW), positive(key+".discharge_kw", b.DischargeKW),
		spec.Within(key+".charge_efficiency", b.inGain, 0.01, 1),
		spec.Within(key+".discharge_efficiency", b.outGain, 0.01, 1),
		spec.Within(key+".soc_min_percent", b.SocMinPercent, 0, 99),
		spec.Within(key+".soc_max_percent", highPercent, b.SocMinPercent+1, 100),
		spec.Within(key+".soc_start_percent", startPercent, 0, 100),
		spec.Within(key+".wear_per_mwh", b.WearPerMWh, 0, most),
	)
}

// Observe implements Asset. Between readings it counts the energy that has flowed.
func (b *Battery) Observe(now time.Time, readings message.AssetMeasured, _ *Orders, memory *Memory) State {
	if readings.SocPercent == nil {
		return State{Fault: "there is no state of charge on " + message.AssetSoc.Of(b.info.Name)}
	}
	percent := *readings.SocPercent
	takenKWh := memory.read(now, percent)
	if math.Abs(takenKWh) > frozenShare*b.CapacityKWh {
		return State{Fault: fmt.Sprintf("its state of charge is stuck at %.4g %%: the sensor is frozen, or the battery ignores its setpoint", percent)}
	}
	return State{LevelKWh: b.Advance(State{LevelKWh: percent / 100 * b.CapacityKWh}, 1000*takenKWh, time.Hour)}
}

// Constrain implements Asset.
func (b *Battery) Constrain(store *joint.Store, h *Horizon, state State) {
	inW, outW := b.info.Limits(state)
	if state.Fault != "" {
		inW, outW = 0, 0
	}
	store.StartKWh = state.LevelKWh
	for t := range store.Steps {
		chargeW, dischargeW := h.Headroom(t)
		store.Steps[t] = joint.Step{
			MinKW: -min(outW, dischargeW) / 1000, MaxKW: min(inW, chargeW) / 1000, InGain: b.inGain, OutGain: b.outGain, Retention: 1,
			MinKWh: b.lowKWh, MaxKWh: b.highKWh, OutPrice: b.WearPerMWh / 1000,
		}
	}
	store.Steps[len(store.Steps)-1].LevelPrice = -h.EndPrice * b.outGain
}

// Range implements Asset. From outside the band it allows no move further out.
func (b *Battery) Range(state State, _ time.Time, duration time.Duration) (leastW, mostW float64) {
	inW, outW := b.info.Limits(state)
	leastW = 0 - clamp(meanW(state.LevelKWh-b.lowKWh, duration)*b.outGain, 0, outW)
	return leastW, clamp(meanW(b.highKWh-state.LevelKWh, duration)/b.inGain, 0, inW)
}

// Advance implements Asset.
func (b *Battery) Advance(state State, powerW float64, duration time.Duration) float64 {
	takenKWh := powerW / 1000 * duration.Hours()
	if takenKWh > 0 {
		return state.LevelKWh + takenKWh*b.inGain
	}
	return state.LevelKWh + takenKWh/b.outGain
}

// Show implements Asset.
func (b *Battery) Show(slot *message.AssetPlanSlot, levelKWh float64) {
	slot.SocPercent = new(100 * levelKWh / b.CapacityKWh)
}
