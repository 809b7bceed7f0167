package asset

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	waterKWhPerLitreKelvin = 4186 / 3.6e6
	// A tank's label gives its loss at labelKelvin above a room of roomC.
	labelKelvin, roomC = 45, 20
	// A tank of usualLitres loses usualLossKWh a day, and its household draws usualDrawKWh.
	usualLitres, usualLossKWh, usualDrawKWh = 200, 1.5, 6
	// A temperature is frozen if it has not moved for frozenTime, or while the heater has added frozenKelvin.
	frozenTime   = 8 * time.Hour
	frozenKelvin = 10
	// An honest thermometer may hide a change of stepKelvin.
	stepKelvin = 1
)

// Tank is a [[tank]] section: a store of hot water with its heater.
type Tank struct {
	Name   string  `toml:"name,omitempty"`
	Litres float64 `toml:"litres"`
	MinC   float64 `toml:"min_c"`
	MaxC   float64 `toml:"max_c"`
	// HeaterKW is electric. MinKW defaults to the same, which is a heater that is on or off.
	HeaterKW float64  `toml:"heater_kw"`
	MinKW    *float64 `toml:"min_kw,omitempty"`
	// COP is the heat for each unit of electricity: 1 for a rod.
	COP           *float64 `toml:"cop,omitempty"`
	LossKWhPerDay *float64 `toml:"loss_kwh_per_day,omitempty"`
	// Draws names the series of the heat that is drawn. DrawKWhPerDay stands in until that has a history.
	Draws         string   `toml:"draws,omitempty"`
	DrawKWhPerDay *float64 `toml:"draw_kwh_per_day,omitempty"`
	SwitchMinutes *float64 `toml:"switch_minutes,omitempty"`
	InLoad        *bool    `toml:"in_load,omitempty"`

	info Info
	// The tank loses lossKW at its lowest temperature, and each hour the share lossRate of the heat above that.
	kWhPerKelvin, capacityKWh, cop, lossKW, lossRate float64
}

// Info implements Asset.
func (k *Tank) Info() *Info { return &k.info }

func (k *Tank) validate(key string, shared *spec.Common) error {
	size := k.Litres / usualLitres
	lossKWh := setDefault(&k.LossKWhPerDay, usualLossKWh*math.Pow(size, 2.0/3))
	drawKWh := setDefault(&k.DrawKWhPerDay, usualDrawKWh*size)
	lossKWPerKelvin := lossKWh / 24 / labelKelvin
	k.kWhPerKelvin = k.Litres * waterKWhPerLitreKelvin
	k.capacityKWh = k.kWhPerKelvin * (k.MaxC - k.MinC)
	k.cop = setDefault(&k.COP, 1)
	k.lossKW = lossKWPerKelvin * max(0, k.MinC-roomC)
	k.lossRate = lossKWPerKelvin / k.kWhPerKelvin

	name := cmp.Or(k.Name, message.TankAsset)
	draws := cmp.Or(k.Draws, name+"_draws")
	declared, isDeclared := shared.Series[draws]
	switching, err := switchTime(key, &k.SwitchMinutes)
	k.info = Info{
		Name: name, Sort: message.TankAsset, Controlled: true, InLoad: setDefault(&k.InLoad, true),
		MinW: 1000 * spec.Or(k.MinKW, k.HeaterKW), MaxW: 1000 * k.HeaterKW, FallbackW: 1000 * k.HeaterKW, SwitchTime: switching,
		StartKWh: k.capacityKWh / 2, ToleranceKWh: 1.5 * k.kWhPerKelvin,
		DrawSeries: draws, DrawWatts: unit.Power(cmp.Or(strings.TrimSpace(declared.Unit), "kW")).Watts,
		UsualDrawW: 1000 * drawKWh / 24, Topics: []message.AssetTopic{message.AssetTemperature},
	}
	switch {
	case k.Draws != "" && !isDeclared:
		return spec.Invalid(key+".draws", "names the series %.40q, which the spec does not have", k.Draws)
	case k.info.DrawWatts == 0:
		return spec.Invalid("series."+draws+".unit", `must be "kW", "W" or "MW" of heat, not %.40q`, declared.Unit)
	case declared.Known == series.DayAhead:
		return spec.Invalid("series."+draws+".known", `must be "live" or "afterwards", since it is measured`)
	}
	return cmp.Or(
		spec.Positive(key+".litres", k.Litres, least, most), rating(key+".heater_kw", k.HeaterKW), spec.Positive(key+".min_c", k.MinC, least, most), err,
		spec.Within(key+".min_c", k.MinC, 5, 94),
		spec.Within(key+".max_c", k.MaxC, k.MinC+1, 95),
		spec.Within(key+".min_kw", k.info.MinW/1000, 0, k.HeaterKW),
		spec.Within(key+".cop", k.cop, 0.5, 10),
		spec.Within(key+".loss_kwh_per_day", lossKWh, 0, max(k.Litres/5, 1)),
		spec.Within(key+".draw_kwh_per_day", drawKWh, 0, most),
	)
}

