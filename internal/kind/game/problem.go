package game

import (
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

func init() { model.RegisterKind("game", func() problem.Problem { return &Problem{} }) }

// Problem is a spec of kind "game".
type Problem struct {
	spec.Common
	Game    Settings `toml:"game"`
	Players []Player `toml:"player"`

	rules *Rules
}

// Validate implements [problem.Problem].
func (p *Problem) Validate() (err error) {
	if err := p.Common.Validate(); err != nil {
		return err
	}
	if len(p.Series) > 0 {
		return spec.Invalid("series", "is not read by a game: list the columns in game.context")
	}
	if err := spec.Within("train.hidden", spec.Or(p.Train.Hidden, 2), 2, MaxWidth); err != nil {
		return err
	}
	p.rules, err = NewRules(p.Game, p.Players)
	if err == nil {
		p.Game = p.rules.Settings
	}
	return err
}

// Rules returns the game that a valid spec describes.
func (p *Problem) Rules() *Rules { return p.rules }

// Step implements [problem.Problem]. A game has no slots.
func (p *Problem) Step() time.Duration { return 0 }

// NewDecoder implements [problem.Problem]. The decoder reads the request's context
// itself, in float64, so it takes no prediction.
func (p *Problem) NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (problem.Decoder, error) {
	if predicted != 0 {
		return nil, errors.New("a game takes no predictor")
	}
	learnt, err := p.rules.ReadLearnt(name, arrays)
	if err != nil {
		return nil, err
	}
	layer, err := p.rules.NewLayer(learnt)
	if err != nil {
		return nil, err
	}
	d := &decoder{rules: p.rules, scaling: learnt.Scaling, layer: layer}
	if learnt.Uncertainty != nil {
		d.intervals, err = p.rules.newIntervalSolver(learnt)
	}
	return d, err
}

// Recipes returns none, since the kind reads only a request's context.
func (p *Problem) Recipes() []recipe.Recipe { return nil }
