package joint

import (
	"errors"
	"math"
	"slices"
)

const (
	// gapShare of a program's turnover is near enough to the optimum.
	gapShare = 1e-5
	// A search opens windowSlots slots at a time, for at most windowSolves solves. It solves about searchSlots slots in all.
	windowSlots  = 4
	windowSolves = 16
	searchSlots  = 8000
	// settleRounds bounds the solves that make a relaxation exact by rounding.
	settleRounds = 4
)

// ErrNoPlan says that a program held a value that is not a number, or bounds that cross.
var ErrNoPlan = errors.New("the site's plan could not be solved")

// Solver plans programs. It reuses its memory, serves one goroutine at
// a time, and gives the same plan whatever it solved before.
//
// It solves a convex relaxation, which is nearly always exact. The exceptions are a price so low that
// losses pay, an export that earns more than an import costs, and an inverter whose clipping pays.
// It then rounds those slots, and improves them a few at a time by branch and bound, for a limited number of solves.
type Solver struct {
	// SkipSearch stops after the rounding. The search can take a hundred solves, and gains little for a plan on a forecast.
	SkipSearch bool

	relaxation
	tolerance float64
	// solves counts those of this program.
	solves int
	best   incumbent
}

// incumbent is the best plan so far: its cost, and the relaxation that gives it.
type incumbent struct {
	cost  float64
	sides []side
	hull  bool
	// exact says that the relaxation left no side open.
	exact bool
}

// Solve fills in the program's plan, and returns its cost: Slot.Cost of each grid power, and the stores' own prices.
func (s *Solver) Solve(p *Program) (cost float64, err error) {
	if !p.valid() {
		return 0, ErrNoPlan
	}
	s.begin(p)
	hours := 0.0
	for t := range p.Slots {
		hours += p.Slots[t].Hours
	}
	s.tolerance = gapShare * s.unitKW * s.unitPrice * hours
	s.solves = 0
	s.best.cost = math.Inf(1)
	root, solved := s.try()
	if !solved || math.IsNaN(root.cost) {
		return 0, ErrNoPlan
	}
	if root.open == nil || root.cost-root.bound <= s.tolerance/100 {
		return root.cost, nil
	}

	s.hull = !s.SkipSearch
	s.settle()
	if !s.SkipSearch && s.best.cost-root.bound > s.tolerance {
		s.improve()
	}
	copy(s.sides, s.best.sides)
	s.hull = s.best.hull
	s.solve()
	return s.realise(false).cost, nil
}

// try solves the relaxation under the present sides, and keeps them if its plan is the best so far.
func (s *Solver) try() (result outcome, solved bool) {
	s.solves++
	if !s.solve() {
		return result, false
	}
	result = s.realise(false)
	exact := result.open == nil
	if result.cost < s.best.cost || exact && result.cost < s.best.cost+s.tolerance/100 {
		s.best = incumbent{cost: result.cost, sides: append(s.best.sides[:0], s.sides...), hull: s.hull, exact: exact}
	}
	return result, true
}

// settle fixes all open sides at once, until the relaxation is exact.
func (s *Solver) settle() {
	for range settleRounds {
		result, solved := s.try()
		if !solved || result.open == nil {
			return
		}
		s.realise(true)
	}
}

// improve searches overlapping windows until none gains. It begins with the first slots, which are carried out.
func (s *Solver) improve() {
	mostSolves := searchSlots / len(s.slots)
	window := windowSlots * len(s.sides) / len(s.slots)
	before := math.Inf(1)
	for s.best.cost < before-s.tolerance {
		before = s.best.cost
		for first := 0; first < len(s.sides) && s.solves < mostSolves; first += window / 2 {
			s.reopen(first, min(first+window, len(s.sides)))
		}
	}
}

// reopen searches the best plan's sides from first up to end again.
func (s *Solver) reopen(first, end int) {
	if slices.Max(s.best.sides[first:end]) == either {
		return
	}
	copy(s.sides, s.best.sides)
	clear(s.sides[first:end])
	s.branch(s.solves + windowSolves)
	if !s.best.exact {
		copy(s.sides, s.best.sides)
		s.settle()
	}
}

// branch searches one side at a time, depth first, until the count of solves is reached.
func (s *Solver) branch(mostSolves int) {
	if s.solves >= mostSolves {
		return
	}
	result, solved := s.try()
	if !solved || result.open == nil {
		return
	}
	for _, choice := range [...]side{result.likely, below + above - result.likely} {
		if result.bound < s.best.cost-s.tolerance {
			*result.open = choice
			s.branch(mostSolves)
		}
	}
	*result.open = either
}

// valid reports whether the program has slots, and numbers in all the places that need them.
func (p *Program) valid() bool {
	finite := func(values ...float64) bool {
		return !slices.ContainsFunc(values, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
	}
	valid := len(p.Slots) > 0
	for t := range p.Slots {
		slot := &p.Slots[t]
		valid = valid && slot.Hours > 0 && slot.InverterKW >= 0 && finite(slot.LoadKW, slot.SolarKW, slot.CurtailableKW, slot.Cost(0))
	}
	for _, store := range p.Stores {
		valid = valid && len(store.Steps) == len(p.Slots) && finite(store.StartKWh)
		for t := range store.Steps {
			step := &store.Steps[t]
			valid = valid && step.MinKW <= step.MaxKW && finite(step.gain(step.MinKW), step.gain(step.MaxKW), step.Retention, step.DrawKWh)
		}
	}
	return valid
}
