package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// A replay takes the latest held-out periods: as many as give mostReplayed figures of sales, but at least fewestReplayed.
	mostReplayed   = 32_000
	fewestReplayed = 26
	// usualOverageFactor is the OverageFactor with which candidates are compared.
	usualOverageFactor = 1.5
)

// replayed returns the held-out examples that a replay validates on.
func (s *study) replayed() []int {
	held := s.held()
	count := max(mostReplayed/s.Items(), fewestReplayed, 8*s.Catalog.Review)
	return held[max(0, len(held)-count):]
}

// replayCosts plays the held-out periods back in order, with the stock carried over, and returns their costs.
// Each order is made as a controller makes it, by the model of parts with the member that has not seen its period.
func (s *study) replayCosts(parts model.Parts, members []*network.Network) ([]float64, error) {
	examples := s.replayed()
	first := s.Number(examples[0])
	last := s.Number(examples[len(examples)-1]) + s.Catalog.Review - 1
	// The folds come in order. Only the present one's rule is kept, since each holds paths for every item.
	var rule *model.Rule
	ruleFold := -1
	ruleFor := func(number int) (*model.Rule, error) {
		fold := s.foldOf(max(number, first))
		if fold == ruleFold {
			return rule, nil
		}
		rule = nil
		ruleFold = fold
		parts.Predictor = members[fold]
		m, err := model.New(parts)
		if err != nil {
			return nil, err
		}
		rule, err = m.NewRule()
		return rule, err
	}
	shop := newRuleShop(s.Ledger, ruleName, ruleFor, nil)
	r := newReplay(s.asked.Clone(), s.estimated, shop)
	if err := r.run(first, last); err != nil {
		return nil, err
	}
	return r.costs(shop), nil
}

// foldOf returns the fold that holds a period out. Periods that none holds out belong to the nearest.
func (s *study) foldOf(number int) int {
	fold := s.folds - 1
	for fold > 0 && number < s.Number(s.blocks[s.heldBlock(fold)][0]) {
		fold--
	}
	return fold
}

// tuneOverage returns the OverageFactor whose replay costs least. It walks downhill
// in even steps of the factor's logarithm, and ends on the parabola through the best three.
func (s *study) tuneOverage(run learn.Run, partsFor func(factor float64) model.Parts, members []*network.Network, usualCost float64) (float64, error) {
	const step, mostSteps = 1.5, 3
	tunable := slices.ContainsFunc(s.Catalog.Items, func(item inventory.Item) bool { return item.CarriesOver && item.ServiceLevel == 0 })
	if !tunable || !s.validates {
		return usualOverageFactor, nil
	}
	factorAt := func(steps float64) float64 { return usualOverageFactor * math.Pow(step, steps) }
	costs := map[int]float64{0: usualCost}
	for best := 0; !run.Stopped(); {
		untried := slices.DeleteFunc([]int{best - 1, best + 1}, func(steps int) bool { return costs[steps] != 0 })
		found, err := learn.Each(run.Share(0), len(untried), func(_ learn.Run, k int) (float64, error) {
			replayed, err := s.replayCosts(partsFor(factorAt(float64(untried[k]))), members)
			return floats.Sum(replayed), err
		})
		if err != nil {
			return 0, err
		}
		for k, steps := range untried {
			costs[steps] = found[k]
		}
		below, here, above := costs[best-1], costs[best], costs[best+1]
		switch {
		case below == here && above == here:
			return factorAt(float64(best)), nil
		case here <= min(below, above):
			return factorAt(float64(best) + (below-above)/(2*(below+above-2*here))), nil
		case below < above:
			best--
		default:
			best++
		}
		if best == mostSteps || best == -mostSteps {
			return factorAt(float64(best)), nil
		}
	}
	return usualOverageFactor, nil
}
