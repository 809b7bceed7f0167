// Package conic minimises a sum of linear, square, hinge and norm terms under
// linear and second-order-cone constraints, by the proximal method of
// multipliers with semismooth Newton steps. It needs no strictly feasible point.
package conic

import (
	"math"
	"slices"
)

// Kind is what a block does with the values u of its rows.
type Kind uint8

// The costs, which have a weight, and then the constraints.
const (
	Square       Kind = iota // u²
	SquaredHinge             // max(0, u)²
	Hinge                    // max(0, u)
	Norm                     // ‖u‖
	NotPositive              // u ≤ 0
	Zero                     // u = 0
	Cone                     // u₀ ≥ ‖u₁, u₂, ...‖
)

type block struct {
	kind     Kind
	weight   float64
	from, to int
}

type entry struct {
	variable int
	factor   float64
}

// Solver holds one problem at a time, and allocates nothing once it has met one as large.
// Its variables should be scaled to order one. The zero value is ready for Reset.
type Solver struct {
	// Linear is the cost's linear part.
	Linear []float64

	blocks  []block
	entries []entry
	// Row i is offsets[i] plus the entries from starts[i] up to starts[i+1].
	starts  []int
	offsets []float64
	iterate
}

// Reset starts a problem with so many variables, no cost and no constraints.
func (s *Solver) Reset(variables int) {
	s.Linear = zeros(s.Linear, variables)
	s.blocks = s.blocks[:0]
	s.entries = s.entries[:0]
	s.starts = append(s.starts[:0], 0)
	s.offsets = s.offsets[:0]
}

func zeros(old []float64, length int) []float64 {
	values := slices.Grow(old[:0], length)[:length]
	clear(values)
	return values
}

// Add adds a term to the current row. Its variables must ascend.
func (s *Solver) Add(variable int, factor float64) {
	s.entries = append(s.entries, entry{variable, factor})
}

// EndRow ends the current row with its constant.
func (s *Solver) EndRow(offset float64) {
	s.starts = append(s.starts, len(s.entries))
	s.offsets = append(s.offsets, offset)
}

func (s *Solver) row(i int) []entry { return s.entries[s.starts[i]:s.starts[i+1]] }

// EndBlock makes a block of the rows since the last one, scaled to unit length.
// It drops one without a positive weight or without variables.
func (s *Solver) EndBlock(kind Kind, weight float64) {
	b := block{kind: kind, weight: weight, to: len(s.offsets)}
	if len(s.blocks) > 0 {
		b.from = s.blocks[len(s.blocks)-1].to
	}
	size := 0.0
	for i := b.from; i < b.to; i++ {
		squares := 0.0
		for _, e := range s.row(i) {
			squares += e.factor * e.factor
		}
		size = max(size, math.Sqrt(squares))
	}
	if size == 0 || weight <= 0 {
		s.entries = s.entries[:s.starts[b.from]]
		s.starts = s.starts[:b.from+1]
		s.offsets = s.offsets[:b.from]
		return
	}
	for i := b.from; i < b.to; i++ {
		s.offsets[i] /= size
		for k := range s.row(i) {
			s.row(i)[k].factor /= size
		}
	}
	switch kind {
	case Square, SquaredHinge:
		b.weight *= size * size
	case Hinge, Norm:
		b.weight *= size
	}
	s.blocks = append(s.blocks, b)
}

// normalizeCost scales the cost so that its steepest slope is about 1, and reports whether all is finite.
func (s *Solver) normalizeCost() bool {
	slopes := s.gradient
	for j, slope := range s.Linear {
		slopes[j] = math.Abs(slope)
	}
	total := 0.0
	for _, b := range s.blocks {
		for i := b.from; i < b.to; i++ {
			total += math.Abs(s.offsets[i])
			for _, e := range s.row(i) {
				total += math.Abs(e.factor)
				if b.kind < NotPositive {
					slopes[e.variable] += b.weight * math.Abs(e.factor)
				}
			}
		}
	}
	steepest := slices.Max(slopes)
	if steepest > 0 {
		for j := range s.Linear {
			s.Linear[j] /= steepest
		}
		for k := range s.blocks {
			if s.blocks[k].kind < NotPositive {
				s.blocks[k].weight /= steepest
			}
		}
	}
	return total+steepest <= math.MaxFloat64
}
