package train

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// constantArray names the model's array of the best constant order, which evaluations compare with.
const constantArray = "constant_order"

// scorer prices predictions by the orders that they lead to, one example at a time. It serves one goroutine at a time.
type scorer struct {
	study              *study
	orderer            inventory.Differentiable
	prediction, orders []float64
}

// newScorer returns a scorer of forecasts with these errors or, without any, of levels to order up to.
func (s *study) newScorer(errors *inventory.Errors) (j *scorer, err error) {
	j = &scorer{study: s, prediction: make([]float64, s.Items()), orders: make([]float64, s.Items())}
	if errors != nil {
		j.orderer = inventory.NewSolution(s.Catalog, errors)
		return j, nil
	}
	j.orderer, err = inventory.NewProjection(s.Catalog)
	return j, err
}

func (j *scorer) cost(prediction []float64, entry int) (total float64, err error) {
	bounds := j.study.bounds[entry]
	if err := j.orderer.Order(j.orders, prediction, bounds); err != nil {
		return 0, err
	}
	j.orderer.Pack(j.orders, bounds)
	for item, demand := range j.study.demand[entry] {
		cost, _ := j.study.Catalog.ItemCost(item, bounds.Stock[item]+j.orders[item]-demand)
		total += cost
	}
	return total, nil
}

// heldCosts returns the cost of each held-out example's prediction. Predictions are by entry and item.
func (s *study) heldCosts(predictions []float64, errors *inventory.Errors) ([]float64, error) {
	j, err := s.newScorer(errors)
	held := s.held()
	costs := make([]float64, len(held))
	for k := 0; k < len(held) && err == nil; k++ {
		costs[k], err = j.cost(predictions[held[k]*s.Items():][:s.Items()], held[k])
	}
	return costs, err
}

// validate returns the mean of heldCosts.
func (s *study) validate(predictions []float64, errors *inventory.Errors) (float64, error) {
	costs, err := s.heldCosts(predictions, errors)
	return stat.Mean(costs, nil), err
}

// bestConstant returns the one level for each item that costs the examples least, at their mean stock.
func (s *study) bestConstant(examples []int) []float64 {
	bounds := s.Catalog.NewBounds()
	levels := make([]float64, s.Items())
	errors := &inventory.Errors{Scales: slices.Repeat([]float64{1}, s.Items())}
	demands := make([]float64, len(examples))
	for j := range levels {
		for k, entry := range examples {
			demands[k] = s.demand[entry][j]
			bounds.Stock[j] += s.bounds[entry].Stock[j] / float64(len(examples))
		}
		levels[j] = stat.Mean(demands, nil)
		floats.AddConst(-levels[j], demands)
		errors.Scenarios = append(errors.Scenarios, scenariosOf(demands))
	}
	s.Catalog.CountStock(bounds, nil)
	orders := make([]float64, s.Items())
	_ = inventory.NewSolution(s.Catalog, errors).Order(orders, levels, bounds) // it never fails
	return floats.AddTo(levels, orders, bounds.Stock)
}

func (s *study) tryConstant(learn.Run) (learn.Trial, error) {
	predictions := make([]float64, s.cells())
	for fold := range s.folds {
		train, held := s.fold(fold)
		levels := s.bestConstant(train)
		for _, entry := range held {
			copy(predictions[entry*s.Items():], levels)
		}
	}
	costs, err := s.heldCosts(predictions, nil)
	return learn.Trial{Costs: costs, Finish: func(learn.Run) (learn.Fitted, error) {
		constant := &recipe.Context{Centers: s.constant, Scales: make([]float64, s.Items())}
		parts := s.parts(constant, inventory.Project, nil)
		parts.Predictor = network.New(1, 0, s.Items(), network.ReLU, false)
		return learn.Fitted{Parts: parts}, nil
	}}, err
}

// parts returns a model but for its predictor.
func (s *study) parts(r recipe.Recipe, decoder string, arrays map[string]safetensors.Tensor) model.Parts {
	parts := model.Parts{Problem: s.Problem, Recipe: r, Decoder: decoder, Example: s.example}
	parts.Arrays = map[string]safetensors.Tensor{constantArray: safetensors.NewTensor(safetensors.F32, s.constant, s.Items())}
	maps.Copy(parts.Arrays, arrays)
	return parts
}

// designParts is parts for the design: a forecast with these errors or, without any, levels to order up to.
func (s *study) designParts(errors *inventory.Errors) model.Parts {
	if errors == nil {
		return s.parts(s.design.recipe, inventory.Project, nil)
	}
	return s.parts(s.design.recipe, inventory.Solve, errors.Arrays())
}

func (s *study) fitted(predictor *network.Network, errors *inventory.Errors) learn.Fitted {
	fitted := learn.Fitted{Parts: s.designParts(errors), Features: s.design.features}
	fitted.Parts.Predictor = predictor
	if s.validates {
		fitted.Score = func(n *network.Network) (float64, error) {
			predictions := make([]float64, s.cells())
			s.design.predict(predictions, n, s.held())
			return s.validate(predictions, errors)
		}
	}
	return fitted
}
