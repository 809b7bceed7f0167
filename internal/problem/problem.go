// Package problem says what is decided. Each kind of problem has a sub-package
// with its spec, costs, limits and decoders: all that a controller needs of it.
package problem

import (
	"time"

	"github.com/edgerule/edgerule/internal/safetensors"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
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
	// NewDecoder returns the decoder of that name for a prediction of so many
	// values, with the arrays that were learnt for it. It checks all three, since
	// they come from a file.
	NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (Decoder, error)
}

// Decoder turns a prediction into a feasible decision, whatever the prediction
// holds, NaN included. It is a Planner or a Decider, and serves one goroutine at a time.
type Decoder interface {
	// Lookback returns how much history it reads.
	Lookback() time.Duration
}
