// Package problem says what is decided: a request and its decision and, for a
// problem that no spec can state, a cost and constraints in Go.
package problem

// Request asks for one decision.
type Request struct {
	// Context holds values by name: float64, string or bool, as JSON gives them.
	Context map[string]any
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
