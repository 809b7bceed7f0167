package kernel

import "math"

// ReLU replaces each value by max(value, 0). NaN stays NaN.
func ReLU(values []float32) { active.relu(values) }

// Sigmoid replaces each value by 1/(1 + exp(−value)), to within 2e-7. NaN stays NaN.
func Sigmoid(values []float32) { active.sigmoid(values) }

// ReLUSlope multiplies each gradient by ReLU's slope where it gave that activation; the slope at 0 is 0.
func ReLUSlope(gradients, activations []float32) {
	active.reluSlope(gradients, activations[:len(gradients)])
}

// SigmoidSlope multiplies each gradient by activation·(1 − activation).
func SigmoidSlope(gradients, activations []float32) {
	active.sigmoidSlope(gradients, activations[:len(gradients)])
}

// sigmoidTerms holds constants shared with the assembly. exp(−x) is computed as 2^n·2^f, with n whole
// and |f| ≤ ½.
var sigmoidTerms = struct {
	toPower   float32
	low, high float32    // bounds on n + f, which keep results far from the subnormals
	rounder   float32    // adding it leaves the nearest whole number in the lowest bits
	series    [6]float32 // the minimax polynomial for 2^f, highest power first
}{
	toPower: -math.Log2E, low: -40, high: 40, rounder: 3 << 22,
	series: [6]float32{1.3264771e-3, 9.6715283e-3, 5.5507338e-2, 2.4022242e-1, 6.9314698e-1, 1},
}

func reluPlain(values []float32) {
	for i, v := range values {
		values[i] = max(v, 0)
	}
}

func sigmoidPlain(values []float32) {
	c := &sigmoidTerms
	for i, v := range values {
		power := min(max(v*c.toPower, c.low), c.high)
		rounded := power + c.rounder
		f := power - (rounded - c.rounder)
		series := c.series[0]
		for _, term := range c.series[1:] {
			series = series*f + term
		}
		twoToN := math.Float32frombits(math.Float32bits(rounded)<<23 + math.Float32bits(1))
		values[i] = 1 / (series*twoToN + 1)
	}
}

func reluSlopePlain(gradients, activations []float32) {
	for i, h := range activations {
		if h <= 0 {
			gradients[i] = 0
		}
	}
}

func sigmoidSlopePlain(gradients, activations []float32) {
	for i, h := range activations {
		gradients[i] *= h - h*h
	}
}
