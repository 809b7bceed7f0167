package learn

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/internal/rule/network"
)

// Moments are the weighted sums that a linear fit needs, so that many penalties
// cost one pass over the rows. The last input is a constant 1.
type Moments struct {
	inputs, outputs int
	gram            *mat.SymDense
	cross           *mat.Dense
}

// NewMoments sums over the given rows of the row-major features and targets.
// Weights has one entry for each of rows, or is nil for equal ones.
func NewMoments(features []float32, inputs int, targets []float64, outputs int, rows []int, weights []float64) *Moments {
	const block = 128
	m := &Moments{inputs, outputs, mat.NewSymDense(inputs+1, nil), mat.NewDense(inputs+1, outputs, nil)}
	x := mat.NewDense(block, inputs+1, nil)
	weighted := mat.NewDense(block, inputs+1, nil)
	y := mat.NewDense(block, outputs, nil)
	gram := mat.NewDense(inputs+1, inputs+1, nil)
	var product, cross mat.Dense
	done := 0
	for chunk := range slices.Chunk(rows, block) {
		weighted.Zero()
		for i, row := range chunk {
			for j, feature := range features[row*inputs:][:inputs] {
				x.Set(i, j, float64(feature))
			}
			x.Set(i, inputs, 1)
			y.SetRow(i, targets[row*outputs:][:outputs])
			weight := 1.0
			if weights != nil {
				weight = weights[done+i]
			}
			floats.ScaleTo(weighted.RawRowView(i), weight, x.RawRowView(i))
		}
		done += len(chunk)
		product.Mul(weighted.T(), x)
		gram.Add(gram, &product)
		cross.Mul(weighted.T(), y)
		m.cross.Add(m.cross, &cross)
	}
	m.gram = mat.NewSymDense(inputs+1, gram.RawMatrix().Data)
	return m
}

// Ridge returns the linear network that minimises the weighted mean of the
// squared error plus penalty·|weights|². The bias is not penalised.
func (m *Moments) Ridge(penalty float64) (*network.Network, error) { return m.ridge(penalty, m.inputs) }

// RidgeToZero is Ridge with the bias penalised too, for a correction that is 0 unless the rows say otherwise.
func (m *Moments) RidgeToZero(penalty float64) (*network.Network, error) {
	return m.ridge(penalty, m.inputs+1)
}

func (m *Moments) ridge(penalty float64, penalised int) (*network.Network, error) {
	system := mat.NewSymDense(m.inputs+1, nil)
	system.CopySym(m.gram)
	total := m.gram.At(m.inputs, m.inputs)
	for i := range penalised {
		system.SetSym(i, i, system.At(i, i)+penalty*total)
	}
	var factor mat.Cholesky
	var solution mat.Dense
	if !factor.Factorize(system) || factor.SolveTo(&solution, m.cross) != nil {
		return nil, errors.New("the features give no linear fit: too few rows, or values that are not finite")
	}
	n := network.New(m.inputs, 0, m.outputs, network.ReLU, true)
	for j := range m.outputs {
		for i := range m.inputs {
			n.LinearWeights[i*m.outputs+j] = float32(solution.At(i, j))
		}
		n.OutputBias[j] = float32(solution.At(m.inputs, j))
	}
	return n, nil
}
