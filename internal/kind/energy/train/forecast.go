package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// forecaster learns prices for the decoder "solve". Each stage starts from the one before.
type forecaster struct {
	*featureSet
	// targets are laid out as the outputs of features.HourPrices.
	targets []float64
	// ridges and ensembles keep each fold's results for the stages that follow.
	ridges, ensembles []learn.Result
}

func (p *periods) forecasters() []learn.Candidate {
	prepare := sync.OnceValues(p.newForecaster)
	candidate := func(method learn.Method, name string, complexity int, fit func(*forecaster) fitter) learn.Candidate {
		return learn.Candidate{Method: method, Name: name, Complexity: complexity, Try: func(run learn.Run) (learn.Trial, error) {
			f, err := prepare()
			if err != nil {
				return learn.Trial{}, err
			}
			return f.try(run, fit(f))
		}}
	}
	candidates := []learn.Candidate{
		candidate(learn.Forecast, "ridge on the price's shape", rankRidge, func(f *forecaster) fitter { return f.ridge }),
		candidate(learn.Forecast, "networks from the ridge, merged into one", rankEnsemble, func(f *forecaster) fitter { return f.ensemble }),
		candidate(learn.Task, "that network, trained through the solve", rankTask, func(f *forecaster) fitter { return f.task }),
	}
	// On prices that move within the hour, an hourly forecast gains nothing from a network.
	for i := 1; i < len(candidates) && p.RealTime() && p.Step() < time.Hour; i++ {
		candidates[i].Baseline = true
	}
	return candidates
}

func (p *periods) newForecaster() (*forecaster, error) {
	set, err := p.read(&p.hourly, battery.Solve, func() scorer { return p.newPlanner().scorePrices })
	f := &forecaster{featureSet: set, ridges: make([]learn.Result, len(p.folds)+1), ensembles: make([]learn.Result, len(p.folds)+1)}
	for _, period := range p.all {
		mean := stat.Mean(period.prices, nil)
		for _, price := range period.prices {
			f.targets = append(f.targets, math.Asinh((price-mean)/period.scale), math.Asinh((mean-period.centre)/period.scale))
		}
	}
	return f, err
}

func (f *forecaster) target(period int) []float64 {
	return f.targets[period*2*f.shape.Rows:][:2*f.shape.Rows]
}

func (f *forecaster) ridge(_ learn.Run, _ backend.Data, index int, train []int) (result learn.Result, err error) {
	if f.ridges[index].Network == nil {
		rows := learn.Indices(len(train) * f.shape.Rows) // training periods are always the first ones
		// The penalty weighs as much as a few days, so it matters in a short history only.
		penalty := 5 / float64(len(train))
		f.ridges[index].Network, err = learn.NewMoments(f.rows, f.shape.Inputs, f.targets, 2, rows, nil).Ridge(penalty)
	}
	return f.ridges[index], err
}

// settings are those for so many periods. With its linear path as four more units, the network fills four vectors.
func (f *forecaster) settings(periods int) learn.Settings {
	return learn.Settings{
		Hidden: 60, Activation: network.ReLU, LinearPath: true, LinearShare: 1,
		Epochs: epochsFor(periods), Batch: 32, Rate: 5e-3, Decay: 0.5,
	}.With(f.Train)
}

// epochsFor returns fewer epochs for a long history, which has enough steps in a few of them.
func epochsFor(periods int) int {
	const mostEpochs, enoughExamples = 30, 36_000
	return min(mostEpochs, (enoughExamples+periods-1)/periods)
}

// ensemble does not depend on the battery, so runs for batteries of several sizes share it.
func (f *forecaster) ensemble(run learn.Run, data backend.Data, index int, train []int) (_ learn.Result, err error) {
	if f.ensembles[index].Network == nil {
		inputs := []any{f.rows, f.shape, f.targets, train, recencyWeights(f.all[:len(train)]), f.settings(len(train))}
		f.ensembles[index], err = learn.Cached(run, "price ensemble", inputs, func() (learn.Result, error) {
			return f.fitEnsemble(run, data, index, train)
		})
	}
	return f.ensembles[index], err
}

// fitEnsemble trains several networks from the ridge, and then one of them to give their mean.
func (f *forecaster) fitEnsemble(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error) {
	ridge, err := f.ridge(run, data, index, train)
	if err != nil {
		return ridge, err
	}
	config := learn.FitConfig{Data: data, Rows: f.shape.Rows, Settings: f.settings(len(train)), Train: train}
	weights := recencyWeights(f.all[:len(train)])
	results, err := learn.Each(run.Share(0.75), ensembleSize, func(run learn.Run, _ int) (learn.Result, error) {
		config := config
		config.Start = config.Settings.NewNetwork(f.shape.Inputs, 2, run.Seed)
		copy(config.Start.LinearWeights, ridge.Network.LinearWeights)
		copy(config.Start.OutputBias, ridge.Network.OutputBias)
		return learn.Descend(run, config, weighted(shapeLoss(f.target), weights))
	})
	if err != nil {
		return learn.Result{}, err
	}
	student, err := f.distil(run.Share(0.25), config, average(results), results[0].Network)
	return learn.Result{Network: student, Curve: results[0].Curve}, err
}

const ensembleSize = 8

// average returns the one network that gives the mean of the results' networks.
func average(results []learn.Result) *network.Network {
	var networks []*network.Network
	for _, result := range results {
		networks = append(networks, result.Network)
	}
	return network.Merge(networks, slices.Repeat([]float32{1 / float32(len(networks))}, len(networks)))
}

// distil trains student to give teacher's outputs, so that an ensemble costs a controller
// no more than one network. Blends of two periods show it what the teacher does between and beyond them.
func (f *forecaster) distil(run learn.Run, config learn.FitConfig, teacher, student *network.Network) (*network.Network, error) {
	const blendsEach, blendSpread = 3, 0.35
	blends := *f.featureSet
	random := rand.New(rand.NewPCG(run.Seed, 0))
	count := min(blendsEach*len(config.Train), mostPeriods)
	blends.rows = make([]float32, count*len(f.of(0)))
	taught := make([][]float64, count)
	scratch := make([]float32, teacher.ScratchLen())
	for i := range taught {
		own := f.of(config.Train[i%len(config.Train)])
		other := f.of(config.Train[random.IntN(len(config.Train))])
		share := float32(blendSpread * random.NormFloat64())
		for j := range own {
			blends.of(i)[j] = own[j] + share*(other[j]-own[j])
		}
		taught[i] = blends.outputs(teacher, i, scratch)
	}
	config.Start = student
	config.Train = learn.Indices(count)
	config.Settings.Decay /= 50
	config.Settings.Rate /= 2
	return withData(run, &blends, func(data backend.Data) (*network.Network, error) {
		config.Data = data
		result, err := learn.Descend(run, config, shapeLoss(func(period int) []float64 { return taught[period] }))
		return result.Network, err
	})
}
