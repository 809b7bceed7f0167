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

// saddleMethod learns a network whose outputs are the decision itself.
type saddleMethod func(learn.Run, learn.Lesson, learn.Constrained) (learn.Saddle, error)

// decisionRules are the paper's candidates: a network gives the levels, and the decoder "project" makes them feasible.
func (p *periods) decisionRules() []learn.Candidate {
	prepare := sync.OnceValues(func() (*features, error) {
		return p.read(&recipe.DayLevels{Market: p.scalers}, storage.Project, func() scorer { return p.newPlanner().scoreLevels })
	})
	try := func(method saddleMethod) func(learn.Run) (learn.Trial, error) {
		return func(run learn.Run) (learn.Trial, error) {
			f, err := prepare()
			if err != nil {
				return learn.Trial{}, err
			}
			return f.try(run, (&ruleFitter{f, method, make([]int, len(p.folds))}).fit)
		}
	}
	return []learn.Candidate{
		{Method: learn.ALMSGDA, Name: "a network gives the charge, projected", Try: try(learn.DescendAscend)},
	}
}

type ruleFitter struct {
	*features
	method saddleMethod
	// epochs is where each fold's validation cost was lowest.
	epochs []int
}

func (r *ruleFitter) settings() learn.Settings {
	return learn.Settings{
		Hidden: int(knob("AHIDDEN", 128)), Activation: network.ReLU, LinearPath: knob("ALINEAR", 0) > 0, LinearShare: 0.1,
		Epochs: int(knob("AEPOCHS", 100)), Patience: 50, Batch: int(knob("ABATCH", 32)), Rate: knob("ARATE", 1e-3), Decay: knob("ADECAY", 0.1), Noise: knob("ANOISE", 1e-5),
		Dual: learn.DualSettings{Hidden: 32, Rate: 1e-3, Scale: knob("ASCALE", 3), Penalty: knob("ARHO", 30)},
	}.With(r.Train)
}

// fit stops early on a fold. The final fit repeats the folds' longest run on all periods.
func (r *ruleFitter) fit(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error) {
	planner := r.newPlanner()
	lesson := learn.Lesson{Data: data, Rows: 1, Settings: r.settings(), Train: train, Score: planner.scoreLevels}
	lesson.Start = lesson.Settings.NewNetwork(r.shape.Inputs, r.shape.Outputs, run.Seed)
	for t := range lesson.Start.OutputBias {
		lesson.Start.OutputBias[t] = float32(planner.horizon.Start)
	}
	if index < len(r.folds) {
		lesson.Validation = r.folds[index].validation
	} else if len(r.folds) > 0 {
		lesson.Settings.StopAfter = max(1, slices.Max(r.epochs))
	}
	saddle, err := r.method(run, lesson, levelProblem{planner})
	if index < len(r.folds) {
		r.epochs[index] = saddle.Epochs
	}
	return saddle.Result, err
}
