// Package problem holds the interfaces that each kind of problem implements.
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
	// Validate checks the spec. Call it before the methods below.
	Validate() error
	// Sources returns the series that decisions read.
	Sources() []series.Source
	// Step returns the length of a slot. 24 hours means a day in the spec's zone.
	Step() time.Duration
	// Recipes returns an empty value of each recipe that the kind defines.
	Recipes() []recipe.Recipe
	// NewDecoder returns the named decoder, for a prediction of the given length and with its learnt
	// arrays. It checks all three, since they come from a file.
	NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (Decoder, error)
}

// Decoder turns any prediction, even one with NaNs, into a feasible decision. It is either a Decider
// or the planner of a Scheduled problem. It is not safe for concurrent use.
type Decoder interface {
	// Lookback returns how much history it reads.
	Lookback() time.Duration
}

// Rule is a loaded model: its recipe, predictor and decoder.
type Rule interface {
	// Predict returns the prediction, which is valid until the next call, and the inputs that had to be filled in.
	Predict(recipe.Input) (prediction []float64, missing []string, err error)
	Decoder() Decoder
}

// Scheduled is a Problem that decides on a schedule, and not on request.
type Scheduled interface {
	// NewTrial returns a function that makes a full decision with rule and discards it, for dry runs. Each
	// number selects a different starting state.
	NewTrial(rule Rule) func(view series.View, number int) (missing []string, err error)
	// Typical returns a typical value of a series, for made-up inputs.
	Typical(series string) float64
}
