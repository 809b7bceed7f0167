package model

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/projector"
)

// maxProducts caps the work of one forward pass, so that no file can stall a controller.
const maxProducts = 1 << 32

// Rule makes a model's decisions: features, forward pass, decoder. It reuses its memory between
// decisions, so it is not safe for concurrent use.
type Rule struct {
	reader    recipe.Reader
	tables    recipe.TableReader
	predictor *network.Network
	decoder   problem.Decoder
	decider   problem.Decider
	lookback  time.Duration

	features, outputs, scratch []float32
	prediction                 []float64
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
	r.decoder = decoder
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
	r.reader = features.NewReader()
	r.lookback = features.Lookback()
	r.features = make([]float32, shape.Rows*shape.Inputs)
	r.prediction = make([]float64, cmp.Or(shape.Predicted, shape.Rows*shape.Outputs))
	if predictor == nil {
		r.outputs = r.features
		if shape.Inputs != shape.Outputs {
			return errors.New("its recipe needs a predictor")
		}
		return nil
	}
	sized := *predictor
	if sized.Hidden == 0 && sized.LinearWeights == nil {
		sized.Inputs = shape.Inputs // a constant predictor stores no array that gives its number of inputs
	}
	if sized.Inputs != shape.Inputs || sized.Outputs != shape.Outputs || shape.Inputs == 0 {
		return fmt.Errorf("its predictor maps %d values to %d, and its recipe %d to %d", sized.Inputs, sized.Outputs, shape.Inputs, shape.Outputs)
	}
	if int64(shape.Rows)*int64(sized.Parameters()) > maxProducts {
		return fmt.Errorf("its predictor's %d weights on %d rows are past the limit of %d products", sized.Parameters(), shape.Rows, int64(maxProducts))
	}
	r.predictor = &sized
	r.tables, _ = r.reader.(recipe.TableReader)
	r.outputs = make([]float32, shape.Rows*shape.Outputs)
	r.scratch = make([]float32, sized.ScratchLen())
	return nil
}

// Constrain gives the rule the constraints in Go that its model was trained with, which a file cannot hold.
func (r *Rule) Constrain(constraints []projector.Constraint) error {
	decider, ok := r.decider.(problem.Constrainable)
	if ok {
		return decider.Constrain(constraints)
	}
	if len(constraints) > 0 {
		return errors.New("this model was trained without custom constraints")
	}
	return nil
}

// Lookback returns how much history the rule reads.
func (r *Rule) Lookback() time.Duration { return r.lookback }

// Decoder returns the rule's decoder.
func (r *Rule) Decoder() problem.Decoder { return r.decoder }

// OnRequest reports whether the rule decides on request, and not on a schedule.
func (r *Rule) OnRequest() bool { return r.decider != nil }

// Predict runs the recipe and the predictor. The prediction is valid until the next call.
func (r *Rule) Predict(input recipe.Input) (prediction []float64, missing []string, err error) {
	if r.reader == nil {
		return nil, nil, nil
	}
	missing, err = r.computeOutputs(input)
	if err != nil {
		return nil, nil, err
	}
	r.reader.Restore(r.prediction, r.outputs)
	return r.prediction, missing, nil
}

func (r *Rule) computeOutputs(input recipe.Input) (missing []string, err error) {
	if r.tables != nil {
		table, missing, err := r.tables.ReadTable(input)
		if err == nil {
			r.predictor.ForwardTable(r.outputs, table, r.scratch)
		}
		return missing, err
	}
	missing, err = r.reader.Read(r.features, input)
	if err == nil && r.predictor != nil {
		r.predictor.Forward(r.outputs, r.features, r.scratch)
	}
	return missing, err
}

// Decide overwrites decision with the answer to request, reusing its slices.
func (r *Rule) Decide(decision *problem.Decision, request problem.Request) error {
	if r.decider == nil {
		return errors.New("this model decides on a schedule, not on request")
	}
	_, notes, err := r.Predict(recipe.Input{History: request.History, Context: request.Context})
	if err != nil {
		return err
	}
	decision.Raw = decision.Raw[:0]
	if err := r.decider.Decide(decision, r.prediction, request); err != nil {
		return err
	}
	if len(decision.Raw) == 0 { // a decider sums up a prediction that is too long to log
		decision.Raw = append(decision.Raw, r.prediction...)
	}
	decision.Notes = append(decision.Notes, notes...)
	return nil
}
