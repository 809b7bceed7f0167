package convex

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

func init() { model.RegisterKind("convex", func() problem.Problem { return &Problem{} }) }

// Kind is the spec's kind.
const Kind = "convex"

// Problem is a spec of kind "convex".
type Problem struct {
	spec.Common
	Spec
	Context Context `toml:"context,omitempty"`

	program *Program
}

// Validate implements problem.Problem.
func (p *Problem) Validate() (err error) {
	if err := p.Common.Validate(); err != nil {
		return err
	}
	if len(p.Series) > 0 {
		return spec.Invalid("series", "has no use in a convex problem, whose context comes with each request")
	}
	if err := p.Context.validate(); err != nil {
		return err
	}
	p.program, err = p.compile()
	return err
}

// Program returns what a valid spec compiles to.
func (p *Problem) Program() *Program { return p.program }

// Step implements problem.Problem. No series has slots here.
func (*Problem) Step() time.Duration { return 24 * time.Hour }

// NewDecoder implements problem.Problem.
func (p *Problem) NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (problem.Decoder, error) {
	learnt, err := p.program.ReadLearnt(arrays)
	if err != nil {
		return nil, err
	}
	decider, err := p.program.NewDecider(name, predicted, learnt)
	if err != nil {
		return nil, err
	}
	return decider, nil
}

// Recipes returns none, since the kind reads only a request's context.
func (p *Problem) Recipes() []recipe.Recipe { return nil }
