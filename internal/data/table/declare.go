package table

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// powerUnits gives the unit of the mean power that a unit of energy becomes.
var powerUnits = map[string]string{"wh": "W", "kwh": "kW", "mwh": "MW"}

// Declare returns a series with the keys that its own column shows filled in: that
// times are ends, and that rows hold energy or a counter's totals, with the unit
// of their power. A spec with these keys also reads files too short to show them.
func (f *Files) Declare(name string, s spec.Series) (spec.Series, error) {
	trial := *f // its warnings are about keys that are now filled in
	trial.warnings = nil
	q, err := trial.newQuery(name, s, f.data.Where)
	if err != nil {
		return s, err
	}
	registers, err := q.registers()
	if err != nil {
		return s, err
	}
	var points []series.Point
	for _, where := range registers {
		q.Where = where
		points, err = q.points()
		if !errors.Is(err, errNoRows) {
			break
		}
	}
	if err != nil {
		return s, err
	}
	unit := powerUnits[strings.ToLower(q.parts[0].energyUnit())]
	s.Readings = q.Readings
	if unit != "" && s.Scale == 0 && !strings.Contains(s.Unit, "/") {
		s.Unit = cmp.Or(s.Unit, unit)
		s.Readings = cmp.Or(s.Readings, energyReadings(points))
	}
	allMarkEnds := !slices.ContainsFunc(q.parts, func(p part) bool { return !p.times.marksEnd })
	if allMarkEnds && q.times.marks == "" && s.Readings != spec.ReadingsCounter {
		s.TimeMarks = spec.MarksEnd
	}
	return s, nil
}

// energyReadings tells a meter's totals from the energy of each slot, which falls about as often as it rises.
func energyReadings(points []series.Point) string {
	rises, falls := countChanges(points)
	if rises > 10 && falls*8 < rises {
		return spec.ReadingsCounter
	}
	return spec.ReadingsEnergy
}

// DateOrder returns the order of dates such as 01/02/2024 that is set, or that all files with such dates show, or "".
func (f *Files) DateOrder() string {
	order := f.data.DateOrder
	for _, s := range forSeries(f.sheets) {
		times, _ := f.timeColumnsOf(s)
		if f.data.DateOrder != "" || times == nil || !s.anyStamp(times.start, func(t *stamp) bool { return t.swappable }) {
			continue
		}
		shown := cmp.Or(times.shownDateOrder(), f.dateOrderOfLikeSheets(s, ""))
		if shown == "" || order != "" && shown != order {
			return ""
		}
		order = shown
	}
	return order
}
