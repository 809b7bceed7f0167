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

// Candidates implements workstation.Kind.
func (Kind) Candidates(job train.Job) (learn.CandidateSet, error) {
	s, err := newStudy(job)
	if err != nil {
		return learn.CandidateSet{}, err
	}
	course := learn.CandidateSet{Provenance: s.provenance}
	if s.validates {
		course.Provenance.Baseline = s.yardstick()
		course.Candidates = []learn.Candidate{{Method: learn.Forecast, Name: "the best constant order", Try: s.tryConstant}}
	}
	var slower []learn.Candidate
	for _, d := range s.designs {
		f := &forecaster{study: s, design: d, done: map[string]*forecast{}}
		for _, name := range f.forecasts() {
			course.Candidates = append(course.Candidates, learn.Candidate{Method: learn.Forecast, Name: name + " with scenarios" + d.suffix, Try: f.try(name)})
		}
		slower = append(slower,
			learn.Candidate{Method: learn.ALMSGDA, Name: "network from a constant" + d.suffix, Try: f.trySaddle},
			learn.Candidate{Method: learn.Task, Name: "forecast trained through the solve" + d.suffix, Try: f.tryThroughSolve},
			learn.Candidate{Method: learn.Task, Name: "trained through the projection" + d.suffix, Try: f.tryThroughProjection},
			learn.Candidate{Method: learn.PDL, Name: "network from a constant" + d.suffix, Baseline: true, Try: f.tryPrimalDual},
		)
	}
	course.Candidates = append(course.Candidates, slower...)
	return course, nil
}

// settings fills in the batch and the epochs, and then the user's own keys.
func (f *forecaster) settings(defaults learn.Settings) learn.Settings {
	const steps, fewestEpochs, mostEpochs, mostBatchRows = 800, 10, 400, 1024
	s := defaults
	shape := f.design.shape
	examples := len(f.examples) * (foldCount - 1) / foldCount
	batches := 1 + (examples-1)/spec.Or(f.problem.Train.Batch, max(1, min(64, mostBatchRows/shape.Rows)))
	s.Batch = 1 + examples/batches // a short last batch would end each epoch on its noisiest step
	s.Epochs = max(fewestEpochs, min(mostEpochs, steps/batches))
	// Rows that outnumber the features need less decay.
	s.FinalDecay *= min(1, float64(shape.Inputs)/float64(examples*shape.Rows))
	return s.With(f.problem.Train)
}
