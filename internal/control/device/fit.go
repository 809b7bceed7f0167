package device

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

// fit checks the file's names against the models, and converts each input to its unit in the first that reads it.
func (d *Device) fit(models ...*model.Model) error {
	units, hasPlant := map[string]string{}, false
	for _, m := range slices.Backward(models) {
		p := m.Parts().Problem
		for _, source := range p.Sources() {
			units[source.Name] = problem.UnitOf(p, source.Name)
		}
		_, isPlant := p.(problem.Plant)
		hasPlant = hasPlant || isPlant
		if home.Of(p) == nil && d.config.Site.Limits() != (battery.GridLimits{}) {
			return spec.Invalid("site", "has rules for the grid, which only a battery behind a meter can keep: the model has no tariff and no load")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.config.Ranges)) {
		if _, read := units[name]; !read {
			return spec.Invalid("range."+name, "is for a series that the model does not read; it reads %s", list(units))
		}
	}
	for name, plant := range plantInputs {
		if hasPlant != (plant.topic == message.Request) {
			units[name] = plant.unit
		}
	}
	for _, in := range d.mapping.inputs {
		wanted, read := units[in.Name]
		if !read {
			return spec.Invalid(in.key+".name", "is %.40q, which the model does not read; it reads %s", in.Name, list(units))
		}
		conversion, ok := convert(in.Unit, wanted)
		if !ok {
			return spec.Invalid(in.key+".unit", "is %.20q, and the model has %s in %q: give the right unit, or a scale in its place", in.Unit, in.Name, wanted)
		}
		in.conversion = conversion
		in.modelUnit = wanted
	}
	return nil
}

func list(units map[string]string) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(units)), ", "), "none")
}

// convert returns the factor between two powers, or two prices in one currency.
func convert(from, to string) (factor float64, ok bool) {
	measure := func(unit string) (dimension string, size float64) {
		unit = strings.ToLower(strings.ReplaceAll(unit, " ", ""))
		currency, energy, _ := strings.Cut(unit, "/")
		watts := map[string]float64{"w": 1, "kw": 1e3, "mw": 1e6}[unit]
		if watts != 0 {
			return "power", watts
		}
		perMWh := map[string]float64{"mwh": 1, "kwh": 1e3}[energy]
		if perMWh != 0 {
			return "price in " + currency, perMWh
		}
		return unit, 1
	}
	fromDimension, fromSize := measure(cmp.Or(from, to))
	toDimension, toSize := measure(to)
	return fromSize / toSize, fromDimension == toDimension
}
