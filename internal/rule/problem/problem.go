// Package problem says what is decided. It holds the interfaces that each kind implements.
package problem

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// Problem is a kind's spec: a struct that TOML fills, with the shared sections embedded.
// Once it is valid it is only read, so goroutines may share it.
type Problem interface {
	// Shared returns the sections that every kind has.
	Shared() *spec.Common
	// Validate checks the spec, and precedes the methods below.
	Validate() error
	// Sources returns the series that decisions read.
	Sources() []series.Source
	// Step returns the length of a slot. 24 hours means a day in the spec's zone.
	Step() time.Duration
	// Recipes returns an empty recipe of each sort that is the kind's own.
	Recipes() []recipe.Recipe
	// NewDecoder returns the decoder of that name for a prediction of so many
	// values, with the arrays that were learnt for it. It checks all three, since
	// they come from a file.
	NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (Decoder, error)
}

// Decoder turns a prediction into a feasible decision, whatever the prediction
// holds, NaN included. It is a Decider or the planner of a Scheduled problem, and serves one goroutine at a time.
type Decoder interface {
	// Lookback returns how much history it reads.
	Lookback() time.Duration
}

// Rule is a model at work: its recipe, predictor and decoder.
type Rule interface {
	// Predict returns the prediction, which is valid until the next call, and the inputs that had to be filled in.
	Predict(recipe.Input) (prediction []float64, lacks []string, err error)
	Decoder() Decoder
}

// Scheduled is a Problem that decides on a schedule, and not on request.
type Scheduled interface {
	// NewTrial returns a function that makes a whole decision with rule and drops it. Each number gives another state to start from.
	NewTrial(rule Rule) func(view series.View, number int) (lacks []string, err error)
	// Typical returns a typical value of a series, for made-up inputs.
	Typical(series string) float64
}
