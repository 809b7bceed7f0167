// Package sample generates demand to try inventory rules on.
package sample

import (
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/floats"
)

// Features is the number of the newsvendor's features.
const Features = 100

// Newsvendor is the demand of the paper's section F.1 or, if non-linear, F.3:
//
//	linear       z_i = 10 + 0.1·Σ x_k + ε                            over 10 features of item i
//	non-linear   z_i = 10 + sin(2·u_i) + Σ γ_ij·exp(−16·u_j²) + ε    with u_i = 5 + Σ x_k over 20
//
// Each γ_ij with j ≠ i is drawn from N(1, 0.5²) three times in ten, and is otherwise 0.
type Newsvendor struct {
	noise  float64
	active [][]int
	gamma  [][]float64
}

// NewNewsvendor draws the weights from seed.
func NewNewsvendor(items int, noise float64, nonlinear bool, seed uint64) *Newsvendor {
	random := rand.New(rand.NewPCG(seed, 1))
	n := &Newsvendor{noise: noise}
	for i := range items {
		if !nonlinear {
			n.active = append(n.active, random.Perm(Features)[:10])
			continue
		}
		n.active = append(n.active, random.Perm(Features)[:20])
		n.gamma = append(n.gamma, make([]float64, items))
		for j := range items {
			if j != i && random.Float64() < 0.3 {
				n.gamma[i][j] = 1 + 0.5*random.NormFloat64()
			}
		}
	}
	return n
}

// Mean overwrites mean with each item's demand before the noise.
func (n *Newsvendor) Mean(mean, x []float64) {
	for i, active := range n.active {
		mean[i] = 0
		for _, k := range active {
			mean[i] += x[k]
		}
	}
	if n.gamma == nil {
		for i, sum := range mean {
			mean[i] = 10 + 0.1*sum
		}
		return
	}
	bumps := make([]float64, len(mean))
	for j, sum := range mean {
		bumps[j] = math.Exp(-16 * (5 + sum) * (5 + sum))
	}
	for i, sum := range mean {
		mean[i] = 10 + math.Sin(2*(5+sum)) + floats.Dot(n.gamma[i], bumps)
	}
}

// Rows yields count rows of features and demand, which are valid until the next.
func (n *Newsvendor) Rows(count int, seed uint64) iter.Seq2[[]float64, []float64] {
	return func(yield func(x, demand []float64) bool) {
		random := rand.New(rand.NewPCG(seed, 2))
		x := make([]float64, Features)
		demand := make([]float64, len(n.active))
		for range count {
			for k := range x {
				x[k] = math.Round(1e4*random.NormFloat64()) / 1e4
			}
			n.Mean(demand, x)
			for i := range demand {
				demand[i] = math.Round(1e4*(demand[i]+n.noise*random.NormFloat64())) / 1e4
			}
			if !yield(x, demand) {
				return
			}
		}
	}
}

// Write writes Rows as CSV.
func (n *Newsvendor) Write(w io.Writer, count int, seed uint64) error {
	var line []byte
	for k := range Features {
		line = fmt.Appendf(line, "x%d,", k+1)
	}
	for i := range n.active {
		line = fmt.Appendf(line, "item%d,", i+1)
	}
	line[len(line)-1] = '\n'
	for x, demand := range n.Rows(count, seed) {
		for _, values := range [][]float64{x, demand} {
			for _, value := range values {
				line = append(strconv.AppendFloat(line, value, 'f', -1, 64), ',')
			}
		}
		line[len(line)-1] = '\n'
		if _, err := w.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	return nil
}
