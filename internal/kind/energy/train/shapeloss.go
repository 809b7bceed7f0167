package train

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/train/learn"
)

// shapeLoss is a Huber loss on each hour's offset from the period's mean, with the mean error
// removed, since a battery earns on differences. The error in each step from one hour to the next counts
// as much, since it decides which of two hours to trade in. The error in the period's level counts a little.
func shapeLoss(target func(period int) []float64) learn.Loss {
	const knee, levelWeight = 0.3, 0.1
	return func(gradient, y []float64, period int, _ float64) (total float64, _ error) {
		wanted := target(period)
		share := 2 / float64(len(y))
		var offset, level, meanSlope float64
		for t := 0; t < len(y); t += 2 {
			offset += share * (y[t] - wanted[t])
			level += share * (y[t+1] - wanted[t+1])
		}
		for t := 0; t < len(y); t += 2 {
			loss, slope := learn.Huber(y[t]-wanted[t]-offset, knee)
			total += share * loss
			meanSlope += share * slope
			gradient[t] = slope
		}
		offsetLoss, offsetSlope := learn.Huber(offset, knee)
		levelLoss, levelSlope := learn.Huber(level, knee)
		for t := 0; t < len(y); t += 2 {
			gradient[t] = share * (gradient[t] - meanSlope + offsetSlope)
			gradient[t+1] = share * levelWeight * levelSlope
		}
		for t := 2; t < len(y); t += 2 {
			loss, slope := learn.Huber(y[t]-wanted[t]-(y[t-2]-wanted[t-2]), knee)
			total += share * loss
			gradient[t] += share * slope
			gradient[t-2] -= share * slope
		}
		return total + offsetLoss + levelWeight*levelLoss, nil
	}
}

// recencyWeights favours the latest periods, since plants and habits change. The weights' mean is 1.
func recencyWeights(periods []period) []float64 {
	const halfLifeDays = 1000
	weights := make([]float64, len(periods))
	latest := periods[len(periods)-1].Start
	for i := range weights {
		days := latest.Sub(periods[i].Start).Hours() / 24
		weights[i] = math.Exp2(-days / halfLifeDays)
	}
	mean := stat.Mean(weights, nil)
	for i := range weights {
		weights[i] /= mean
	}
	return weights
}

// weighted multiplies each period's loss by its weight.
func weighted(loss learn.Loss, weights []float64) learn.Loss {
	return func(gradient, y []float64, period int, progress float64) (float64, error) {
		value, err := loss(gradient, y, period, progress)
		floats.Scale(weights[period], gradient)
		return weights[period] * value, err
	}
}
