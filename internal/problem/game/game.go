// Package game is the kind that predicts what rivals will do: the Nash equilibrium
// of utilities that were learnt from their observed play.
package game

import (
	"github.com/edgerule/edgerule/internal/play"
	"github.com/edgerule/edgerule/internal/problem"
)

// New returns an empty spec of kind "game".
func New() problem.Problem { return &play.Problem{} }
