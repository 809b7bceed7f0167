package train

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	minExamples = 10
	// maxValidation bounds the rows that are held out, since each is projected or solved many times.
	maxValidation = 2000
)

// trainingSet is a problem with its examples, oldest first.
type trainingSet struct {
	problem *convex.Problem
	program *convex.Program
	// code is empty for a problem that its spec describes in full.
	code Code

	fields           recipe.Fields
	calendar         *recipe.Calendar
	features         []float32
	inputs, outcomes [][]float64
	example          map[string]any

	all, train, validation []int
	// frame comes from the rows in train, and constant is the best one for all.
	frame    convex.Frame
	constant []float64
	// costScale and limitScales are the sizes of the gradients, in the frame.
	costScale   float64
	limitScales []float64
}

// newRecipe returns the recipe of the features, for a predictor whose outputs have these centers and scales.
func (s *trainingSet) newRecipe(centers, scales []float64) *recipe.Context {
	return &recipe.Context{Fields: s.fields, Calendar: s.calendar, Centers: centers, Scales: scales}
}

func (s *trainingSet) width() int { return s.newRecipe(nil, nil).Shape().Inputs }

// candidates splits the examples, scales the problem, and lists the candidates.
func (s *trainingSet) candidates(provenance model.Provenance) (learn.CandidateSet, error) {
	count := len(s.outcomes)
	if count < minExamples {
		return learn.CandidateSet{}, train.TooLittleData("a rule is learnt from at least %d rows, and the data has %d that can be used", minExamples, count)
	}
	s.all = learn.Indices(count)
	s.train = s.all
	held := min(maxValidation, learn.HeldOut(count, spec.Or(s.problem.Train.ValidationPercent, 20)))
	if held > 0 {
		fold := learn.RollingFolds(s.all, held, 1)[0]
		s.train = fold.Train
		s.validation = fold.Validation
	}
	if err := s.findFrame(); err != nil {
		return learn.CandidateSet{}, err
	}
	s.measureGradients()

	var candidates []learn.Candidate
	if held > 0 {
		// A few noisy rows cannot prove even a large gain, so the constant is no default to beat.
		// It is a floor instead: nothing that costs more is chosen.
		candidates = append(candidates, learn.Candidate{Method: learn.Auto, Name: "the best constant decision", Complexity: 1, AnyLeadCounts: true, Try: s.tryConstant})
	}
	switch {
	case s.code.Cost != nil:
	case len(s.program.Outcomes) == 0:
		candidates = append(candidates, learn.Candidate{Method: learn.Forecast, Name: "exact solve, with nothing to forecast", Try: s.tryPlainForecast})
	default:
		candidates = append(candidates,
			learn.Candidate{Method: learn.Forecast, Name: "ridge forecast, exact solve", Try: s.tryPlainForecast},
			// The network starts from the ridge, and moves only as far as its held-out error falls.
			learn.Candidate{Method: learn.Forecast, Name: "network forecast, exact solve", AnyLeadCounts: true, Try: s.tryNetworkForecast})
	}
	candidates = append(candidates,
		learn.Candidate{Method: learn.ALMSGDA, Name: "network, projected", Try: s.tryDescentAscent},
		learn.Candidate{Method: learn.Task, Name: "network trained through the projection", Try: s.tryTask},
		learn.Candidate{Method: learn.PDL, Name: "network, projected", Baseline: true, Try: s.tryPrimalDual})
	provenance.Examples = count
	provenance.CostUnit = cmp.Or(s.problem.CostUnit, "a row")
	return learn.CandidateSet{Candidates: candidates, Provenance: provenance}, nil
}

// scorer computes the costs of decisions for the examples. It serves one goroutine at a time.
type scorer struct {
	*trainingSet
	now         *convex.Case
	current     int
	y, gradient []float64
}

func (s *trainingSet) newScorer(frame convex.Frame) *scorer {
	n := len(s.program.Variables)
	return &scorer{trainingSet: s, now: s.program.NewCase(frame, s.code.Constraints), current: -1, y: make([]float64, n), gradient: make([]float64, n)}
}

// at returns the case of an example.
func (j *scorer) at(example int) *convex.Case {
	if example != j.current {
		j.now.Set(j.inputs[example], j.outcomes[example])
		j.current = example
	}
	return j.now
}

// cost returns the cost of y, and leaves its gradient in j.gradient.
func (j *scorer) cost(y []float64, example int) float64 {
	if j.code.Cost == nil {
		return j.at(example).Cost(j.gradient, y)
	}
	clear(j.gradient)
	return j.code.Cost.Evaluate(j.gradient, y, j.outcomes[example])
}

