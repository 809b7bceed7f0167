package convex

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/convex/conic"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/projector"
)

// The decoders' names.
const (
	// Project takes a decision, and makes it feasible.
	Project = "project"
	// Solve takes a forecast of the outcome, and finds the best decision for it.
	Solve = "solve"
)

// Learnt is what a decoder holds beside the spec.
type Learnt struct {
	// Frame has the best constant decision as its center.
	Frame Frame
	// Errors are the scenarios of a solve, by rows: each is added to the forecast.
	Errors []float64
	// Custom counts the constraints that only the program which trained the model can supply.
	Custom int
}

// Arrays returns l as a model file holds it.
func (l Learnt) Arrays() map[string]safetensors.Tensor {
	arrays := map[string]safetensors.Tensor{}
	for name, values := range map[string][]float64{
		"center": l.Frame.Center, "scale": l.Frame.Scale, "forecast_errors": l.Errors, "custom_constraints": {float64(l.Custom)},
	} {
		if len(values) > 0 {
			arrays[name] = safetensors.NewTensor(safetensors.F64, values, len(values))
		}
	}
	return arrays
}

// ReadLearnt checks and returns a model file's arrays.
func (p *Program) ReadLearnt(arrays map[string]safetensors.Tensor) (Learnt, error) {
	read := func(name string) []float64 { return safetensors.Values[float64](arrays[name]) }
	l := Learnt{Frame: Frame{read("center"), read("scale")}, Errors: read("forecast_errors")}
	custom := read("custom_constraints")
	n := len(p.Variables)
	outcomes := len(p.Outcomes)
	switch {
	case len(l.Frame.Center) != n || len(l.Frame.Scale) != n || len(custom) != 1 || len(l.Errors)%max(1, outcomes) != 0 || len(l.Errors) > p.MaxScenarios()*outcomes:
		return l, errors.New("its decoder's arrays do not fit its spec")
	case !allFinite(l.Frame.Center) || !allFinite(l.Errors) || !(custom[0] >= 0 && custom[0] <= maxLimits),
		slices.ContainsFunc(l.Frame.Scale, func(s float64) bool { return !(s > 0) || s != PowerOfTwo(s) }):
		return l, errors.New("its decoder's arrays hold impossible values")
	}
	l.Custom = int(custom[0])
	return l, nil
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !isFinite(v) })
}

// Decider is the decoder of a convex model.
type Decider struct {
	learnt          Learnt
	solves          bool
	now             *Case
	inputs, outcome []float64
}

// NewDecider returns the decoder of that name for a prediction of so many values.
func (p *Program) NewDecider(name string, predicted int, learnt Learnt) (*Decider, error) {
	d := &Decider{learnt: learnt, solves: name == Solve, now: p.NewCase(learnt.Frame, nil), outcome: make([]float64, len(p.Outcomes))}
	switch {
	case name == Project && predicted == len(p.Variables):
		d.inputs = make([]float64, p.limitInputs)
	case name == Solve && predicted == len(p.Outcomes) && learnt.Custom == 0:
		d.inputs = make([]float64, len(p.Inputs))
	default:
		return nil, fmt.Errorf("this convex problem has no decoder %.40q for %d predicted values", name, predicted)
	}
	return d, nil
}

// Constrain supplies the constraints that the model was trained with, and that its file cannot hold.
func (d *Decider) Constrain(custom []projector.Constraint) error {
	if len(custom) != d.learnt.Custom || slices.Contains(custom, nil) {
		return fmt.Errorf("the model was trained with %d custom constraints, and needs as many, none of them nil", d.learnt.Custom)
	}
	d.now = d.now.program.NewCase(d.learnt.Frame, slices.Clone(custom))
	return nil
}

// Lookback implements problem.Decoder.
func (*Decider) Lookback() time.Duration { return 0 }

