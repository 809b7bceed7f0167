package table

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// maxTerms limits the columns and registers that make one series. Each is a pass over the files.
const maxTerms = 64

// term is the slots of one column or register of a sum.
type term struct {
	slots []series.Point
	sign  float64
	sheet *sheet // its first
}

// total returns the slots of the query's own column, with the series' terms added and subtracted.
func (q *query) total(s spec.Series) ([]series.Point, error) {
	terms, err := q.terms(nil, 1)
	if err != nil {
		return nil, err
	}
	for i, t := range slices.Concat(s.Add, s.Subtract) {
		other, err := q.files.newQuery(q.name, s.WithTerm(t), q.Where)
		if err != nil {
			return nil, err
		}
		sign := 1.0
		if i >= len(s.Add) {
			sign = -1
		}
		terms, err = other.terms(terms, sign)
		if err != nil {
			return nil, err
		}
	}
	slots := terms[0].slots
	for _, t := range terms[1:] {
		slots = combine(slots, t.slots, func(a, b float64) float64 { return a + t.sign*b })
	}
	if len(slots) == 0 {
		return nil, fmt.Errorf("%s: the columns of its sum have no time in common", q.name)
	}
	return slots, nil
}

// terms appends the query's slots to terms. If where selects several energy registers, each is a term.
func (q *query) terms(terms []term, sign float64) ([]term, error) {
	registers := []spec.Where{q.Where}
	// Only energy adds up: two areas' prices do not.
	if q.Readings == spec.ReadingsEnergy || q.Readings == spec.ReadingsCounter {
		var err error
		registers, err = q.registers()
		if err != nil {
			return nil, err
		}
	}
	var empty []error
	for _, where := range registers {
		register := *q
		register.Where = where
		slots, err := register.slots()
		if errors.Is(err, errNoRows) {
			empty = append(empty, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		terms = addTerm(terms, term{slots: slots, sign: sign, sheet: register.parts[0].sheet})
	}
	if len(empty) == len(registers) {
		return nil, noRowsLeft(q.sheets, q.Where)
	}
	for _, err := range empty {
		q.files.warn("%v", err)
	}
	return terms, nil
}

// registers splits the query's conditions into those of single registers.
func (q *query) registers() ([]spec.Where, error) {
	registers := []spec.Where{q.Where}
	for _, column := range slices.Sorted(maps.Keys(q.Where)) {
		// A file without the column would count once for each text.
		if slices.ContainsFunc(q.sources, func(s source) bool { return !s.sheet.has(column) || s.where[column] != nil }) {
			continue
		}
		var split []spec.Where
		texts := q.Where[column]
		for i, text := range texts {
			if isAmong(text, texts[:i]) {
				continue
			}
			for _, where := range registers {
				split = append(split, mergeWhere(where, spec.Where{column: {text}}))
			}
			if len(split) > maxTerms {
				return nil, fmt.Errorf("%s: where names more registers than the limit of %d", q.name, maxTerms)
			}
		}
		registers = split
	}
	return registers, nil
}

// addTerm appends next to terms. Registers of one file that alternate, such as day and night, become
// one term, so that the inactive one counts as zero and not as missing.
func addTerm(terms []term, next term) []term {
	for i, t := range terms {
		if t.sign == next.sign && t.sheet == next.sheet && alternate(t.slots, next.slots) {
			terms[i].slots = combine(t.slots, next.slots, sumOfKnown)
			return terms
		}
	}
	return append(terms, next)
}

// alternate reports whether two registers alternate. They may overlap a little, since both have a
// value in the slot in which the tariff changes.
func alternate(a, b []series.Point) bool {
	both := combine(a, b, func(x, y float64) float64 { return x + y })
	return 3*coveredSeconds(both) < min(coveredSeconds(a), coveredSeconds(b))
}

func sumOfKnown(a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return b
	case math.IsNaN(b):
		return a
	}
	return a + b
}

func coveredSeconds(slots []series.Point) int64 {
	var seconds int64
	for _, p := range slots {
		if !isGap(p) {
			seconds += p.End - p.Start
		}
	}
	return seconds
}

// combine splits two series at each other's slot edges, and applies join to each piece. A missing
// value is passed as NaN, and pieces whose result is NaN are dropped.
func combine(a, b []series.Point, join func(a, b float64) float64) []series.Point {
	var joined []series.Point
	at := int64(noTime)
	for len(a) > 0 || len(b) > 0 {
		first, firstUntil := valueAt(a, at)
		second, secondUntil := valueAt(b, at)
		piece := series.Point{Start: at, End: min(firstUntil, secondUntil), Value: join(first, second)}
		if !isGap(piece) {
			joined = append(joined, piece)
		}
		at = piece.End
		if len(a) > 0 && a[0].End <= at {
			a = a[1:]
		}
		if len(b) > 0 && b[0].End <= at {
			b = b[1:]
		}
	}
	return joined
}

// valueAt returns the value at a moment before the end of the first slot, and until when it holds.
func valueAt(slots []series.Point, at int64) (value float64, until int64) {
	switch {
	case len(slots) == 0:
		return math.NaN(), math.MaxInt64
	case at < slots[0].Start:
		return math.NaN(), slots[0].Start
	}
	return slots[0].Value, slots[0].End
}
