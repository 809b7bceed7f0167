package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/network"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/projector"
)

// maxProducts caps the work of one forward pass, so that no file can stall a controller.
const maxProducts = 1 << 32

// Rule makes a model's decisions: features, forward pass, decoder. It reuses its
// memory from one decision to the next, so it serves one goroutine at a time.
type Rule struct {
	reader    recipe.Reader
	predictor *network.Network
	planner   problem.Planner
	decider   problem.Decider
	lookback  time.Duration

	features, outputs, scratch []float32
	prediction                 []float64
	periods                    []problem.Period
}

// NewRule returns a rule with memory of its own.
func (m *Model) NewRule() (*Rule, error) {
	r := &Rule{}
	if err := r.setPredictor(m.parts.Recipe, m.parts.Predictor); err != nil {
		return nil, err
	}
	decoder, err := m.parts.Problem.NewDecoder(m.parts.Decoder, len(r.prediction), m.parts.Arrays)
	if err != nil {
		return nil, err
	}
	r.lookback = max(r.lookback, decoder.Lookback())
	r.planner, _ = decoder.(problem.Planner)
	r.decider, _ = decoder.(problem.Decider)
	return r, nil
}

func (r *Rule) setPredictor(features recipe.Recipe, predictor *network.Network) error {
	if features == nil {
		if predictor != nil {
			return errors.New("it has a predictor but no recipe")
		}
		return nil
	}
	shape := features.Shape()
	if err := shape.Validate(); err != nil {
		return err
	}
	r.reader, r.lookback = features.NewReader(), features.Lookback()
	r.features = make([]float32, shape.Rows*shape.Inputs)
	r.prediction = make([]float64, cmp.Or(shape.Predicted, shape.Rows*shape.Outputs))
	if predictor == nil {
		if r.outputs = r.features; shape.Inputs != shape.Outputs {
			return errors.New("its recipe needs a predictor")
		}
		return nil
	}
	sized := *predictor
	if sized.Hidden == 0 && sized.LinearWeights == nil {
		sized.Inputs = shape.Inputs // a constant's file has no array that gives it
	}
	if sized.Inputs != shape.Inputs || sized.Outputs != shape.Outputs || shape.Inputs == 0 {
		return fmt.Errorf("its predictor maps %d values to %d, and its recipe %d to %d", sized.Inputs, sized.Outputs, shape.Inputs, shape.Outputs)
	}
	if int64(shape.Rows)*int64(sized.Parameters()) > maxProducts {
		return fmt.Errorf("its predictor's %d weights on %d rows are past the limit of %d products", sized.Parameters(), shape.Rows, int64(maxProducts))
	}
	r.predictor = &sized
	r.outputs = make([]float32, shape.Rows*shape.Outputs)
	r.scratch = make([]float32, sized.ScratchLen())
	return nil
}

// Constrain gives the rule the constraints in Go that its model was trained with, which a file cannot hold.
func (r *Rule) Constrain(constraints []projector.Constraint) error {
	if decider, ok := r.decider.(problem.Constrainable); ok {
		return decider.Constrain(constraints)
	}
	if len(constraints) > 0 {
		return errors.New("this model was trained without custom constraints")
	}
	return nil
}

// Lookback returns how much history the rule reads.
func (r *Rule) Lookback() time.Duration { return r.lookback }

// Planner returns the decoder of a rule that decides on a schedule, and nil for one that decides on request.
func (r *Rule) Planner() problem.Planner { return r.planner }

func (r *Rule) predict(input recipe.Input) (lacks []string, err error) {
	if r.reader == nil {
		return nil, nil
	}
	if lacks, err = r.reader.Read(r.features, input); err != nil {
		return nil, err
	}
	if r.predictor != nil {
		r.predictor.Forward(r.outputs, r.features, r.scratch)
	}
	r.reader.Restore(r.prediction, r.outputs)
	return lacks, nil
}

// Plan overwrites plan with the slots from the view's moment on, feasible for
// state. Each period's prediction is made as of its planning time, so planning
// again within a period only follows the measured charge and late arrivals.
func (r *Rule) Plan(plan *problem.Plan, view series.View, state problem.State) error {
	if r.planner == nil {
		return errors.New("this model decides on request, not on a schedule")
	}
	plan.Reset()
	r.periods = r.planner.Periods(r.periods[:0], view)
	for i, period := range r.periods {
		lacks, err := r.predict(recipe.Input{History: view.Earlier(period.AsOf), Start: period.Start})
		if err == nil {
			err = r.planner.Extend(plan, period, r.prediction, view, state)
		}
		if i > 0 {
			break // tomorrow's gaps do not spoil today's plan
		}
		if err != nil {
			return err
		}
		for _, name := range lacks {
			if !slices.Contains(plan.Lacks, name) {
				plan.Lacks = append(plan.Lacks, name)
			}
		}
	}
	return nil
}

// Decide overwrites decision with the answer to request, reusing its slices.
func (r *Rule) Decide(decision *problem.Decision, request problem.Request) error {
	if r.decider == nil {
		return errors.New("this model decides on a schedule, not on request")
	}
	notes, err := r.predict(recipe.Input{History: request.History, Context: request.Context})
	if err != nil {
		return err
	}
	if err := r.decider.Decide(decision, r.prediction, request); err != nil {
		return err
	}
	decision.Raw = append(decision.Raw[:0], r.prediction...)
	decision.Notes = append(decision.Notes, notes...)
	return nil
}
