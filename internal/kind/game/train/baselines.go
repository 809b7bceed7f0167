package train

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/train/inverse"
	"github.com/edgerule/edgerule/internal/kind/game/utility"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// The model file keeps the baselines, since an evaluation does not have the training rows.
const (
	regressionArray = "baseline.regression"
	twoStageArray   = "baseline.two_stage"
)

const regressionName = "linear regression"

// fitRegression returns least squares of the scaled actions on the scaled inputs: a row for each input, and one for 1.
func fitRegression(data *inverse.Data) ([]float64, error) {
	const penalty = 1e-6 // settles inputs that repeat each other
	inputs := len(data.Rules.Inputs)
	actions := len(data.Rules.Actions)
	scaled := make([]float64, inputs)
	targets := make([]float64, len(data.Rows)*actions)
	var features []float32
	var rows []int
	for r, row := range data.Rows {
		data.Scaling.Features(scaled, row.Situation.Inputs)
		for _, value := range scaled {
			features = append(features, float32(value))
		}
		floats.DivTo(targets[r*actions:][:actions], row.Actions, data.Scaling.Action)
		rows = append(rows, r)
	}
	fit, err := learn.NewMoments(features, inputs, targets, actions, rows, nil).Ridge(penalty)
	if err != nil {
		return nil, err
	}
	var weights []float64
	for _, weight := range slices.Concat(fit.LinearWeights, fit.OutputBias) {
		weights = append(weights, float64(weight))
	}
	return weights, nil
}

func baselineArrays(regression []float64, twoStage *utility.Costs) map[string]safetensors.Tensor {
	n := twoStage.Actions()
	return map[string]safetensors.Tensor{
		regressionArray: safetensors.NewTensor(safetensors.F32, regression, len(regression)/n, n),
		twoStageArray:   safetensors.NewTensor(safetensors.F64, twoStage.Quadratic, n, twoStage.Terms()),
	}
}

// baseline is another way to predict feasible actions.
type baseline struct {
	name    string
	predict func(actions []float64, situation game.Situation) error
}

// readBaselines returns the two-stage fit, linear regression and the mean, in that order.
func readBaselines(rules *game.Rules, learnt game.Learnt, arrays map[string]safetensors.Tensor) ([]baseline, error) {
	n := len(rules.Actions)
	inputs := len(rules.Inputs)
	regression, err := game.ReadArray(arrays, regressionArray, inputs+1, n)
	if err != nil {
		return nil, err
	}
	twoStage, err := game.ReadArray(arrays, twoStageArray, n, learnt.Costs.Terms())
	if err != nil {
		return nil, err
	}
	layer, err := rules.NewLayer(learnt.WithQuadratic(twoStage))
	if err != nil {
		return nil, err
	}
	features := make([]float64, inputs)
	projected := func(inputsUsed int) func([]float64, game.Situation) error {
		return func(actions []float64, situation game.Situation) error {
			copy(actions, regression[inputs*n:])
			learnt.Scaling.Features(features, situation.Inputs)
			for i, feature := range features[:inputsUsed] {
				floats.AddScaled(actions, feature, regression[i*n:][:n])
			}
			err := cmp.Or(layer.Enter(situation), layer.Region.Project(actions, actions))
			floats.Mul(actions, learnt.Scaling.Action)
			return err
		}
	}
	return []baseline{
		{"quadratic two-stage fit", func(actions []float64, situation game.Situation) error {
			err := layer.Enter(situation)
			if err == nil {
				_, err = layer.Predict(actions)
			}
			return err
		}},
		{regressionName, projected(inputs)},
		{"training mean", projected(0)},
	}, nil
}
