package home

import (
	"cmp"

	"github.com/edgerule/edgerule/internal/rule/problem"
)

// UnitOf returns the unit in which a problem reads a series, or "" if it has none. A home's spec may leave it unsaid.
func UnitOf(p problem.Problem, name string) string {
	declared := p.Shared().Series
	if Of(p) == nil {
		return declared[name].Unit
	}
	if _, ok := declared[name]; !ok && name == SolarForecastSeries {
		name = SolarSeries
	}
	if name == LoadSeries || name == SolarSeries || name == SolarForecastSeries {
		return cmp.Or(declared[name].Unit, "kW")
	}
	return declared[name].Unit
}
