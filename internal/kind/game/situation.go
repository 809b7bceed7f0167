package game

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// Situation is the conditions in which the players choose.
type Situation struct {
	// Inputs has a value for each of the rules' Inputs.
	Inputs []float64
	// Changes are the what-ifs, in the order in which they apply.
	Changes []Change
}

// Change is a what-if: another value for a bound, or an action or a limit's sum that is fixed.
type Change struct {
	Name  string
	Value float64

	row, edge int
}

// The edges of a row that a change can move, and the endings of their names.
const (
	lowerEdge = iota
	upperEdge
	bothEdges
)

var edgeEndings = [...]string{".min", ".max", ".fixed"}

// addWhatIfs names each change that a context can ask for. A column that the spec reads keeps its meaning.
func (r *Rules) addWhatIfs() error {
	r.whatIfs = map[string]Change{}
	for i, row := range r.rows {
		for edge, ending := range edgeEndings {
			name := row.name + ending
			_, taken := r.whatIfs[name]
			if taken {
				return spec.Invalid(playerKey(row.player, "limit"), "has the full name %q, as an action or another limit does", row.name)
			}
			r.whatIfs[name] = Change{Name: name, row: i, edge: edge}
		}
	}
	for _, column := range slices.Concat(r.Inputs, r.Actions) {
		delete(r.whatIfs, column)
	}
	return nil
}

// WhatIfs returns the names of the changes that a context can ask for.
func (r *Rules) WhatIfs() []string { return slices.Sorted(maps.Keys(r.whatIfs)) }

// Read overwrites dst with the situation that a request's context describes.
func (r *Rules) Read(dst *Situation, context map[string]any) (err error) {
	dst.Inputs = slices.Grow(dst.Inputs[:0], len(r.Inputs))[:len(r.Inputs)]
	dst.Changes = dst.Changes[:0]
	var missing []string
	for i, name := range r.Inputs {
		if recipe.IsBlank(context[name]) {
			missing = append(missing, name)
			continue
		}
		dst.Inputs[i], err = number(name, context[name])
		if err != nil {
			return err
		}
	}
	if missing != nil {
		return &MissingError{missing}
	}
	for name, value := range context {
		change, known := r.whatIfs[name]
		switch {
		case known && !recipe.IsBlank(value):
			change.Value, err = number(name, value)
			if err != nil {
				return err
			}
			dst.Changes = append(dst.Changes, change)
		case !known:
			if err := r.CheckField(name); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(dst.Changes, func(a, b Change) int { return cmp.Or(a.row-b.row, a.edge-b.edge) })
	return nil
}

// MissingError says which of the rules' Inputs a context has no value for.
type MissingError struct {
	Names []string
}

func (e *MissingError) Error() string { return "the context lacks " + phrase.FirstFew(e.Names) }

// CheckField keeps a mistyped what-if from being ignored like any other unused field.
func (r *Rules) CheckField(name string) error {
	const longest = 300
	ending := name[max(0, strings.LastIndexByte(name, '.')):]
	_, known := r.whatIfs[name]
	if known || !slices.ContainsFunc(edgeEndings[:], func(e string) bool { return strings.EqualFold(e, ending) }) ||
		slices.Contains(r.Inputs, name) || slices.Contains(r.Actions, name) {
		return nil
	}
	return fmt.Errorf("%.140q is no what-if of this game; the nearest is %s", name, spec.Nearest(name[:min(len(name), longest)], r.WhatIfs()))
}

func number(name string, value any) (float64, error) {
	read, err := recipe.Number(name, value)
	if err == nil && math.Abs(read) > MaxValue {
		err = fmt.Errorf("%s is %g, past the limit of ±%g", name, read, MaxValue)
	}
	return read, err
}
