package learn

// Loss returns an example's loss at its outputs y, and overwrites gradient with
// the gradient in y. Progress runs from 0 to 1, for a loss that is annealed.
type Loss func(gradient, y []float64, example int, progress float64) (float64, error)

// Descend trains a network on a loss: a forecast's error, or the cost of the
// decision that is differentiated through its projection or solve.
func Descend(run Run, config FitConfig, loss Loss) (Result, error) {
	primal, err := newBatchLearner(config, config.Start, run.Seed)
	if err != nil {
		return Result{}, err
	}
	defer primal.Close()
	gradient := make([]float64, primal.width)
	return runEpochs(run, config, primal, func(examples []int, at schedulePoint) (total, _ float64, err error) {
		if err := primal.forward(examples); err != nil {
			return 0, 0, err
		}
		for i, example := range examples {
			value, err := loss(gradient, primal.output(i), example, at.progress)
			if err != nil {
				return 0, 0, err
			}
			total += value
			primal.setGradient(i, gradient)
		}
		return total, 0, primal.Step(primal.gradients, config.Settings.stepSize(config.Settings.Rate, at.progress))
	})
}

// Huber returns a loss that is error²/2 up to knee and linear beyond, so that
// one spike cannot steer a fit, and its derivative.
func Huber(residual, knee float64) (loss, slope float64) {
	slope = max(-knee, min(knee, residual))
	return slope * (residual - slope/2), slope
}
