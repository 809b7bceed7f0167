// Package game is the kind that predicts what rivals will do: the Nash equilibrium
// of utilities that were learnt from their observed play.
package game

import (
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/play"
	"github.com/edgerule/edgerule/internal/safetensors"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/problem"
)

// Spec is the spec of a game.
type Spec struct {
	spec.Common
	Game    play.Settings `toml:"game"`
	Players []play.Player `toml:"player"`

	rules *play.Rules
}

// New returns a spec that holds the defaults.
func New() problem.Problem { return &Spec{} }

// Validate implements [problem.Problem].
func (s *Spec) Validate() (err error) {
	if err := s.Common.Validate(); err != nil {
		return err
	}
	if len(s.Series) > 0 {
		return spec.Invalid("series", "is not read by a game: list the columns in game.context")
	}
	if err := spec.Within("train.hidden", spec.Or(s.Train.Hidden, 2), 2, play.MaxWidth); err != nil {
		return err
	}
	if s.rules, err = play.NewRules(s.Game, s.Players); err == nil {
		s.Game = s.rules.Settings
	}
	return err
}

// Rules returns the game that a valid spec describes.
func (s *Spec) Rules() *play.Rules { return s.rules }

// Step implements [problem.Problem]. A game has no slots.
func (s *Spec) Step() time.Duration { return 0 }

// NewDecoder implements [problem.Problem]. The decoder reads the request's context
// itself, in float64, so it takes no prediction.
func (s *Spec) NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (problem.Decoder, error) {
	if predicted != 0 {
		return nil, errors.New("a game takes no predictor")
	}
	learnt, err := s.rules.ReadLearnt(name, arrays)
	if err != nil {
		return nil, err
	}
	layer, err := s.rules.NewLayer(learnt)
	if err != nil {
		return nil, err
	}
	return &decoder{rules: s.rules, scaling: learnt.Scaling, layer: layer}, nil
}
