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
			fitter := &ruleFitter{
				featureSet: f, method: method, settings: settings,
				epochs: make([]int, len(p.folds)), gainCosts: make([][len(gains)]float64, len(p.folds)),
			}
			return f.try(run, fitter.fit)
		}
	}
	saddle := learn.Settings{
		Hidden: 32, Activation: network.ReLU, LinearShare: 0.1, Epochs: 100, Batch: 32, Rate: 4e-3, Decay: 1, Noise: 1e-5,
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
	config := learn.FitConfig{Data: data, Rows: 1, Settings: r.settings.With(r.Train), Train: train}
	if index < len(r.folds) {
		config.Validation = r.folds[index].Validation
		result, err := r.fitOne(run, config)
		for i := 0; i < len(gains) && err == nil; i++ {
			r.gainCosts[index][i], err = r.score(r.sharpened(result.Network, gains[i]), config.Validation)
		}
		if err == nil {
			r.epochs[index] = result.Epochs
			result.Network = r.sharpened(result.Network, bestGain(r.gainCosts[index:index+1]))
		}
		return result, err
	}
	if len(r.folds) > 0 {
		config.Settings.StopAfter = max(1, slices.Max(r.epochs))
	}
	results, err := learn.Each(run, ruleSeeds, func(run learn.Run, _ int) (learn.Result, error) { return r.fitOne(run, config) })
	if err != nil {
		return learn.Result{}, err
	}
	return learn.Result{Network: r.sharpened(average(results), bestGain(r.gainCosts))}, nil
}

// gains are factors on the levels' distance from the starting charge. A network's levels lie between
// the limits, while a linear cost is best at one of them. The projection removes any excess.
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

func (r *ruleFitter) fitOne(run learn.Run, config learn.FitConfig) (learn.Result, error) {
	planner := r.newPlanner()
	config.Score = planner.scoreLevels
	config.Start = config.Settings.NewNetwork(r.shape.Inputs, r.shape.Outputs, run.Seed)
	for t := range config.Start.OutputBias {
		config.Start.OutputBias[t] = float32(planner.horizon.Start)
	}
	if r.method == learn.PDL {
		return learn.PrimalDual(run, config, r.rows, levelProblem{planner})
	}
	saddle, err := learn.DescendAscend(run, config, levelProblem{planner})
	return saddle.Result, err
}
