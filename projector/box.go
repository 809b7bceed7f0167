package projector

import (
	"errors"
)

// Box is the set lower ≤ y ≤ upper.
type Box struct {
	lower, upper []float64
	crossed      int // a variable whose bounds conflict, or −1
	free         []bool
	projected    bool
}

// NewBox returns the set lower ≤ y ≤ upper. An infinite bound is no bound. Like
// [NewPolyhedron] it fails only on misuse.
func NewBox(lower, upper []float64) (*Box, error) {
	n := len(lower)
	if n == 0 {
		return nil, errNoVariables
	}
	b := &Box{lower: make([]float64, n), upper: make([]float64, n), free: make([]bool, n)}
	if err := b.SetBounds(lower, upper); err != nil {
		return nil, err
	}
	return b, nil
}

var errNoVariables = errors.New("projector: a set needs at least one variable")

// SetBounds is [Polyhedron.SetBounds] for a box.
func (b *Box) SetBounds(lower, upper []float64) error {
	if err := checkBoundPairs(lower, upper, len(b.free)); err != nil {
		return err
	}
	copy(b.lower, lower)
	copy(b.upper, upper)
	b.crossed = -1
	b.projected = false
	for j := range b.lower {
		if !reconcile(&b.lower[j], b.upper[j]) {
			b.crossed = j
			break
		}
	}
	return nil
}

// Project implements [Set]. An empty box gives a [ConflictError].
func (b *Box) Project(dst, point []float64) error {
	b.projected = false
	if err := checkProjection(dst, point, len(b.free)); err != nil {
		return err
	}
	if b.crossed >= 0 {
		return &ConflictError{Rows: []int{b.crossed}}
	}
	for j, v := range point {
		dst[j] = min(max(v, b.lower[j]), b.upper[j])
		b.free[j] = dst[j] == v && b.lower[j] < b.upper[j]
	}
	b.projected = true
	return nil
}

// Derivative implements [Set].
func (b *Box) Derivative(dst, direction []float64) {
	if !validOrFillNaN(b.projected && len(dst) == len(b.free) && len(direction) == len(b.free), dst) {
		return
	}
	for j, v := range direction {
		dst[j] = 0
		if b.free[j] {
			dst[j] = v
		}
	}
}
