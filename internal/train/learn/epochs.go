package learn

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// ErrDiverged says that a run's outputs grew without bound.
var ErrDiverged = errors.New("training diverged")

// FitConfig is one network's training job. An example is one decision: Rows
// consecutive rows of Data, whose outputs together are the y of a cost.
type FitConfig struct {
	Data backend.Data
	Rows int
	// Start is the network to start from. It is left as it is.
	Start    *network.Network
	Settings Settings
	// Train and Validation are examples' numbers. Without Validation every epoch runs and the last is kept.
	Train, Validation []int
	// Score returns the true cost of the decision that an example's outputs decode to.
	Score func(y []float64, example int) (float64, error)
}

// Result is a trained network.
type Result struct {
	Network *network.Network
	// Cost is its mean Score on the validation examples, or NaN.
	Cost float64
	// StartCost is that of the network that training started from.
	StartCost float64
	// Epochs is how many epochs made it; 0 if none improved on the start.
	Epochs int
	Curve  []model.CurvePoint
}

// schedulePoint says how far training has come.
type schedulePoint struct {
	epoch    int
	progress float64
}

// stepper makes one method's update on a batch, and returns the sums of its loss and its violation.
type stepper func(examples []int, at schedulePoint) (loss, violation float64, err error)

// runEpochs is the loop that the methods share: shuffled batches, validation
// after each epoch, early stopping, and the best weights so far.
func runEpochs(run Run, config FitConfig, primal *batchLearner, step stepper) (Result, error) {
	settings := config.Settings
	epochs := settings.Epochs
	if settings.StopAfter > 0 {
		epochs = min(epochs, settings.StopAfter)
	}
	best := Result{Network: config.Start.Clone()}
	var err error
	best.Cost, err = config.validate(primal)
	if err != nil {
		return best, err
	}
	best.StartCost = best.Cost
	order := slices.Clone(config.Train)
	shuffler := rand.New(rand.NewPCG(run.Seed, 0))
	epoch := 0
	for epoch < epochs && !run.Stopped() {
		shuffler.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		point, err := runEpoch(run, settings, order, epoch, step)
		if err != nil {
			return best, err
		}
		epoch++
		run.Advance(1 / float64(epochs))
		cost, err := config.validate(primal)
		if err != nil {
			return best, diverged(err, epoch)
		}
		if len(config.Validation) > 0 {
			point.ValidationCost = float32(cost)
		}
		best.Curve = append(best.Curve, point)
		if cost < best.Cost || len(config.Validation) == 0 && (epoch == epochs || run.Stopped()) {
			best.Cost = cost
			best.Epochs = epoch
			if err := primal.Weights(best.Network); err != nil {
				return best, err
			}
		}
		if len(config.Validation) > 0 && settings.Patience > 0 && epoch-best.Epochs >= settings.Patience {
			break
		}
	}
	run.Advance(float64(epochs-epoch) / float64(epochs))
	return best, nil
}

func runEpoch(run Run, settings Settings, order []int, epoch int, step stepper) (model.CurvePoint, error) {
	var loss, violation float64
	done := 0
	for batch := range slices.Chunk(order, settings.Batch) {
		progress := (float64(epoch) + float64(done)/float64(len(order))) / float64(settings.Epochs)
		batchLoss, batchViolation, err := step(batch, schedulePoint{epoch, progress})
		if err == nil && !(math.Abs(batchLoss) < math.MaxFloat32) {
			err = ErrDiverged
		}
		if err != nil {
			return model.CurvePoint{}, diverged(err, epoch+1)
		}
		loss += batchLoss
		violation += batchViolation
		done += len(batch)
		if run.Stopped() {
			break
		}
	}
	count := float64(max(done, 1))
	return model.CurvePoint{Epoch: epoch + 1, Loss: float32(loss / count), Violation: float32(violation / count)}, nil
}

func diverged(err error, epoch int) error {
	if errors.Is(err, ErrDiverged) {
		return fmt.Errorf("%w in epoch %d: lower train.learning_rate, or leave it out", err, epoch)
	}
	return err
}

func (l FitConfig) validate(primal *batchLearner) (float64, error) {
	if len(l.Validation) == 0 {
		return math.NaN(), nil
	}
	total := 0.0
	for batch := range slices.Chunk(l.Validation, l.Settings.Batch) {
		if err := primal.forward(batch); err != nil {
			return 0, err
		}
		for i, example := range batch {
			cost, err := l.Score(primal.output(i), example)
			if err != nil {
				return 0, err
			}
			total += cost
		}
	}
	return total / float64(len(l.Validation)), nil
}
