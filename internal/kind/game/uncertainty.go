package game

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

// NotIdentified describes a value whose interval comes more from assumptions than from the observed actions.
const NotIdentified = "not identified by this data"

// The arrays of a model file that hold an Uncertainty.
const (
	referenceArray = "uncertainty.reference"
	noiseArray     = "uncertainty.from_noise"
	openArray      = "uncertainty.left_open"
	scatterArray   = "uncertainty.scatter"
)

// mostDraws bounds the solves that one what-if takes.
const mostDraws = 64

// Uncertainty says how far the true game may be from the learnt one, in scaled units.
type Uncertainty struct {
	// Reference is the quadratic game that explains the observed actions best. It and the
	// deviations are laid out as utility.Costs.Quadratic.
	Reference []float64
	// FromNoise are random deviations from it that the noise in the actions could have
	// caused. LeftOpen are as many that would not have changed the observed actions.
	FromNoise, LeftOpen [][]float64
	// Scatter is the standard deviation of each observed action around its prediction.
	Scatter []float64
}

// Interval is a range that is meant to hold the truth 95 times in 100.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Identified is false where the range rests on how large coefficients usually are, and not on the data.
	Identified bool `json:"identified"`
}

// Spread is the variances of a value, by their source.
type Spread struct {
	FromNoise, LeftOpen, Scatter float64
}

// Reach returns the distance from a value to the end of its interval.
func (u *Uncertainty) Reach(s Spread) float64 {
	// This is Student's 97.5 % point to first order, since the variances come from few draws.
	quantile := 1.96 + 2.4/float64(len(u.FromNoise))
	return quantile * math.Sqrt(s.FromNoise+s.LeftOpen+s.Scatter)
}

// Identified reports whether the observed actions determine a value whose usual size is unit.
func (s Spread) Identified(unit float64) bool {
	const negligible = 0.02
	return s.LeftOpen <= s.FromNoise || math.Sqrt(s.LeftOpen) <= negligible*unit
}

func (u *Uncertainty) addArrays(arrays map[string]safetensors.Tensor) {
	const largestHalf = 65504
	n := len(u.Scatter)
	terms := len(u.Reference) / n
	arrays[referenceArray] = safetensors.NewTensor(safetensors.F32, u.Reference, n, terms)
	arrays[scatterArray] = safetensors.NewTensor(safetensors.F32, u.Scatter, n)
	for name, draws := range map[string][][]float64{noiseArray: u.FromNoise, openArray: u.LeftOpen} {
		values := slices.Concat(draws...)
		for i, value := range values {
			values[i] = max(-largestHalf, min(largestHalf, value))
		}
		arrays[name] = safetensors.NewTensor(safetensors.F16, values, len(draws), n, terms)
	}
}

// readUncertainty returns nil for a model file that was trained without one.
func readUncertainty(arrays map[string]safetensors.Tensor, n, terms int) (*Uncertainty, error) {
	shape := arrays[noiseArray].Shape
	if shape == nil {
		return nil, nil
	}
	if len(shape) != 3 || shape[0] < 1 || shape[0] > mostDraws {
		return nil, fmt.Errorf("its array %s must have 1 to %d draws", noiseArray, mostDraws)
	}
	reference, referenceErr := ReadArray(arrays, referenceArray, n, terms)
	scatter, scatterErr := ReadArray(arrays, scatterArray, n)
	fromNoise, noiseErr := ReadArray(arrays, noiseArray, shape[0], n, terms)
	leftOpen, openErr := ReadArray(arrays, openArray, shape[0], n, terms)
	if err := errors.Join(referenceErr, scatterErr, noiseErr, openErr); err != nil {
		return nil, err
	}
	if !equilibrium.Monotone(make([]float64, n*n), reference, n, 0) {
		return nil, fmt.Errorf("its array %s is not monotone", referenceArray)
	}
	return &Uncertainty{
		Reference: reference, Scatter: scatter,
		FromNoise: slices.Collect(slices.Chunk(fromNoise, n*terms)), LeftOpen: slices.Collect(slices.Chunk(leftOpen, n*terms)),
	}, nil
}
