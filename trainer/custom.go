package trainer

import (
	"context"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	convextrain "github.com/edgerule/edgerule/internal/kind/convex/train"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
)

// Observation is one row of history.
type Observation struct {
	// Context is what was known when deciding, by the names that requests will use. NaN is a missing value.
	Context map[string]float64
	// Outcome is what the cost gets.
	Outcome []float64
}

// TrainCustom learns a rule for a problem from its history, oldest first.
// Options.Set takes the keys of [train] and [context]. If ctx ends first, it
// returns the best model so far.
func TrainCustom(ctx context.Context, custom problem.Custom, history []Observation, options Options) (*model.Model, error) {
	p, err := convexSpec(custom, options.Set)
	if err != nil {
		return nil, err
	}
	code := convextrain.Code{Cost: custom.Cost, Constraints: custom.Constraints}
	set, err := convextrain.CustomCandidates(p, code, len(history), func(i int) (map[string]float64, []float64) {
		return history[i].Context, history[i].Outcome
	}, options.run().Warnf)
	if err != nil {
		return nil, err
	}
	m, err := train.Fit(ctx, set, p.Train, options.run())
	return (*model.Model)(m), err
}

// convexSpec returns what a model file can hold of c, as a convex spec.
func convexSpec(c problem.Custom, assignments []string) (*convex.Problem, error) {
	document, err := spec.Parse("Options.Set", nil)
	if err == nil {
		err = document.Set(assignments...)
	}
	var settings struct {
		Train   spec.Train   `toml:"train"`
		Context spec.Context `toml:"context"`
	}
	if err == nil {
		err = document.Decode(&settings)
	}
	if err != nil {
		return nil, err
	}
	p := &convex.Problem{Common: spec.Common{Kind: convex.Kind, Train: settings.Train}, Context: convex.Context{Context: settings.Context}}
	p.Constraints = c.Formulas
	for _, v := range c.Variables {
		if err := convextrain.CheckRange(v.Name, v.Min, v.Max); err != nil {
			return nil, err
		}
		p.Variables = append(p.Variables, convex.Variable{Name: v.Name, Min: []float64{v.Min}, Max: []float64{v.Max}})
	}
	return p, p.Validate()
}
