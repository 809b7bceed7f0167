// Package learn holds the learning methods. A kind's training side builds its
// candidates from them, and the trainer tries those and chooses one.
package learn

import (
	"gonum.org/v1/gonum/stat"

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
	Value    Method = "value"
	// Simple marks a rule that learns nothing. Auto takes it only if the rule that it would choose is no better.
	Simple Method = "simple"
)

// Methods is the list of methods that users can ask for.
var Methods = []Method{Auto, ALMSGDA, PDL, Forecast, Task, Value}

// CandidateSet is a problem with its training data, ready to be learnt.
type CandidateSet struct {
	// Candidates are tried in order. Quick ones go first, so that an interrupted run has
	// something to keep. The simplest one that no other leads by more than luck is chosen.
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
	// Complexity ranks the candidates that differ by no more than luck: the lowest wins, and
	// among equals the earliest. Give the mean of several candidates a lower one than theirs.
	Complexity int
	// AnyLeadCounts lets the candidate beat another without passing the test for luck. It is for
	// one that does little harm when it is chosen by luck, such as a constant decision.
	AnyLeadCounts bool
	// Try fits and validates. Once the run is stopped it returns its best so far.
	Try func(Run) (Trial, error)
}

// Trial is a candidate's result.
type Trial struct {
	// Costs holds the cost of each validation period, in time order. The periods are the same
	// for every candidate of a CandidateSet. It is empty if nothing is held out.
	Costs []float64
	Curve []model.CurvePoint
	// RequiredLead is the share of a rival's cost by which this candidate must also lead to
	// beat it. It is for a fit with a fault that the validation cost does not show.
	RequiredLead float64
	// Finish makes the chosen candidate's final fit, which may use the validation
	// data too. Once the run is stopped it returns at once with what Try found.
	Finish func(Run) (Fitted, error)
}

// Cost returns the mean validation cost, or NaN if nothing is held out.
func (t Trial) Cost() float64 { return stat.Mean(t.Costs, nil) }

// Fitted is a finished rule, before it is cut to its size budget.
type Fitted struct {
	Parts model.Parts
	// Features are training rows on which a thinner predictor must match this one.
	Features []float32
	// Score returns the validation cost with another predictor in this one's place. It may be nil.
	Score func(*network.Network) (float64, error)
}
