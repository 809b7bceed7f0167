package train

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
)

// scaler holds each feature's mean and standard deviation.
type scaler struct {
	means, scales []float32
}

// standardise gives each feature of rows a mean of 0 and a standard deviation of 1, in place.
func standardise(rows []float32, inputs int) scaler {
	// A feature that hardly moved in training, such as the season in a short history, must not be magnified.
	const leastScale = 0.1
	count := float64(len(rows) / inputs)
	sums := make([]float64, inputs)
	squares := make([]float64, inputs)
	for row := range slices.Chunk(rows, inputs) {
		for j, value := range row {
			sums[j] += float64(value)
			squares[j] += float64(value) * float64(value)
		}
	}
	var s scaler
	for j, sum := range sums {
		variance := squares[j]/count - sum*sum/count/count
		s.means = append(s.means, float32(sum/count))
		s.scales = append(s.scales, float32(math.Sqrt(max(variance, leastScale*leastScale))))
	}
	for row := range slices.Chunk(rows, inputs) {
		for j := range row {
			row[j] = (row[j] - s.means[j]) / s.scales[j]
		}
	}
	return s
}

// restore returns a copy of standardised rows as the recipe wrote them.
func (s scaler) restore(rows []float32) []float32 {
	restored := make([]float32, len(rows))
	for at, value := range rows {
		j := at % len(s.means)
		restored[at] = value*s.scales[j] + s.means[j]
	}
	return restored
}

// absorb returns the network that gives the same outputs from features as the recipe writes them.
func (s scaler) absorb(n *network.Network) *network.Network {
	n = n.Clone()
	rescale := func(weights, bias []float32) {
		for at := range weights {
			j := at / len(bias)
			weights[at] /= s.scales[j]
			bias[at%len(bias)] -= weights[at] * s.means[j]
		}
	}
	rescale(n.HiddenWeights, n.HiddenBias)
	rescale(n.LinearWeights, n.OutputBias)
	return n
}
