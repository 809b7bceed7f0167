package problem

import (
	"github.com/edgerule/edgerule/internal/data/series"
	public "github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/projector"
)

// Decider is the decoder of a kind that decides on request.
type Decider interface {
	Decoder
	// Decide overwrites decision, reusing its slices.
	Decide(decision *Decision, prediction []float64, request Request) error
}

// Rememberer is a Decider whose later decisions read what its earlier ones were.
type Rememberer interface {
	// Remember calls put with each value that the last decision adds to the history.
	Remember(decision *Decision, history series.View, put func(name string, point series.Point))
}

// Constrainable is a Decider that may have been trained with constraints written in Go. It must be
// given them again after loading.
type Constrainable interface {
	Constrain([]projector.Constraint) error
}

// Request asks for one decision.
type Request struct {
	// Context holds values by name: float64, string or bool, as JSON gives them.
	Context map[string]any
	// History is the series as of the request. It may be left out.
	History series.View
}

// Decision answers a Request. It is the public type, so a program that embeds a rule gets it without a copy.
type Decision = public.Decision
