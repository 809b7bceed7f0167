package train

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// targets are the demands as a design's outputs.
type targets struct {
	design *design
	// values is by entry and item. Weights is by item, and counts a noisy item's errors for less where items share a fit.
	values, weights []float64
}

func newTargets(d *design, demand [][]float64, entries []int) *targets {
	const farthest = 30 // an item that starts to sell has no level yet to be measured against
	items := d.items()
	t := &targets{design: d, values: make([]float64, len(demand)*items), weights: slices.Repeat([]float64{1}, items)}
	squares := make([]float64, items)
	for _, entry := range entries {
		for j := range items {
			cell := entry*items + j
			if d.scales[cell] == 0 {
				continue // the item no longer sells
			}
			t.values[cell] = max(-farthest, min(farthest, (demand[entry][j]-d.centers[cell])/d.scales[cell]))
			squares[j] += t.values[cell] * t.values[cell] / float64(len(entries))
		}
	}
	if d.shape.Rows > 1 {
		usual := slices.Sorted(slices.Values(squares))[items/2] + 1e-9
		for j, square := range squares {
			t.weights[j] = 2 * usual / (usual + square)
		}
	}
	return t
}

// loss is a learn.Loss: a forecast's error, in which one spike counts for little.
func (t *targets) loss(gradient, y []float64, example int, _ float64) (total float64, _ error) {
	const knee = 3
	items := len(y)
	for j, output := range y {
		value, slope := learn.Huber(output-t.values[example*items+j], knee)
		total += t.weights[j] * value / float64(items)
		gradient[j] = t.weights[j] * slope / float64(items)
	}
	return total, nil
}

func (t *targets) moments(entries []int) *learn.Moments {
	shape := t.design.shape
	rows := make([]int, 0, len(entries)*shape.Rows)
	weights := make([]float64, 0, len(entries)*shape.Rows)
	for _, entry := range entries {
		for row := range shape.Rows {
			rows = append(rows, entry*shape.Rows+row)
			weights = append(weights, t.weights[row])
		}
	}
	return learn.NewMoments(t.design.features, shape.Inputs, t.values, shape.Outputs, rows, weights)
}

// folded is the moments of what each fold learns from, then those of all examples, and of what each fold holds out.
type folded struct {
	train, held []*learn.Moments
}

func (s *study) foldMoments(run learn.Run, t *targets) (folded, error) {
	blocks, err := learn.Each(run, len(s.blocks), func(_ learn.Run, k int) (*learn.Moments, error) { return t.moments(s.blocks[k]), nil })
	var f folded
	for fold := range s.folds {
		k := s.heldBlock(fold)
		f.train = append(f.train, learn.SumMoments(slices.Delete(slices.Clone(blocks), k, k+1)...))
		f.held = append(f.held, blocks[k])
	}
	f.train = append(f.train, learn.SumMoments(blocks...))
	return f, err
}

// bestFits keeps the fits, one for each of folded.train, with the least error on what was held out.
type bestFits struct {
	fits   []*network.Network
	misfit float64
}

func (b *bestFits) offer(f folded, fits []*network.Network) (better bool) {
	misfit := 0.0
	for fold, held := range f.held {
		misfit += held.Misfit(fits[fold])
	}
	better = b.fits == nil || misfit < b.misfit
	if better {
		b.fits, b.misfit = fits, misfit
	}
	return better
}

// patience is how many smaller penalties may fit worse before a search ends.
const patience = 3

func (f folded) ridge(run learn.Run) ([]*network.Network, error) {
	var best bestFits
	for step, worse := 0, 0; step < 20 && worse < patience; step++ {
		fits, err := learn.Each(run, len(f.train), func(_ learn.Run, k int) (*network.Network, error) {
			return f.train[k].Ridge(100 / math.Pow(2.5, float64(step)))
		})
		if err != nil {
			return nil, err
		}
		worse++
		if best.offer(f, fits) {
			worse = 0
		}
	}
	return best.fits, nil
}

// lasso has one penalty for all items, which is steadier than one for each.
func (f folded) lasso(run learn.Run) ([]*network.Network, error) {
	var best bestFits
	paths := make([]*learn.LassoPath, len(f.train))
	for k, moments := range f.train {
		paths[k] = moments.LassoPath()
	}
	penalty := paths[len(paths)-1].Largest() * 1.5
	for step, worse := 0, 0; step < 40 && worse < 2*patience; step++ {
		refitted := make([]*network.Network, len(paths))
		shrunk, _ := learn.Each(run, len(paths), func(_ learn.Run, k int) (shrunk *network.Network, _ error) {
			shrunk, refitted[k] = paths[k].Fit(penalty)
			return shrunk, nil
		})
		shrunkWins := best.offer(f, shrunk)
		refittedWins := best.offer(f, refitted)
		worse++
		if shrunkWins || refittedWins {
			worse = 0
		}
		penalty *= 0.82
	}
	return best.fits, nil
}
