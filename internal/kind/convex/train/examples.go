package train

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// examples are the rows of the user's files that have an outcome and a feasible decision.
type examples struct {
	contexts         *contexts.Table
	rows             []int
	inputs, outcomes [][]float64
}

// checkColumns refuses a name that is neither defined in the spec nor a column of the data.
func checkColumns(rows *table.Rows, p *convex.Problem) error {
	for _, name := range slices.Sorted(maps.Keys(p.Outcomes)) {
		for _, column := range p.Outcomes[name] {
			if !rows.Has(column) {
				return spec.Invalid("outcomes."+name, "names %.40q, which the data lacks; the nearest column is %q", column, spec.Nearest(column, rows.Columns()))
			}
		}
	}
	known := slices.Concat(p.Program().Variables, slices.Sorted(maps.Keys(p.Outcomes)), slices.Sorted(maps.Keys(p.Define)), rows.Columns())
	for _, v := range p.Variables {
		known = append(known, v.Name)
	}
	for _, input := range p.Program().Inputs {
		if input.Default == nil && !rows.Has(input.Name) {
			return spec.Invalid(input.Key, "reads %.40q, which is neither a name in the spec nor a column of the data; the nearest is %q", input.Name, spec.Nearest(input.Name, known))
		}
	}
	return nil
}

// readExamples reads the chosen rows. It leaves out, with a warning, those that
// lack a value or whose limits conflict, unless that is most of them.
func readExamples(rows *table.Rows, chosen []int, program *convex.Program, fields recipe.Fields, warn func(string, ...any)) (*examples, error) {
	read, err := contexts.Read(rows, fields, program.InputNames()...)
	if err != nil {
		return nil, err
	}
	columns := make([][]float64, len(program.Outcomes))
	for k, name := range program.Outcomes {
		columns[k], err = rows.Numbers(name)
		if err != nil {
			return nil, err
		}
	}
	e := &examples{contexts: read}
	filter := newRowFilter(program.NewCase(convex.Frame{}, nil), program)
	var context map[string]any
	for _, row := range chosen {
		outcome := make([]float64, len(columns))
		for k, column := range columns {
			outcome[k] = column[row]
		}
		context = read.Context(context, row)
		inputs, kept, err := filter.admit(context, outcome, func() string { return rows.Place(row) })
		if err != nil {
			return nil, err
		}
		if kept {
			e.rows = append(e.rows, row)
			e.inputs = append(e.inputs, inputs)
			e.outcomes = append(e.outcomes, outcome)
		}
	}
	return e, filter.finish(warn)
}

// rowFilter keeps the usable rows, warns of those that it leaves out, and fails on one that is not convex.
type rowFilter struct {
	program *convex.Program
	now     *convex.Case
	y       []float64
	tally   contexts.Tally

	kept, conflicts int
	// first is why the first row was left out, and firstConflict the first such conflict.
	first, firstConflict error
}

func newRowFilter(now *convex.Case, program *convex.Program) *rowFilter {
	return &rowFilter{program: program, now: now, y: make([]float64, len(program.Variables))}
}

func (s *rowFilter) admit(context map[string]any, outcome []float64, place func() string) (inputs []float64, kept bool, err error) {
	inputs = make([]float64, len(s.program.Inputs))
	notes, fault := s.program.ReadInputs(inputs, context, nil)
	if fault == nil {
		fault = s.check(inputs, outcome)
	}
	if fault == nil {
		s.kept++
		s.tally.Add(notes, place)
		return inputs, true, nil
	}
	located := fmt.Errorf("%s: %w", place(), fault)
	_, concave := errors.AsType[*convex.NotConvexError](fault)
	if concave {
		return nil, false, located
	}
	if s.first == nil {
		s.first = located
	}
	_, conflict := errors.AsType[*convex.ConflictError](fault)
	if conflict {
		s.conflicts++
		if s.conflicts == 1 {
			s.firstConflict = located
		}
	}
	s.tally.Add([]string{"left out, because " + fault.Error()}, place)
	return nil, false, nil
}

func (s *rowFilter) check(inputs, outcome []float64) error {
	for k, name := range s.program.Outcomes {
		if math.IsNaN(outcome[k]) {
			return fmt.Errorf("%s is missing", name)
		}
		if math.Abs(outcome[k]) > contexts.Largest {
			return fmt.Errorf("%s is past the limit of %g", name, contexts.Largest)
		}
	}
	s.now.Set(inputs, outcome)
	err := s.now.CheckCost()
	if err != nil || s.kept > 0 && !s.program.HasLiveLimits() {
		return err
	}
	return s.now.Project(s.y, s.y)
}

func (s *rowFilter) finish(warn func(string, ...any)) error {
	switch {
	case s.conflicts > s.kept:
		return fmt.Errorf("the constraints leave no decision in %d rows, such as %w", s.conflicts, s.firstConflict)
	case s.kept == 0:
		return fmt.Errorf("no row can be used: %w", s.first)
	}
	s.tally.Tell(warn)
	return nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
