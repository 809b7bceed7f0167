package projector

import (
	"fmt"
	"math"
	"slices"
)

// Simplex is the set of y ≥ 0 that sum to a total.
type Simplex struct {
	total     float64
	sorted    []float64
	positive  []bool
	projected bool
}

// NewSimplex returns the set of y ≥ 0 with Σy = total. A negative total makes it
// empty, which Project reports.
func NewSimplex(variables int, total float64) (*Simplex, error) {
	if variables < 1 || variables > maxDimension {
		return nil, fmt.Errorf("projector: a simplex has from 1 to %d variables, not %d", maxDimension, variables)
	}
	s := &Simplex{sorted: make([]float64, variables), positive: make([]bool, variables)}
	if err := s.SetTotal(total); err != nil {
		return nil, err
	}
	return s, nil
}

// SetTotal replaces the total, which must be finite.
func (s *Simplex) SetTotal(total float64) error {
	if math.IsNaN(total) || math.IsInf(total, 0) {
		return fmt.Errorf("projector: the total is %v", total)
	}
	s.total = total
	s.projected = false
	return nil
}

// Project implements [Set]: y = max(point − level, 0), at the level that gives the total.
func (s *Simplex) Project(dst, point []float64) error {
	s.projected = false
	if err := checkProjection(dst, point, len(s.positive)); err != nil {
		return err
	}
	if s.total < 0 {
		return fmt.Errorf("%w: the total is %v", ErrInfeasible, s.total)
	}
	// Measured down from the top, the total is not lost in the rounding of a huge point.
	top := slices.Max(point)
	depths := s.sorted[:0]
	for _, v := range point {
		if top-v < s.total {
			depths = append(depths, top-v)
		}
	}
	slices.Sort(depths)
	level := s.total
	for k, depth := range depths {
		if k > 0 && depth < level {
			level += (depth - level) / float64(k+1)
		}
	}
	for j, v := range point {
		dst[j] = max(level-(top-v), 0)
		s.positive[j] = dst[j] > 0
	}
	s.projected = true
	return nil
}

// Derivative implements [Set]. It centres direction over the positive variables.
func (s *Simplex) Derivative(dst, direction []float64) {
	if !validOrFillNaN(s.projected && len(dst) == len(s.positive) && len(direction) == len(s.positive), dst) {
		return
	}
	sum := 0.0
	count := 0.0
	for j, v := range direction {
		if s.positive[j] {
			sum += v
			count++
		}
	}
	for j, v := range direction {
		dst[j] = 0
		if s.positive[j] {
			dst[j] = v - sum/count
		}
	}
}
