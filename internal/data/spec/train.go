package spec

import (
	"cmp"
)

// Train is the [train] section. A key left out (nil) takes the default of the
// kind and method, which works without tuning.
type Train struct {
	Method string `toml:"method,omitempty"`
	Seed   uint64 `toml:"seed,omitempty"`

	Epochs *int `toml:"epochs,omitempty"`
	Batch  *int `toml:"batch,omitempty"`
	// Patience is how many epochs may pass without a better validation cost.
	Patience *int `toml:"patience,omitempty"`
	// ValidationPercent is the share of the rows held out. With 0, training runs on all rows for all epochs.
	ValidationPercent *float64 `toml:"validation_percent,omitempty"`

	Hidden       *int          `toml:"hidden,omitempty"`
	Activation   *string       `toml:"activation,omitempty"`
	LinearPath   *bool         `toml:"linear_path,omitempty"`
	Optimizer    *Optimizer    `toml:"optimizer,omitempty"`
	RateSchedule *RateSchedule `toml:"rate_schedule,omitempty"`
	LearningRate *float64      `toml:"learning_rate,omitempty"`
	WeightDecay  *float64      `toml:"weight_decay,omitempty"`
	Noise        *float64      `toml:"noise,omitempty"`

	DualHidden       *int     `toml:"dual_hidden,omitempty"`
	DualLearningRate *float64 `toml:"dual_learning_rate,omitempty"`
	Penalty          *float64 `toml:"penalty,omitempty"`
	// PenaltyDecay multiplies the penalty after each epoch.
	PenaltyDecay *float64 `toml:"penalty_decay,omitempty"`

	// MaxSizeKiB is the model file's size budget. 0 means no limit.
	MaxSizeKiB *int `toml:"max_size_kib,omitempty"`
}

// Optimizer names how gradients become steps.
type Optimizer string

// RateSchedule names how the learning rate changes during training.
type RateSchedule string

// The values of train.optimizer and train.rate_schedule.
const (
	Adam     Optimizer    = "adam"
	Plain    Optimizer    = "plain"
	Cosine   RateSchedule = "cosine"
	Constant RateSchedule = "constant"
)

// Or returns the value of an optional key, or fallback where it was left out.
func Or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func (t *Train) validate() error {
	return cmp.Or(
		Within("train.epochs", Or(t.Epochs, 1), 1, 1_000_000),
		Within("train.batch", Or(t.Batch, 1), 1, 65536),
		Within("train.patience", Or(t.Patience, 1), 1, 1_000_000),
		Within("train.validation_percent", Or(t.ValidationPercent, 0), 0, 50),
		Within("train.hidden", Or(t.Hidden, 0), 0, 16384),
		Within("train.dual_hidden", Or(t.DualHidden, 0), 0, 16384),
		Within("train.learning_rate", Or(t.LearningRate, 0), 0, 1e30),
		Within("train.dual_learning_rate", Or(t.DualLearningRate, 0), 0, 1e30),
		Within("train.weight_decay", Or(t.WeightDecay, 0), 0, 1e6),
		Within("train.noise", Or(t.Noise, 0), 0, 1e6),
		Within("train.penalty", Or(t.Penalty, 1), 1e-9, 1e12),
		Within("train.penalty_decay", Or(t.PenaltyDecay, 1), 0.5, 2),
		Within("train.max_size_kib", Or(t.MaxSizeKiB, 0), 0, 1<<20),
		optionalOneOf("train.activation", t.Activation, "relu", "sigmoid"),
		optionalOneOf("train.optimizer", t.Optimizer, Adam, Plain),
		optionalOneOf("train.rate_schedule", t.RateSchedule, Cosine, Constant),
	)
}

func optionalOneOf[T ~string](key string, value *T, choices ...T) error {
	if value == nil {
		return nil
	}
	return OneOf(key, value, choices...)
}
