package inverse

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// MinRows is the fewest observations that can be learnt from.
const MinRows = 3

// MaxRows returns the most observations that are learnt from, for so many actions.
func MaxRows(actions int) int { return min(10_000, 20_000_000/(actions*actions)) }

// Packer makes a model of what was learnt, with the quadratic two-stage fit as its baseline.
type Packer func(learnt game.Learnt, twoStage *utility.Costs) learn.Fitted

// Candidates returns each method with each family that the rules allow. The rows
// are oldest first if they are timed.
func (d *Data) Candidates(train spec.Train, timed bool, pack Packer) []learn.Candidate {
	rows := learn.Indices(len(d.Rows))
	if !timed {
		rows = rand.New(rand.NewPCG(train.Seed, 0)).Perm(len(rows))
	}
	folds := split(rows, spec.Or(train.ValidationPercent, 20)/100)
	var candidates []learn.Candidate
	twoStage := d.quadraticStage(learn.Forecast)
	task := d.quadraticStage(learn.Task)
	offer := func(family string, method learn.Method, s *stage) *stage {
		s.data = d
		s.folds = folds
		if d.Rules.Utility == game.Auto || d.Rules.Utility == family {
			candidates = append(candidates, learn.Candidate{Method: method, Name: family + ", " + methodNames[method], Try: s.trial(rows, twoStage, pack)})
		}
		return s
	}
	offer(game.Quadratic, learn.Task, task)
	offer(game.Quadratic, learn.Forecast, twoStage)
	networks := offer(game.Networks, learn.Forecast, d.networkStage(learn.Forecast, train, twoStage))
	offer(game.Networks, learn.Task, d.networkStage(learn.Task, train, networks, task))
	if folds[0].Validation == nil {
		// With nothing held out the trainer keeps the first, so the method that suits any noise leads.
		slices.SortStableFunc(candidates, func(a, b learn.Candidate) int { return len(a.Method) - len(b.Method) })
	}
	return candidates
}

var methodNames = map[learn.Method]string{learn.Forecast: "two-stage fit", learn.Task: "through the equilibrium"}

// split returns folds that each hold out a share of the rows, the latest first.
// The more rows a fold holds out, the fewer folds it takes to tell fits apart.
func split(rows []int, share float64) []learn.Fold {
	const mostFolds, enoughHeld = 5, 60
	if share == 0 {
		return []learn.Fold{{Train: rows}}
	}
	size := max(1, int(math.Round(share*float64(len(rows)))))
	count := min(mostFolds, len(rows)/size, (enoughHeld+size-1)/size)
	folds := learn.CrossFolds(rows, count*size, count)
	slices.Reverse(folds)
	return folds
}

func (s *stage) trial(rows []int, twoStage *stage, pack Packer) func(learn.Run) (learn.Trial, error) {
	return func(run learn.Run) (learn.Trial, error) {
		if err := s.data.ensureReference(run.Share(0), rows); err != nil {
			return learn.Trial{}, err
		}
		err := cmp.Or(s.validate(run), twoStage.validate(run.Share(0)))
		// Noise in the rivals' actions biases the two-stage fit's responses, so it needs a clear lead.
		requiredLead := 0.0
		if s.isFitOf(twoStage) {
			requiredLead = 0.1
		}
		return learn.Trial{Costs: s.rowErrors, Curve: s.curve, RequiredLead: requiredLead, Finish: func(run learn.Run) (learn.Fitted, error) {
			costs, err := s.finish(run, rows)
			if err != nil {
				return learn.Fitted{}, err
			}
			baseline, err := twoStage.finish(run.Share(0), rows)
			if err != nil {
				return learn.Fitted{}, err
			}
			learnt := s.data.Learnt(costs)
			learnt.Uncertainty, err = s.data.uncertainty(costs, s.error, run.Seed)
			if err != nil {
				return learn.Fitted{}, err
			}
			return pack(learnt, baseline), nil
		}}, err
	}
}

// isFitOf reports whether a validated stage is other, or kept other's fit as it was.
func (s *stage) isFitOf(other *stage) bool {
	return s == other || s.warmStart != nil && s.epoch == 0 && s.warmStart.isFitOf(other)
}

func (d *Data) quadraticStage(method learn.Method) *stage {
	// The final fit has more rows than a fold, so a near tie goes to the weaker prior.
	const nearTie = 1.03
	return &stage{
		epochs: len(strengths),
		begin: func(rows []int, _ *utility.Costs, _ uint64) (learner, error) {
			return newQuadraticLearner(d, method, rows)
		},
		stop: func([]float64) bool { return false },
		choose: func(errors []float64) int {
			epoch := len(errors) - 1
			for errors[epoch] > nearTie*slices.Min(errors) {
				epoch--
			}
			return epoch
		},
	}
}

func (d *Data) networkStage(method learn.Method, train spec.Train, warmStarts ...*stage) *stage {
	// The best of many epochs is flattered by the validation rows, so it must gain this much.
	const worthwhile = 0.95
	settings := networkSettings{
		width: spec.Or(train.Hidden, defaultWidth(len(d.Rules.Players))), batch: spec.Or(train.Batch, 32),
		rate: spec.Or(train.LearningRate, 0.03), decay: spec.Or(train.WeightDecay, 0),
	}
	// Epoch 0 is the warm start. It may stand only where the quadratic family may be chosen.
	first := 0
	if d.Rules.Utility == game.Networks {
		first = 1
	}
	patience := spec.Or(train.Patience, 4)
	return &stage{
		warmStarts: warmStarts, epochs: 1 + spec.Or(train.Epochs, 16),
		begin: func(rows []int, start *utility.Costs, seed uint64) (learner, error) {
			return newNetworkLearner(d, method, rows, start, settings, seed)
		},
		stop: func(errors []float64) bool {
			recent := len(errors) - patience
			return recent > 0 && slices.Min(errors[recent:]) >= 0.99*slices.Min(errors[:recent])
		},
		choose: func(errors []float64) int {
			from := min(first, len(errors)-1)
			best := slices.Min(errors[from:])
			if from == 0 && best > worthwhile*errors[0] {
				return 0
			}
			return from + slices.Index(errors[from:], best)
		},
	}
}

// defaultWidth is the paper's 32, or less where the networks would pass the model file's usual size.
func defaultWidth(players int) int {
	const usualPlayers = 4
	return max(8, min(32, int(32*math.Sqrt(usualPlayers/float64(players)))))
}