// Observe implements Asset.
func (k *Tank) Observe(now time.Time, readings message.AssetMeasured, _ *Orders, memory *Memory) State {
	if readings.TemperatureC == nil {
		return State{Fault: "there is no temperature on " + message.AssetTemperature.Of(k.info.Name)}
	}
	celsius := *readings.TemperatureC
	heatKWh := k.cop * memory.read(now, celsius)
	if heatKWh > frozenKelvin*k.kWhPerKelvin || now.Sub(memory.Gauge.Changed) > frozenTime {
		return State{Fault: fmt.Sprintf("its temperature is stuck at %.4g °C: the sensor is frozen, or the heater ignores its setpoint", celsius)}
	}
	return State{LevelKWh: (celsius - k.MinC) * k.kWhPerKelvin, UnseenKWh: max(0, memory.Gauge.UnseenKWh-stepKelvin*k.kWhPerKelvin)}
}

// Constrain implements Asset. Each slot starts with the heat that its largest recent draw would need beyond the heater's.
func (k *Tank) Constrain(store *joint.Store, h *Horizon, state State) {
	inW, _ := k.info.Limits(state)
	draws := h.Profile(k.info.DrawSeries, k.info.DrawWatts/1000, k.info.UsualDrawW/1000)
	store.StartKWh = state.LevelKWh
	lastSlot := len(store.Steps) - 1
	for t := range store.Steps {
		hours := h.Hours(t)
		drawKW := max(0, draws[h.Cells[t]].Mean)
		if t == 0 && state.DrawKnown {
			drawKW = state.DrawW / 1000
		}
		step := joint.Step{
			MaxKW: inW / 1000, InGain: k.cop, Retention: k.retention(hours), DrawKWh: (drawKW + k.lossKW) * hours,
			MaxKWh: k.capacityKWh, ShortPrice: h.ShortPrice / k.cop,
		}
		if t < lastSlot {
			step.MinKWh = clamp((draws[h.Cells[t+1]].Highest-k.cop*k.HeaterKW)*h.Hours(t+1), 0, k.capacityKWh/2)
		} else {
			step.LevelPrice = -h.EndPrice / k.cop
		}
		if state.Fault != "" {
			step.MinKW = min(step.MaxKW, (drawKW+k.lossKW)/k.cop)
			step.MaxKW = step.MinKW
		}
		store.Steps[t] = step
	}
}

func (k *Tank) retention(hours float64) float64 { return math.Exp(-k.lossRate * hours) }

// Range implements Asset. The least power also makes up for what a frozen thermometer may hide. That heat moves an honest one.
func (k *Tank) Range(state State, _ time.Time, duration time.Duration) (leastW, mostW float64) {
	inW, _ := k.info.Limits(state)
	unheatedKWh := k.Advance(state, 0, duration)
	mostW = clamp(meanW(k.capacityKWh-unheatedKWh, duration)/k.cop, 0, inW)
	return clamp(meanW(state.UnseenKWh-unheatedKWh, duration)/k.cop, 0, mostW), mostW
}

// Advance implements Asset.
func (k *Tank) Advance(state State, powerW float64, duration time.Duration) float64 {
	hours := duration.Hours()
	return state.LevelKWh*k.retention(hours) + ((k.cop*powerW-state.DrawW)/1000-k.lossKW)*hours
}

// Show implements Asset.
func (k *Tank) Show(slot *message.AssetPlanSlot, levelKWh float64) {
	slot.TemperatureC = new(k.MinC + levelKWh/k.kWhPerKelvin)
}
