// Package model holds the model file, and the rule that it describes: a recipe
// that makes features, a predictor, and a decoder that makes the decision feasible.
package model

import (
	"fmt"
	"io"
	"os"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// MaxBytes is the size of the largest model file that is read or written.
const MaxBytes = 256 << 20

// Parts is what a model is made of.
type Parts struct {
	Problem problem.Problem
	// Recipe and Predictor are nil where nothing needs predicting. A recipe
	// without a predictor hands its features to the decoder.
	Recipe    recipe.Recipe
	Predictor *network.Network
	// HalfPrecision stores the predictor's matrices as float16.
	HalfPrecision bool
	// Decoder is the name passed to Problem.NewDecoder, and Arrays holds the decoder's learnt values.
	Decoder string
	Arrays  map[string]safetensors.Tensor
	// Example is a context that a request may hold, for the kinds that take requests.
	Example    map[string]any
	Provenance Provenance
}

// Model is a valid model file. It never changes, so goroutines may share it.
type Model struct {
	parts    Parts
	spec     string
	checksum string
	data     []byte
}

// New returns the model made of parts, exactly as a controller will read it from its file.
func New(parts Parts) (*Model, error) {
	data, err := encode(parts)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Load reads the model file at path.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	m, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Save writes the model to path atomically.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.data) }

// Bytes returns the model's file. The caller must not change it.
func (m *Model) Bytes() []byte { return m.data }

// ID returns the first 12 digits of the checksum, which identify the model in plans and logs.
func (m *Model) ID() string { return m.checksum[:12] }

// Spec returns the spec as TOML, with the defaults that it was trained under.
func (m *Model) Spec() string { return m.spec }

// Parts returns what the model is made of. The caller must not change what they point to.
func (m *Model) Parts() Parts { return m.parts }
