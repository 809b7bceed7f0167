package train

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
	"github.com/edgerule/edgerule/projector"
)

// Code is a cost and constraints g(y) ≤ 0 that a Go program supplies.
type Code struct {
	Cost interface {
		Evaluate(gradient, decision, outcome []float64) float64
	}
	Constraints []projector.Constraint
}

// CheckRange refuses bounds that cannot give a custom problem's variable its scale.
func CheckRange(name string, low, high float64) error {
	if !(low < high && max(high, -low) <= contexts.Largest) {
		return fmt.Errorf("the variable %.40q needs a finite Min below a finite Max, not %g and %g", name, low, high)
	}
	return nil
}

// CustomCandidates prepares a problem whose cost is code. Row gives each of count rows of history.
func CustomCandidates(p *convex.Problem, code Code, count int, row func(int) (context map[string]float64, outcome []float64), warn func(string, ...any)) (learn.CandidateSet, error) {
	if code.Cost == nil || slices.Contains(code.Constraints, nil) {
		return learn.CandidateSet{}, errors.New("the cost or a constraint is nil")
	}
	if count < minExamples {
		return learn.CandidateSet{}, fmt.Errorf("a rule is learnt from at least %d rows, and the history has %d", minExamples, count)
	}
	s := &trainingSet{problem: p, program: p.Program(), code: code}
	var err error
	s.fields, err = customFields(p.Context.Context, count, row)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	filter := newRowFilter(s.program.NewCase(convex.Frame{}, code.Constraints), s.program)
	features := make([]float32, s.width())
	gradient := make([]float64, len(p.Variables))
	_, firstOutcome := row(0)
	for i := range count {
		numbers, outcome := row(i)
		place := func() string { return fmt.Sprintf("history[%d]", i) }
		context := map[string]any{}
		for name, number := range numbers {
			if !math.IsNaN(number) {
				context[name] = number
			}
		}
		if len(outcome) != len(firstOutcome) {
			return learn.CandidateSet{}, fmt.Errorf("%s has %d outcomes, and the first row %d", place(), len(outcome), len(firstOutcome))
		}
		inputs, kept, err := filter.admit(context, nil, place)
		if err != nil {
			return learn.CandidateSet{}, err
		}
		if !kept {
			continue
		}
		clear(gradient)
		total := code.Cost.Evaluate(gradient, filter.y, outcome) + floats.Sum(gradient)
		if math.IsNaN(total - total) {
			return learn.CandidateSet{}, fmt.Errorf("%s: the cost or its gradient is not finite at the decision %v", place(), filter.y)
		}
		notes, err := s.fields.Read(features, context, nil)
		if err != nil {
			return learn.CandidateSet{}, fmt.Errorf("%s: %w", place(), err)
		}
		filter.tally.Add(notes, place)
		s.features = append(s.features, features...)
		s.inputs = append(s.inputs, inputs)
		s.outcomes = append(s.outcomes, outcome)
		s.example = context
	}
	if err := filter.finish(warn); err != nil {
		return learn.CandidateSet{}, err
	}
	if err := s.checkCode(); err != nil {
		return learn.CandidateSet{}, err
	}
	return s.candidates(model.Provenance{})
}

// customFields standardises each context value that changes.
func customFields(section spec.Context, count int, row func(int) (map[string]float64, []float64)) (recipe.Fields, error) {
	fields := recipe.Fields{Strict: section.Strict}
	columns := map[string][]float64{}
	if len(section.Categories) > 0 {
		return fields, spec.Invalid("context.categories", "has no use here: give each category a context value of its own, 0 or 1")
	}
	for i := range count {
		context, _ := row(i)
		for name, number := range context {
			if math.Abs(number) > contexts.Largest {
				return fields, fmt.Errorf("history[%d]: %s is %g, past the limit of %g", i, name, number, contexts.Largest)
			}
			if !math.IsNaN(number) {
				columns[name] = append(columns[name], number)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(columns)) {
		column := columns[name]
		center, deviation := stat.PopMeanStdDev(column, nil)
		field := recipe.Field{Name: name, Mean: float32(center), Deviation: float32(deviation), Low: float32(floats.Min(column)), High: float32(floats.Max(column))}
		if field.Low < field.High && field.Deviation > 0 && !hasName(section.Ignore, name) && (section.Columns == nil || hasName(*section.Columns, name)) {
			fields.List = append(fields.List, field)
		}
	}
	if fields.Width() > contexts.MaxFeatures {
		return fields, fmt.Errorf("the context has %d values, and the limit is %d", fields.Width(), contexts.MaxFeatures)
	}
	return fields, nil
}

// descend is scorer.best for a cost that is only known by its gradient: projected
// subgradient steps whose length shrinks geometrically. It returns the best point that it met.
func (j *scorer) descend(examples []int, limitsOf int) (best []float64, err error) {
	const steps, shrink = 250, 0.95
	examples = evenSample(examples, maxValidation)
	frame := j.now.Frame()
	y := slices.Clone(frame.Center)
	direction := make([]float64, len(j.y))
	least := math.Inf(1)
	length := 1.0
	for range steps {
		if err := j.at(limitsOf).Project(y, y); err != nil {
			return nil, err
		}
		clear(direction)
		cost := 0.0
		for _, example := range examples {
			cost += j.cost(y, example)
			floats.Add(direction, j.gradient)
		}
		if cost < least || best == nil {
			best = slices.Clone(y)
			least = cost
		}
		size := floats.Norm(floats.MulTo(direction, direction, frame.Scale), 2)
		if !(size > 0) {
			break
		}
		floats.AddScaled(y, -length/size, floats.MulTo(direction, direction, frame.Scale))
		length *= shrink
	}
	return best, nil
}
