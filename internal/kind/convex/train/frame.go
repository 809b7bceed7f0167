package train

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/kind/convex/conic"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// probes is how many examples a scale is estimated from.
	probes = 48
	// solveWork bounds the products in one Newton step of the best constant's solve.
	solveWork = 1 << 22
)

// findFrame centers the frame on the best constant decision, and scales it by how far the best decisions in hindsight lie from that.
func (s *trainingSet) findFrame() (err error) {
	rough := s.roughFrame()
	center, err := s.bestConstant(rough, s.train)
	if errors.Is(err, convex.ErrUnbounded) { // or its minimum lies far past the guess
		floats.Scale(1<<20, rough.Scale)
		center, err = s.bestConstant(rough, s.train)
	}
	if errors.Is(err, convex.ErrUnbounded) {
		return spec.Invalid("cost", "%v", err)
	}
	if err != nil {
		return err
	}
	s.frame = convex.Frame{Center: center, Scale: rough.Scale}
	j := s.newScorer(s.frame)
	squares := make([]float64, len(center))
	solved := 0.0
	for _, example := range evenSample(s.train, probes) {
		y, err := j.best([]int{example}, example)
		if err == nil {
			floats.Sub(y, center)
			floats.Add(squares, floats.MulTo(y, y, y))
			solved++
		}
	}
	s.frame.Scale = slices.Clone(rough.Scale)
	for k, sum := range squares {
		size := math.Sqrt(sum / solved)
		if size > 1e-5*rough.Scale[k] {
			s.frame.Scale[k] = convex.PowerOfTwo(size)
		}
	}
	s.frame.Center, err = s.bestConstant(s.frame, s.train)
	if err != nil {
		return err
	}
	s.constant, err = s.bestConstant(s.frame, s.all)
	return err
}

// roughFrame takes each variable's median guess over some examples.
func (s *trainingSet) roughFrame() convex.Frame {
	n := len(s.program.Variables)
	frame := convex.Frame{Center: make([]float64, n), Scale: make([]float64, n)}
	j := s.newScorer(convex.Frame{})
	guesses := make([][]float64, n)
	for _, example := range evenSample(s.train, probes) {
		for k, guess := range j.at(example).GuessScales() {
			guesses[k] = append(guesses[k], guess)
		}
	}
	for k, list := range guesses {
		slices.Sort(list)
		frame.Scale[k] = list[len(list)/2]
	}
	if s.code.Cost != nil {
		for k, v := range s.problem.Variables {
			frame.Center[k] = (v.Min[0] + v.Max[0]) / 2
			frame.Scale[k] = convex.PowerOfTwo(v.Max[0] - v.Min[0])
		}
	}
	return frame
}

// bestConstant returns the decision with the lowest mean cost over the examples.
// Where limits are live it solves within those of several, and takes the one
// that does best when it is projected onto each example's own.
func (s *trainingSet) bestConstant(frame convex.Frame, examples []int) (best []float64, err error) {
	j := s.newScorer(frame)
	least := math.Inf(1)
	tries := 1
	if s.program.HasLiveLimits() {
		tries = 8
	}
	examples = evenSample(examples, max(s.program.MaxScenarios(), min(20_000, solveWork/s.program.ScenarioWork())))
	for _, limitsOf := range evenSample(examples, tries) {
		y, err := j.best(examples, limitsOf)
		if err != nil {
			return nil, err
		}
		cost, err := mean(evenSample(examples, maxValidation), func(example int) (float64, error) { return j.feasibleCost(y, example) })
		if err != nil {
			return nil, err
		}
		if cost < least || best == nil {
			best = y
			least = cost
		}
	}
	return best, nil
}

// best returns the decision with the lowest mean cost over the examples, within the limits of one.
func (j *scorer) best(examples []int, limitsOf int) ([]float64, error) {
	if j.code.Cost != nil {
		return j.descend(examples, limitsOf)
	}
	if err := j.at(limitsOf).BeginSolve(); err != nil {
		return nil, err
	}
	for _, example := range examples {
		j.at(example).AddScenario()
	}
	y := make([]float64, len(j.y))
	err := j.at(limitsOf).FinishSolve(y)
	if err != nil && !errors.Is(err, conic.ErrInexact) {
		return nil, err
	}
	return y, nil
}

// measureGradients sizes the cost's and the limits' gradients at random points of the frame.
func (s *trainingSet) measureGradients() {
	j := s.newScorer(s.frame)
	random := rand.New(rand.NewPCG(0, 0))
	some := evenSample(s.train, 4*probes)
	s.limitScales = make([]float64, j.now.Limits())
	size := func() float64 {
		return floats.Norm(floats.MulTo(j.gradient, j.gradient, s.frame.Scale), 2) / float64(len(some))
	}
	for _, example := range some {
		for k := range j.y {
			j.y[k] = random.NormFloat64() / 2
		}
		y := j.decision(j.y)
		j.cost(y, example)
		s.costScale += size() / math.Sqrt(float64(len(y)))
		for k := range s.limitScales {
			clear(j.gradient)
			j.at(example).Limit(k, y, j.gradient, 1)
			s.limitScales[k] += size()
		}
	}
	for k, scale := range s.limitScales {
		s.limitScales[k] = positiveOrOne(scale)
	}
	s.costScale = positiveOrOne(s.costScale)
}

func positiveOrOne(size float64) float64 {
	if size > 0 {
		return size
	}
	return 1
}

// tryConstant is the candidate that reads no context but its limits.
func (s *trainingSet) tryConstant(run learn.Run) (learn.Trial, error) {
	defer run.Advance(1)
	constant := func(y []float64) rule {
		r := s.projected(network.New(s.width(), 0, len(y), network.ReLU, false))
		r.recipe = s.newRecipe(y, s.frame.Scale)
		return r
	}
	return s.trial(constant(s.frame.Center), nil, func(learn.Run) (rule, error) { return constant(s.constant), nil })
}
