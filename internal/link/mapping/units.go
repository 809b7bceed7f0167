package mapping

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/unit"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// SetUnits checks that the model reads each input, and converts the input to the model's unit from now on.
// Series holds the unit of each of the model's series. A model that controls no hardware answers requests.
func (m *Mapping) SetUnits(series map[string]string, controlsHardware bool) error {
	units := map[string]string{}
	maps.Copy(units, series)
	for name, builtin := range builtinInputs {
		forHardware := builtin.topic != message.Request
		if forHardware == controlsHardware {
			units[name] = builtin.unit
		}
	}
	m.addAssetUnits(units)
	for _, in := range m.inputs {
		wanted, read := units[in.Name]
		if !read {
			names := strings.Join(slices.Sorted(maps.Keys(units)), ", ")
			return spec.Invalid(in.key+".name", "is %.40q, which the model does not read; it reads %s", in.Name, names)
		}
		conversion, ok := Convert(in.Unit, wanted)
		if !ok {
			return spec.Invalid(in.key+".unit", "is %.20q, and the model has %s in %q: give the right unit, or a scale in its place", in.Unit, in.Name, wanted)
		}
		in.conversion = conversion
		in.modelUnit = wanted
	}
	return nil
}

// Convert returns the factor between two powers, or two prices in one currency.
func Convert(from, to string) (factor float64, ok bool) {
	return unit.Convert(cmp.Or(from, to), to)
}
