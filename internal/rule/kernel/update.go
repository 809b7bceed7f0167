package kernel

import "math"

// adamEpsilon keeps Adam's direction finite where gradients vanish.
const adamEpsilon = 1e-8

// Step is one update, w ← w − Rate·(direction + Decay·w) + Noise·ξ. The
// direction is the gradient, or with Adam its preconditioned form.
type Step struct {
	Rate, Decay, Noise float32
	Adam               bool
	Beta1, Beta2       float32
	Seed, Number       uint64 // the first step is number 1
}

// Weights is a matrix in training.
type Weights struct {
	Matrix
	// Mean and Square are Adam's moments, laid out like Data. They may be nil without Adam.
	Mean, Square []float32
	// The index that Noise gets for row i and column j is Index + i·RowIndex + j·ColIndex.
	Index, RowIndex, ColIndex uint32
}

// Block views count rows, starting at first.
func (w Weights) Block(first, count int) Weights {
	if w.Mean != nil {
		w.Mean = w.Mean[first*w.Stride:]
		w.Square = w.Square[first*w.Stride:]
	}
	w.Matrix = w.RowRange(first, count)
	w.Index += uint32(first) * w.RowIndex
	return w
}

// Updater is a Step with its coefficients worked out.
type Updater struct{ terms updateTerms }

type updateTerms struct {
	adam, noisy                  bool
	beta1, gain1, beta2, gain2   float32
	epsilon, rate, shrink        float32
	noiseLinear, noiseCubic      float32
	keyLow, keyHigh              uint32
	mix1, mix2, centre           uint32
	oneInEachByte, oneInEachWord uint32 // multipliers that sum a word's bytes
}

// updating is a kernel's argument, with strides in bytes.
type updating struct {
	weights, mean, square, gradients *float32
	stride, gradientStride           int
	rows, cols                       int
	index, rowIndex, colIndex        uint32
	terms                            updateTerms
}

// NewUpdater prepares a step.
func NewUpdater(s Step) Updater {
	key := NewNoiseKey(s.Seed, s.Number)
	terms := updateTerms{
		adam: s.Adam, noisy: s.Noise != 0,
		beta1: s.Beta1, gain1: 1 - s.Beta1, beta2: s.Beta2, gain2: 1 - s.Beta2,
		rate: s.Rate, shrink: -s.Rate * s.Decay,
		noiseLinear: s.Noise * noiseLinear, noiseCubic: s.Noise * noiseCubic,
		keyLow: key.Low, keyHigh: key.High, mix1: noiseMix1, mix2: noiseMix2, centre: noiseCentre,
		oneInEachByte: 0x01010101, oneInEachWord: 0x00010001,
	}
	if s.Adam {
		// Both bias corrections fold into the rate and epsilon.
		meanShare := 1 - math.Pow(float64(s.Beta1), float64(s.Number))
		rootShare := math.Sqrt(1 - math.Pow(float64(s.Beta2), float64(s.Number)))
		terms.rate = float32(float64(s.Rate) * rootShare / meanShare)
		terms.epsilon = float32(adamEpsilon * rootShare)
	}
	return Updater{terms}
}

// Update takes the step on w, with decay, noise and Adam's moments, in one pass over memory.
func (u *Updater) Update(w Weights, gradients Matrix) { active.updateWeights(&u.terms, w, gradients) }

func (l *level) updateWeights(terms *updateTerms, w Weights, gradients Matrix) {
	w.mustBe(gradients.Rows, gradients.Cols)
	gradients.mustBe(w.Rows, w.Cols)
	if w.Rows == 0 || w.Cols == 0 {
		return
	}
	u := updating{
		weights: w.at(0, 0), gradients: gradients.at(0, 0),
		stride: w.Stride * floatSize, gradientStride: gradients.Stride * floatSize, rows: w.Rows, cols: w.Cols,
		index: w.Index + terms.keyLow, rowIndex: w.RowIndex, colIndex: w.ColIndex, terms: *terms,
	}
	if terms.adam {
		last := (w.Rows-1)*w.Stride + w.Cols - 1
		_, _ = w.Mean[last], w.Square[last] // assembly checks no bounds
		u.mean = &w.Mean[0]
		u.square = &w.Square[0]
	}
	l.update(u)
}

func updatePlain(u updating) {
	c := &u.terms
	for i := range u.rows {
		weights := view(u.weights, u.rows, u.cols, u.stride).Row(i)
		var mean, square []float32
		if c.adam {
			mean = view(u.mean, u.rows, u.cols, u.stride).Row(i)
			square = view(u.square, u.rows, u.cols, u.stride).Row(i)
		}
		for j, direction := range view(u.gradients, u.rows, u.cols, u.gradientStride).Row(i) {
			if c.adam {
				mean[j] = flush(c.beta1*mean[j] + c.gain1*direction)
				square[j] = flush(c.beta2*square[j] + c.gain2*direction*direction)
				direction = mean[j] / (float32(math.Sqrt(float64(square[j]))) + c.epsilon)
			}
			change := c.shrink*weights[j] - c.rate*direction
			if c.noisy {
				t := byteSum(u.index+uint32(i)*u.rowIndex+uint32(j)*u.colIndex, c.keyHigh)
				change += t * (c.noiseLinear + c.noiseCubic*(t*t))
			}
			weights[j] = flush(weights[j] + change)
		}
	}
}

// flush rounds tiny values to zero, so that unused weights and moments never decay into slow subnormal
// numbers.
func flush(v float32) float32 {
	const negligible = 1e-30
	if -negligible < v && v < negligible {
		return 0
	}
	return v
}
