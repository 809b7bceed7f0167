// Package learn holds the learning methods. A kind's workstation half builds its
// candidates from them, and the trainer tries those and keeps the best.
package learn

import (
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
)

// Method is a value of --method.
type Method string

// The methods. Auto tries the candidates of every method.
const (
	Auto     Method = "auto"
	ALMSGDA  Method = "alm-sgda"
	PDL      Method = "pdl"
	Forecast Method = "forecast"
	Task     Method = "task"
)

// Methods is the list of methods that users can ask for.
var Methods = []Method{Auto, ALMSGDA, PDL, Forecast, Task}

// CandidateSet is a problem with its training data, ready to be learnt.
type CandidateSet struct {
	// Candidates are tried in order, and an earlier one wins a tie. Quick ones
	// go first, so that an interrupted run has something to keep.
	Candidates []Candidate
	// Provenance holds the range of the data, the number of examples and the cost's unit.
	Provenance model.Provenance
}

// Candidate is one way to use a method.
type Candidate struct {
	Method Method
	// Name says in a few words what is fitted.
	Name string
	// Baseline marks a candidate that Auto leaves out.
	Baseline bool
	// Try fits and validates. Once the run is stopped it returns its best so far.
	Try func(Run) (Trial, error)
}

// Trial is a candidate's result.
type Trial struct {
	// Cost is the mean cost of its decisions on validation data, the same data
	// for every candidate of a CandidateSet; NaN if there is none.
	Cost  float64
	Curve []model.CurvePoint
	// Unproven says that any lead over the course's first candidate may be chance, so that one is kept if it was tried.
	Unproven bool
	// Finish makes the chosen candidate's final fit, which may use the validation
	// data too. Once the run is stopped it returns at once with what Try found.
	Finish func(Run) (Fitted, error)
}

// Fitted is a finished rule, before it is cut to its size budget.
type Fitted struct {
	Parts model.Parts
	// Features are training rows on which a thinner predictor must match this one.
	Features []float32
	// Score returns the validation cost with another predictor in this one's place. It may be nil.
	Score func(*network.Network) (float64, error)
}