// feasibleCost returns the cost of the feasible decision nearest to y, and leaves that in j.y.
func (j *scorer) feasibleCost(y []float64, example int) (float64, error) {
	if err := j.at(example).Project(j.y, y); err != nil {
		return 0, err
	}
	return j.cost(j.y, example), nil
}

// decision returns the decision that a network's outputs stand for, in j.y.
func (j *scorer) decision(outputs []float64) []float64 {
	floats.Add(floats.MulTo(j.y, outputs, j.frame.Scale), j.frame.Center)
	return j.y
}

// mean averages a measure over some examples. It is NaN over none.
func mean(examples []int, measure func(example int) (float64, error)) (float64, error) {
	total := 0.0
	for _, example := range examples {
		value, err := measure(example)
		if err != nil {
			return 0, err
		}
		total += value
	}
	return total / float64(len(examples)), nil
}

// evenSample returns at most count of the examples, evenly spaced.
func evenSample(examples []int, count int) []int {
	if len(examples) <= count {
		return examples
	}
	some := make([]int, count)
	for i := range some {
		some[i] = examples[i*len(examples)/count]
	}
	return some
}

// rule is a predictor with all that turns its outputs into decisions.
type rule struct {
	recipe    *recipe.Context
	predictor *network.Network
	decoder   string
	// errors are the scenarios of a solve.
	errors []float64
}

// predict returns a function that gives an example's prediction, valid until its next call.
func (s *trainingSet) predict(r rule) func(example int) []float64 {
	if r.predictor == nil {
		return func(int) []float64 { return nil }
	}
	reader := r.recipe.NewReader()
	n := *r.predictor
	n.Inputs = s.width() // a constant's file does not give it
	outputs := make([]float32, n.Outputs)
	scratch := make([]float32, n.ScratchLen())
	prediction := make([]float64, n.Outputs)
	return func(example int) []float64 {
		n.Forward(outputs, s.features[example*n.Inputs:][:n.Inputs], scratch)
		reader.Restore(prediction, outputs)
		return prediction
	}
}

// decide returns a function that gives an example's decision as a controller makes it, valid until its next call.
func (s *trainingSet) decide(r rule) (func(example int) ([]float64, error), error) {
	predict := s.predict(r)
	y := make([]float64, len(s.program.Variables))
	decider, err := s.program.NewDecider(r.decoder, len(predict(0)), convex.Learnt{Frame: s.frame, Errors: r.errors, Custom: len(s.code.Constraints)})
	if err != nil {
		return nil, err
	}
	return func(example int) ([]float64, error) {
		_, err := decider.Decode(y, predict(example), s.inputs[example])
		return y, err
	}, decider.Constrain(s.code.Constraints)
}

// validate returns a rule's cost on each row that is held out.
func (s *trainingSet) validate(r rule) ([]float64, error) {
	decide, err := s.decide(r)
	if err != nil {
		return nil, err
	}
	j := s.newScorer(s.frame)
	costs := make([]float64, len(s.validation))
	for i, example := range s.validation {
		y, err := decide(example)
		if err != nil {
			return nil, err
		}
		costs[i] = j.cost(y, example)
	}
	return costs, nil
}

// trial validates a rule. If it is chosen, refit makes it again from all rows.
func (s *trainingSet) trial(r rule, curve []model.CurvePoint, refit func(learn.Run) (rule, error)) (learn.Trial, error) {
	costs, err := s.validate(r)
	return learn.Trial{Costs: costs, Curve: curve, Finish: func(run learn.Run) (learn.Fitted, error) {
		if len(s.validation) == 0 || run.Stopped() {
			return s.fitted(r), nil
		}
		final, err := refit(run)
		if run.Stopped() {
			return s.fitted(r), nil
		}
		return s.fitted(final), err
	}}, err
}

func (s *trainingSet) fitted(r rule) learn.Fitted {
	learnt := convex.Learnt{Frame: convex.Frame{Center: s.constant, Scale: s.frame.Scale}, Errors: r.errors, Custom: len(s.code.Constraints)}
	fitted := learn.Fitted{
		Parts:    model.Parts{Problem: s.problem, Predictor: r.predictor, Decoder: r.decoder, Arrays: learnt.Arrays(), Example: s.example},
		Features: s.features,
	}
	if r.recipe != nil {
		fitted.Parts.Recipe = r.recipe
	}
	if len(s.validation) > 0 {
		fitted.Score = func(predictor *network.Network) (float64, error) {
			costs, err := s.validate(rule{r.recipe, predictor, r.decoder, r.errors})
			return stat.Mean(costs, nil), err
		}
	}
	return fitted
}
