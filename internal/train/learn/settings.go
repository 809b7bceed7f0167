package learn

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// Settings are a network's shape and how it is trained, for costs, outputs and
// limits that are scaled to order one.
type Settings struct {
	Hidden     int
	Activation network.Activation
	LinearPath bool

	Epochs, Batch int
	// Patience is how many epochs may pass without a better validation cost; 0 is for ever.
	Patience int
	// StopAfter ends training early in the schedule of Epochs, to repeat a
	// validated run on more data; 0 runs them all.
	StopAfter int

	// Plain steps along the gradient itself, as the paper does, instead of Adam's direction.
	Plain bool
	// ConstantRate turns the cosine schedule off.
	ConstantRate bool
	Rate         float64
	// LinearShare is the linear path's rate as a share of Rate.
	LinearShare float64
	// Decay is the weight decay. It is annealed to FinalDecay, unless that is 0.
	Decay, FinalDecay float64
	// Noise is the standard deviation added to each weight in a step at the full rate.
	Noise float64

	Dual DualSettings
}

// DualSettings are those of the multipliers' network and the augmented Lagrangian.
type DualSettings struct {
	Hidden int
	Rate   float64
	// Scale multiplies the network's outputs to give the multipliers; 0 means 1.
	Scale float64
	// Penalty is the paper's λ. PenaltyDecay multiplies it after each epoch; 0 means 1.
	Penalty, PenaltyDecay float64
}

// With returns s with the keys that the user gave under [train].
func (s Settings) With(t spec.Train) Settings {
	s.Hidden = spec.Or(t.Hidden, s.Hidden)
	s.Activation = network.Activation(spec.Or(t.Activation, string(s.Activation)))
	s.LinearPath = spec.Or(t.LinearPath, s.LinearPath)
	s.Epochs = spec.Or(t.Epochs, s.Epochs)
	s.Batch = spec.Or(t.Batch, s.Batch)
	s.Patience = spec.Or(t.Patience, s.Patience)
	s.Rate = spec.Or(t.LearningRate, s.Rate)
	s.Noise = spec.Or(t.Noise, s.Noise)
	s.Dual.Hidden = spec.Or(t.DualHidden, s.Dual.Hidden)
	s.Dual.Rate = spec.Or(t.DualLearningRate, s.Dual.Rate)
	s.Dual.Penalty = spec.Or(t.Penalty, s.Dual.Penalty)
	s.Dual.PenaltyDecay = spec.Or(t.PenaltyDecay, s.Dual.PenaltyDecay)
	if t.WeightDecay != nil {
		s.Decay = *t.WeightDecay
		s.FinalDecay = 0
	}
	if t.Optimizer != nil {
		s.Plain = *t.Optimizer == spec.Plain
	}
	if t.RateSchedule != nil {
		s.ConstantRate = *t.RateSchedule == spec.Constant
	}
	return s
}

// NewNetwork returns a randomly initialised network of the settings' shape.
func (s Settings) NewNetwork(inputs, outputs int, seed uint64) *network.Network {
	n := network.New(inputs, s.Hidden, outputs, s.Activation, s.LinearPath)
	n.Randomize(seed)
	return n
}

func (s Settings) optimizer(seed uint64) backend.Optimizer {
	// Little momentum: in a descent-ascent game more of it makes the players circle.
	return backend.Optimizer{Adam: !s.Plain, Beta1: 0.5, Beta2: 0.99, Seed: seed}
}

// stepSize returns the step at progress, from 0 to 1, for a network whose full rate is rate.
func (s Settings) stepSize(rate, progress float64) backend.StepSize {
	schedule := 1.0
	decay := s.Decay
	if !s.ConstantRate {
		schedule = (1 + math.Cos(math.Pi*progress)) / 2
	}
	if s.FinalDecay > 0 && s.Decay > 0 {
		decay *= math.Pow(s.FinalDecay/s.Decay, progress)
	}
	return backend.StepSize{
		Rate:       float32(rate * schedule),
		LinearRate: float32(rate * schedule * s.LinearShare),
		Decay:      float32(decay),
		Noise:      float32(s.Noise * math.Sqrt(schedule)), // Langevin noise goes with the rate's root
	}
}
