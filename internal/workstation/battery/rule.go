package battery

import (
	"slices"
	"sync"

	"github.com/edgerule/edgerule/internal/backend"
	"github.com/edgerule/edgerule/internal/learn"
	"github.com/edgerule/edgerule/internal/network"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/storage"
)

// decisionRules are the paper's candidates: a network gives the levels, and the decoder "project" makes them feasible.
func (p *periods) decisionRules() []learn.Candidate {
	prepare := sync.OnceValues(func() (*features, error) {
		return p.read(&recipe.DayLevels{Market: p.scalers}, storage.Project, func() scorer { return p.newPlanner().scoreLevels })
	})
	try := func(method learn.Method, settings learn.Settings) func(learn.Run) (learn.Trial, error) {
		return func(run learn.Run) (learn.Trial, error) {
			f, err := prepare()
			if err != nil {
				return learn.Trial{}, err
			}
			return f.try(run, (&ruleFitter{f, method, settings, make([]int, len(p.folds))}).fit)
		}
	}
	saddle := learn.Settings{
		Hidden: 128, Activation: network.ReLU, LinearShare: 0.1, Epochs: 100, Batch: 32, Rate: 2e-3, Decay: 1, Noise: 1e-5,
		Dual: learn.DualSettings{Hidden: 32, Rate: 1e-3, Scale: 3, Penalty: 30},
	}
	doubleLoop := learn.PrimalDualSettings()
	doubleLoop.Epochs, doubleLoop.Rate = saddle.Epochs, 1e-3
	return []learn.Candidate{
		{Method: learn.ALMSGDA, Name: "a network gives the charge, projected", Try: try(learn.ALMSGDA, saddle)},
		{Method: learn.PDL, Name: "the same by primal-dual learning", Baseline: true, Try: try(learn.PDL, doubleLoop)},
	}
}

type ruleFitter struct {
	*features
	method   learn.Method
	settings learn.Settings
	// epochs is where each fold's validation cost was lowest.
	epochs []int
}

// fit stops early on a fold. The final fit repeats the folds' longest run on all
// periods for a few seeds, whose mean is one wider mean-field network.
func (r *ruleFitter) fit(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error) {
	lesson := learn.Lesson{Data: data, Rows: 1, Settings: r.settings.With(r.Train), Train: train}
	if index < len(r.folds) {
		lesson.Validation = r.folds[index].validation
		result, err := r.fitOne(run, lesson)
		r.epochs[index] = result.Epochs
		return result, err
	}
	if len(r.folds) > 0 {
		lesson.Settings.StopAfter = max(1, slices.Max(r.epochs))
	}
	results, err := learn.Each(run, ensembleSize, func(run learn.Run, _ int) (learn.Result, error) { return r.fitOne(run, lesson) })
	if err != nil {
		return learn.Result{}, err
	}
	return learn.Result{Network: average(results)}, nil
}

func (r *ruleFitter) fitOne(run learn.Run, lesson learn.Lesson) (learn.Result, error) {
	planner := r.newPlanner()
	lesson.Score, lesson.Start = planner.scoreLevels, lesson.Settings.NewNetwork(r.shape.Inputs, r.shape.Outputs, run.Seed)
	for t := range lesson.Start.OutputBias {
		lesson.Start.OutputBias[t] = float32(planner.horizon.Start)
	}
	lesson.Start = run.WarmStart(lesson.Start, r.rows)
	if r.method == learn.PDL {
		return learn.PrimalDual(run, lesson, r.rows, levelProblem{planner})
	}
	saddle, err := learn.DescendAscend(run, lesson, levelProblem{planner})
	return saddle.Result, err
}
