package train

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// decisionRules are the paper's candidates: a network gives the levels, and the decoder "project" makes them feasible.
func (p *periods) decisionRules() []learn.Candidate {
	prepare := sync.OnceValues(func() (*featureSet, error) {
		return p.read(&features.DayLevels{Market: p.scalers}, battery.Project, func() scorer { return p.newPlanner().scoreLevels })
	})
	try := func(method learn.Method, settings learn.Settings) func(learn.Run) (learn.Trial, error) {
		return func(run learn.Run) (learn.Trial, error) {
			f, err := prepare()
			if err != nil {
				return learn.Trial{}, err
			}
			return f.try(run, (&ruleFitter{f, method, settings, make([]int, len(p.folds)), make([][len(gains)]float64, len(p.folds))}).fit)
		}
	}
	saddle := learn.Settings{
		Hidden: 128, Activation: network.ReLU, LinearShare: 0.1, Epochs: 100, Batch: 32, Rate: 4e-3, Decay: 1, Noise: 1e-5,
		Dual: learn.DualSettings{Hidden: 32, Rate: 1e-3, Scale: 3, Penalty: 60},
	}
	doubleLoop := learn.PrimalDualSettings()
	doubleLoop.Epochs = saddle.Epochs
	doubleLoop.Rate = 1e-3
	return []learn.Candidate{
		{Method: learn.ALMSGDA, Name: "a network gives the charge, projected", Complexity: rankLevels, Try: try(learn.ALMSGDA, saddle)},
		{Method: learn.PDL, Name: "the same by primal-dual learning", Baseline: true, Try: try(learn.PDL, doubleLoop)},
	}
}

const ruleSeeds = 4

type ruleFitter struct {
	*featureSet
	method   learn.Method
	settings learn.Settings
	// epochs is where each fold's validation cost was lowest.
	epochs    []int
	gainCosts [][len(gains)]float64
}

// fit stops early on a fold. The final fit repeats the folds' longest run on all
// periods for a few seeds, whose mean is one wider mean-field network.
func (r *ruleFitter) fit(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error) {
	lesson := learn.FitConfig{Data: data, Rows: 1, Settings: r.settings.With(r.Train), Train: train}
	if index < len(r.folds) {
		lesson.Validation = r.folds[index].Validation
		result, err := r.fitOne(run, lesson)
		for i := 0; i < len(gains) && err == nil; i++ {
			r.gainCosts[index][i], err = r.score(r.sharpened(result.Network, gains[i]), lesson.Validation)
		}
		if err == nil {
			r.epochs[index], result.Network = result.Epochs, r.sharpened(result.Network, bestGain(r.gainCosts[index:index+1]))
		}
		return result, err
	}
	if len(r.folds) > 0 {
		lesson.Settings.StopAfter = max(1, slices.Max(r.epochs))
	}
	results, err := learn.Each(run, ruleSeeds, func(run learn.Run, _ int) (learn.Result, error) { return r.fitOne(run, lesson) })
	if err != nil {
		return learn.Result{}, err
	}
	return learn.Result{Network: r.sharpened(average(results), bestGain(r.gainCosts))}, nil
}

// gains are what the levels' swing may be multiplied by. A network hedges between
// the limits, where a linear cost wants one or the other, and the projection takes back any excess.
var gains = [...]float32{1, 1.1, 1.25, 1.5}

func bestGain(foldCosts [][len(gains)]float64) float32 {
	var totals [len(gains)]float64
	for _, costs := range foldCosts {
		floats.Add(totals[:], costs[:])
	}
	return gains[floats.MinIdx(totals[:])]
}

func (r *ruleFitter) sharpened(n *network.Network, gain float32) *network.Network {
	n = network.Merge([]*network.Network{n}, []float32{gain})
	for t := range n.OutputBias {
		n.OutputBias[t] += (1 - gain) * float32(r.Battery.SocStartPercent/100)
	}
	return n
}

func (r *ruleFitter) fitOne(run learn.Run, lesson learn.FitConfig) (learn.Result, error) {
	planner := r.newPlanner()
	lesson.Score, lesson.Start = planner.scoreLevels, lesson.Settings.NewNetwork(r.shape.Inputs, r.shape.Outputs, run.Seed)
	for t := range lesson.Start.OutputBias {
		lesson.Start.OutputBias[t] = float32(planner.horizon.Start)
	}
	if r.method == learn.PDL {
		return learn.PrimalDual(run, lesson, r.rows, levelProblem{planner})
	}
	saddle, err := learn.DescendAscend(run, lesson, levelProblem{planner})
	return saddle.Result, err
}
