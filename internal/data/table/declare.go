package table

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/unit"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// Declare returns s with the keys filled in that can be inferred from its column: whether times mark
// the ends of intervals, whether rows hold energy or a counter's totals, and the unit of power. With
// these keys, a spec also reads later files that are too short to infer them from.
func (f *Files) Declare(name string, s spec.Series) (spec.Series, error) {
	trial := *f // a copy, since its warnings would be about the keys that are filled in here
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
	power := unit.Energy(q.parts[0].energyUnit()).Power
	s.Readings = q.Readings
	if power != "" && s.Scale == 0 && !strings.Contains(s.Unit, "/") {
		s.Unit = cmp.Or(s.Unit, power)
		s.Readings = cmp.Or(s.Readings, energyReadings(points))
	}
	allMarkEnds := !slices.ContainsFunc(q.parts, func(p part) bool { return !p.times.marksEnd })
	if allMarkEnds && q.times.marks == "" && s.Readings != spec.ReadingsCounter {
		s.TimeMarks = spec.MarksEnd
	}
	return s, nil
}

func energyReadings(points []series.Point) string {
	if AreTotals(points) {
		return spec.ReadingsCounter
	}
	return spec.ReadingsEnergy
}

// AreTotals guesses whether points are a counter's totals. Those fall only at a reset, while each
// slot's energy falls about as often as it rises.
func AreTotals(points []series.Point) bool {
	rises, falls := countChanges(points)
	return rises > 10 && falls*7 < rises
}

// DateOrder returns data.date_order if it is set, or else the order that all files with dates such
// as 01/02/2024 agree on. Otherwise it returns "".
func (f *Files) DateOrder() string {
	if f.data.DateOrder != "" {
		return f.data.DateOrder
	}
	order := ""
	for _, s := range forSeries(f.sheets) {
		times, _ := f.timeColumnsOf(s)
		if times == nil || !times.hasAmbiguousDates() {
			continue
		}
		shown := cmp.Or(times.shownDateOrder(), f.dateOrderOfSimilarSheets(s, ""))
		if shown == "" || order != "" && shown != order {
			return ""
		}
		order = shown
	}
	return order
}
