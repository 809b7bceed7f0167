package train

import (
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// The defaults, for outputs, costs and limits of order one. The batch and the epochs follow from the data's size.
var (
	forecastSettings = learn.Settings{Hidden: 32, Activation: network.ReLU, LinearPath: true, Rate: 0.01, LinearShare: 0.1, Decay: 0.1}
	taskSettings     = learn.Settings{Hidden: 32, Activation: network.ReLU, LinearPath: true, Rate: 0.003, LinearShare: 0.1, Decay: 0.1}
	saddleSettings   = learn.Settings{
		Hidden: 32, Activation: network.ReLU, LinearPath: true, Rate: 0.03, LinearShare: 0.1, Decay: 0.3, FinalDecay: 0.3,
		Dual: learn.DualSettings{Hidden: 16, Rate: 0.001, Penalty: 5},
	}
)

// Candidates implements train.Kind.
func (Kind) Candidates(job train.Job) (learn.CandidateSet, error) {
	s, err := newStudy(job)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	set := learn.CandidateSet{Provenance: s.provenance}
	if s.validates {
		set.Provenance.Baseline = s.baseline()
	}
	f := &forecaster{study: s, done: map[string]*forecast{}}
	if s.Dated() {
		set.Candidates = s.newQuantileFit().candidates()
	} else {
		set.Candidates = f.forecastCandidates()
	}
	// These order up to a level. With dates that loses to the paths of demand, so they run only when asked for.
	set.Candidates = append(set.Candidates,
		learn.Candidate{Method: learn.ALMSGDA, Name: "network from a constant", Baseline: s.Dated(), Try: f.withDesign(f.trySaddle)},
		learn.Candidate{Method: learn.Task, Name: "forecast trained through the solve", Baseline: s.Dated(), Try: f.withDesign(f.tryThroughSolve)},
		learn.Candidate{Method: learn.Task, Name: "trained through the projection", Baseline: s.Dated(), Try: f.withDesign(f.tryThroughProjection)},
		learn.Candidate{Method: learn.PDL, Name: "network from a constant", Baseline: true, Try: f.withDesign(f.tryPrimalDual)},
	)
	return set, nil
}

func (q *quantileFit) candidates() []learn.Candidate {
	networks := learn.Candidate{Method: learn.Forecast, Name: "mean of networks, with paths of demand", Try: q.tryNetworks}
	if !q.validates {
		return []learn.Candidate{networks}
	}
	// The mean starts from the ridge and stops early, so it is kept unless the ridge leads by more than luck.
	return []learn.Candidate{{Method: learn.Forecast, Name: "ridge, with paths of demand", Complexity: 1, Try: q.tryLinear}, networks}
}

func (f *forecaster) forecastCandidates() (candidates []learn.Candidate) {
	if f.validates {
		candidates = append(candidates, learn.Candidate{Method: learn.Forecast, Name: "the best constant order", Try: f.tryConstant})
	}
	for _, name := range f.forecasts() {
		candidates = append(candidates, learn.Candidate{Method: learn.Forecast, Name: name + " with scenarios", Try: f.try(name)})
	}
	return candidates
}

// withDesign returns try, after making the design if the study has none yet.
func (f *forecaster) withDesign(try func(learn.Run) (learn.Trial, error)) func(learn.Run) (learn.Trial, error) {
	return func(run learn.Run) (learn.Trial, error) {
		if err := f.ensureDesign(); err != nil {
			return learn.Trial{}, err
		}
		return try(run)
	}
}

func (s *study) ensureDesign() (err error) {
	if s.design == nil {
		totals := *s.forecast
		totals.Totals = true
		s.design, err = s.newDesign(&totals, func(string, ...any) {}) // reading the periods' rows has warned already
	}
	return err
}

// settings fills in the batch and the epochs, and then the user's own keys.
func (f *forecaster) settings(defaults learn.Settings) learn.Settings {
	const steps, fewestEpochs, mostEpochs, mostBatchRows = 800, 10, 400, 1024
	s := defaults
	shape := f.design.shape
	examples := len(f.examples) * (foldCount - 1) / foldCount
	batches := 1 + (examples-1)/spec.Or(f.Problem.Train.Batch, max(1, min(64, mostBatchRows/shape.Rows)))
	s.Batch = 1 + examples/batches // a short last batch would end each epoch on its noisiest step
	s.Epochs = max(fewestEpochs, min(mostEpochs, steps/batches))
	// Rows that outnumber the features need less decay.
	s.FinalDecay *= min(1, float64(shape.Inputs)/float64(examples*shape.Rows))
	return s.With(f.Problem.Train)
}
