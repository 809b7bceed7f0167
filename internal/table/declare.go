package table

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
)

// powerUnits gives the unit of the mean power that a unit of energy becomes.
var powerUnits = map[string]string{"wh": "W", "kwh": "kW", "mwh": "MW"}

// Declare returns a series with the keys that its files show filled in: that
// times are ends, and that rows hold energy or a counter's totals, with the unit
// of their power. A spec with these keys also reads files too short to show them.
func (f *Files) Declare(name string, s spec.Series) (spec.Series, error) {
	own := s
	own.Add, own.Subtract = nil, nil
	declared, err := f.declareColumn(name, own, f.data.Where)
	if err != nil {
		return s, err
	}
	declared.Add, err = f.declareTerms(name, s, declared, s.Add)
	if err != nil {
		return s, err
	}
	declared.Subtract, err = f.declareTerms(name, s, declared, s.Subtract)
	return declared, err
}

func (f *Files) declareColumn(name string, s spec.Series, shared spec.Where) (spec.Series, error) {
	trial := *f // its warnings are about keys that are now filled in
	trial.warnings = nil
	q, err := trial.newQuery(name, s, shared)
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

// declareTerms gives each term the keys in which it differs from the declared series.
func (f *Files) declareTerms(name string, s, declared spec.Series, terms []spec.Term) ([]spec.Term, error) {
	watts := map[string]float64{"W": 1, "kW": 1e3, "MW": 1e6}
	terms = slices.Clone(terms)
	for i, term := range terms {
		alone := s.WithTerm(term)
		alone.Unit = ""
		alone, err := f.declareColumn(name, alone, mergeWhere(f.data.Where, s.Where))
		if err != nil {
			return nil, err
		}
		if alone.Readings != declared.Readings {
			terms[i].Readings = cmp.Or(alone.Readings, spec.ReadingsMean)
		}
		if alone.TimeMarks != declared.TimeMarks {
			terms[i].TimeMarks = cmp.Or(alone.TimeMarks, spec.MarksStart)
		}
		if alone.Unit != declared.Unit && watts[alone.Unit] > 0 && watts[declared.Unit] > 0 {
			terms[i].Scale = watts[alone.Unit] / watts[declared.Unit]
		}
	}
	return terms, nil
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