// Decide implements problem.Decider.
func (d *Decider) Decide(decision *problem.Decision, prediction []float64, request problem.Request) (err error) {
	p := d.now.program
	if len(d.now.custom) != d.learnt.Custom {
		return errors.New("this model's constraints are Go code: only a program that passes them to NewRule can decide with it")
	}
	*decision = problem.Decision{
		Names: p.Variables, Values: append(decision.Values[:0], d.learnt.Frame.Center...),
		Raw: decision.Raw[:0], Binding: decision.Binding[:0], Notes: decision.Notes[:0],
	}
	decision.Notes, err = p.ReadInputs(d.inputs, request.Context, decision.Notes)
	if err != nil {
		return err
	}
	note, err := d.Decode(decision.Values, prediction, d.inputs)
	if err != nil {
		return d.withValues(err)
	}
	if note != "" {
		decision.Notes = append(decision.Notes, note)
	}
	decision.Binding = d.now.Binding(decision.Binding, decision.Values)
	return nil
}

// withValues adds the live limits to an error that they caused.
func (d *Decider) withValues(err error) error {
	var values []string
	for i, input := range d.now.program.Inputs[:d.now.program.limitInputs] {
		values = append(values, fmt.Sprintf("%s = %g", input.Name, d.inputs[i]))
	}
	if len(values) == 0 {
		return err
	}
	return fmt.Errorf("no decision with %s: %w", phrase.FirstFew(values), err)
}

// Decode writes the feasible decision for a prediction into dst, and says so if it took a fallback.
func (d *Decider) Decode(dst, prediction, inputs []float64) (note string, err error) {
	const fallback = ": used the best constant decision, within the limits"
	d.now.Set(inputs, nil)
	switch {
	case !allFinite(prediction):
		note = "the prediction is not a number" + fallback
	case !d.solves:
		return "", d.now.Project(dst, prediction)
	default:
		err := d.solve(dst, prediction, inputs)
		switch {
		case err == nil:
			return "", nil
		case errors.Is(err, conic.ErrInexact):
			return "the decision keeps every limit, but may not be the cheapest: " + err.Error(), nil
		case errors.Is(err, ErrUnbounded):
			note = "the cost has no minimum at this forecast" + fallback
		default:
			note = "the cost has no finite value at this forecast" + fallback
		}
	}
	return note, d.now.Project(dst, d.learnt.Frame.Center)
}

func (d *Decider) solve(dst, forecast, inputs []float64) error {
	if err := d.now.BeginSolve(); err != nil {
		return err
	}
	for first := 0; first == 0 || first < len(d.learnt.Errors); first += max(1, len(forecast)) {
		copy(d.outcome, forecast)
		if len(d.learnt.Errors) > 0 {
			floats.Add(d.outcome, d.learnt.Errors[first:][:len(forecast)])
		}
		d.now.Set(inputs, d.outcome)
		d.now.AddScenario()
	}
	return d.now.FinishSolve(dst)
}

// ReadInputs fills dst with the first of the program's Inputs, and appends a sentence to notes for each default that it takes.
func (p *Program) ReadInputs(dst []float64, context map[string]any, notes []string) (_ []string, err error) {
	const largest = 1e15
	for i, input := range p.Inputs[:len(dst)] {
		given := lookUpIgnoringCase(context, input.Name)
		switch {
		case !recipe.IsBlank(given):
			dst[i], err = recipe.Number(input.Name, given)
			if err != nil {
				return notes, err
			}
			if math.Abs(dst[i]) > largest {
				return notes, fmt.Errorf("%s is %g, past the limit of %g", input.Name, dst[i], largest)
			}
		case input.Default != nil:
			dst[i] = *input.Default
			notes = append(notes, fmt.Sprintf("the context lacks %s: the formulas used its default, %g", input.Name, *input.Default))
		default:
			return notes, fmt.Errorf("the context lacks %s, which %s needs", input.Name, input.Key)
		}
	}
	return notes, nil
}

// lookUpIgnoringCase finds a name in any letter case, as a data file's columns are found.
func lookUpIgnoringCase(context map[string]any, name string) any {
	given, found := context[name]
	if found {
		return given
	}
	spelling := ""
	for key := range context {
		if strings.EqualFold(key, name) {
			spelling = max(spelling, key)
		}
	}
	if spelling == "" {
		return nil
	}
	return context[spelling]
}
