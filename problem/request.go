package problem

import "github.com/edgerule/edgerule/internal/series"

// Decider is the decoder of a kind that decides on request.
type Decider interface {
	Decoder
	// Decide overwrites decision, reusing its slices.
	Decide(decision *Decision, prediction []float64, request Request) error
}

// Request asks for one decision.
type Request struct {
	// Context holds values by name: float64, string or bool, as JSON gives them.
	Context map[string]any
	// History is the series as of the request. It may be left out.
	History series.View
}

// Decision answers a Request.
type Decision struct {
	// Names and Values are the items, variables or actions. Callers must not change Names.
	Names  []string
	Values []float64
	// Raw is what the predictor gave, before the decoder.
	Raw []float64
	// Binding names the limits that the decision touches.
	Binding []string
	// Notes state each fallback or caveat, such as a missing field that was filled in.
	Notes []string
	// Measures holds the kind's own figures, such as a game's "d_gap".
	Measures map[string]float64
}
