package inverse

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// errFinished comes with a learner's last costs again, when it has no further ones.
var errFinished = errors.New("the fit is finished")

// learner gives ever closer fits to its rows, one for each epoch.
type learner interface {
	next(learn.Run) (*utility.Costs, error)
}

// stage is one family with one method. Cross-validation chooses its number of epochs.
type stage struct {
	data  *Data
	folds []learn.Fold
	// begin returns a learner for some rows; start is the warm start's fit to them.
	begin func(rows []int, start *utility.Costs, seed uint64) (learner, error)
	// warmStarts are the stages of which the best is started from.
	warmStarts []*stage
	epochs     int
	// stop and choose get the validation errors so far. Choose returns the epoch to keep.
	stop   func(errors []float64) bool
	choose func(errors []float64) int

	// These are set by validate: the chosen epoch, its mean error, each held-out row's error and each fold's costs.
	warmStart *stage
	epoch     int
	error     float64
	rowErrors []float64
	costs     []*utility.Costs
	curve     []model.CurvePoint
}

// epochResult is one fold after an epoch.
type epochResult struct {
	costs          *utility.Costs
	training, held float64
	finished       bool
}

// validate runs the folds side by side, once, so that their pooled error says when to stop.
func (s *stage) validate(run learn.Run) error {
	if s.costs != nil {
		return nil
	}
	learners, err := s.beginFolds(run)
	if err != nil {
		return err
	}
	var history [][]*utility.Costs
	var validation []float64
	var curve []model.CurvePoint
	for len(history) == 0 || len(history) < s.epochs && !run.Stopped() && !s.stop(validation) {
		results, err := learn.Each(run, len(s.folds), func(run learn.Run, i int) (epochResult, error) { return s.advance(run, learners[i], s.folds[i]) })
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(results, func(r epochResult) bool { return !r.finished }) {
			break
		}
		costs, training, held := s.pool(results)
		history = append(history, costs)
		validation = append(validation, held)
		curve = append(curve, model.CurvePoint{Loss: plottable(training), ValidationCost: plottable(held)})
		run.Advance(1 / float64(s.epochs))
	}
	run.Advance(1 - float64(len(history))/float64(s.epochs))
	s.epoch = len(history) - 1
	if s.folds[0].Validation != nil {
		s.epoch = s.choose(validation)
	}
	s.error = validation[s.epoch]
	s.costs = history[s.epoch]
	if math.IsInf(s.error, 1) {
		return equilibrium.ErrNoConvergence
	}
	for i, fold := range slices.Backward(s.folds) {
		byRow, _, err := s.data.squaredErrors(s.costs[i], fold.Validation)
		if err != nil {
			return err
		}
		floats.Scale(s.data.squaredUnit(), byRow)
		s.rowErrors = append(s.rowErrors, byRow...)
	}
	s.curve = curve[:s.epoch+1]
	if s.warmStart != nil {
		s.curve = slices.Concat(s.warmStart.curve, s.curve[1:])
	}
	for i := range s.curve {
		s.curve[i].Epoch = i + 1
	}
	return nil
}

// plottable returns 0, which the curve leaves out, for an error that is not finite.
func plottable(value float64) float32 {
	if !(value <= math.MaxFloat32) {
		return 0
	}
	return float32(value)
}

func (s *stage) beginFolds(run learn.Run) ([]learner, error) {
	for _, warm := range s.warmStarts {
		if err := warm.validate(run.Share(0)); err != nil {
			return nil, err
		}
		if s.warmStart == nil || warm.error < s.warmStart.error {
			s.warmStart = warm
		}
	}
	learners := make([]learner, len(s.folds))
	for i, f := range s.folds {
		var start *utility.Costs
		if s.warmStart != nil {
			start = s.warmStart.costs[i]
		}
		var err error
		learners[i], err = s.begin(f.Train, start, run.Seed)
		if err != nil {
			return nil, err
		}
	}
	return learners, nil
}

func (s *stage) advance(run learn.Run, l learner, f learn.Fold) (result epochResult, err error) {
	const curveRows = 64
	result.costs, err = l.next(run)
	result.finished = errors.Is(err, errFinished)
	if err != nil && !result.finished {
		return result, err
	}
	result.training, err = s.data.score(result.costs, f.Train[:min(len(f.Train), curveRows)])
	if err == nil {
		result.held, err = s.data.score(result.costs, f.Validation)
	}
	return result, err
}

// pool returns the folds' costs and their mean errors, in the actions' unit.
func (s *stage) pool(results []epochResult) (costs []*utility.Costs, training, held float64) {
	weight := s.data.squaredUnit() / float64(len(results))
	for _, r := range results {
		costs = append(costs, r.costs)
		training += weight * r.training
		held += weight * r.held
	}
	return costs, training, held
}

// finish fits all rows for the chosen number of epochs. It returns the first
// fold's costs instead if the run is stopped, or if an equilibrium does not converge.
func (s *stage) finish(run learn.Run, rows []int) (costs *utility.Costs, err error) {
	if s.folds[0].Validation == nil || run.Stopped() {
		return s.costs[0], nil
	}
	if s.warmStart != nil {
		costs, err = s.warmStart.finish(run.Share(0), rows)
		if err != nil {
			return nil, err
		}
	}
	l, err := s.begin(rows, costs, run.Seed)
	for epoch := 0; epoch <= s.epoch && err == nil && !run.Stopped(); epoch++ {
		costs, err = l.next(run)
		run.Advance(1 / float64(s.epoch+1))
	}
	if err != nil && !errors.Is(err, errFinished) {
		return nil, err
	}
	if run.Stopped() {
		return s.costs[0], nil
	}
	score, err := s.data.score(costs, rows)
	if math.IsInf(score, 1) {
		return s.costs[0], nil
	}
	return costs, err
}
