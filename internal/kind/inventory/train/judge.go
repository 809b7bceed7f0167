package train

import (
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

// judge prices predictions by the orders that they lead to. It serves one goroutine at a time.
type judge struct {
	study              *study
	orderer            inventory.Orderer
	prediction, orders []float64
}

// newJudge returns a judge of forecasts with these errors or, without any, of levels to order up to.
func (s *study) newJudge(errors *inventory.Errors) (j *judge, err error) {
	j = &judge{study: s, prediction: make([]float64, s.items()), orders: make([]float64, s.items())}
	if errors != nil {
		j.orderer = inventory.NewSolution(s.catalog, errors)
		return j, nil
	}
	j.orderer, err = inventory.NewProjection(s.catalog)
	return j, err
}

func (j *judge) cost(prediction []float64, entry int) (total float64, err error) {
	room := j.study.rooms[entry]
	if err := j.orderer.Order(j.orders, prediction, room); err != nil {
		return 0, err
	}
	j.orderer.Pack(j.orders, room)
	for item, demand := range j.study.demandOf(entry) {
		cost, _ := j.study.catalog.ItemCost(item, room.Stock[item]+j.orders[item]-demand)
		total += cost
	}
	return total, nil
}

// heldCosts returns the cost of each held-out example's prediction. Predictions are by entry and item.
func (s *study) heldCosts(predictions []float64, errors *inventory.Errors) ([]float64, error) {
	j, err := s.newJudge(errors)
	held := s.held()
	costs := make([]float64, len(held))
	for k := 0; k < len(held) && err == nil; k++ {
		costs[k], err = j.cost(predictions[held[k]*s.items():][:s.items()], held[k])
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
	room := s.catalog.NewRoom()
	levels := make([]float64, s.items())
	errors := &inventory.Errors{Scales: slices.Repeat([]float64{1}, s.items())}
	demands := make([]float64, len(examples))
	for j := range levels {
		for k, entry := range examples {
			demands[k] = s.demand[entry*s.items()+j]
			room.Stock[j] += s.rooms[entry].Stock[j] / float64(len(examples))
		}
		levels[j] = stat.Mean(demands, nil)
		floats.AddConst(-levels[j], demands)
		errors.Scenarios = append(errors.Scenarios, scenariosOf(demands))
	}
	s.catalog.CountStock(room, nil)
	orders := make([]float64, s.items())
	_ = inventory.NewSolution(s.catalog, errors).Order(orders, levels, room) // it never fails
	return floats.AddTo(levels, orders, room.Stock)
}

func (s *study) tryConstant(learn.Run) (learn.Trial, error) {
	predictions := make([]float64, len(s.demand))
	for fold := range s.folds {
		train, held := s.fold(fold)
		levels := s.bestConstant(train)
		for _, entry := range held {
			copy(predictions[entry*s.items():], levels)
		}
	}
	costs, err := s.heldCosts(predictions, nil)
	return learn.Trial{Costs: costs, Finish: func(learn.Run) (learn.Fitted, error) {
		constant := &recipe.Context{Centers: s.constant, Scales: make([]float64, s.items())}
		return learn.Fitted{Parts: s.parts(constant, network.New(1, 0, s.items(), network.ReLU, false), nil)}, nil
	}}, err
}

func (s *study) parts(r recipe.Recipe, predictor *network.Network, errors *inventory.Errors) model.Parts {
	parts := model.Parts{Problem: s.problem, Recipe: r, Predictor: predictor, Decoder: inventory.Project, Arrays: map[string]safetensors.Tensor{}, Example: s.example}
	if errors != nil {
		parts.Decoder, parts.Arrays = inventory.Solve, errors.Arrays()
	}
	parts.Arrays[constantArray] = safetensors.NewTensor(safetensors.F32, s.constant, s.items())
	return parts
}

func (s *study) fitted(d *design, predictor *network.Network, errors *inventory.Errors) learn.Fitted {
	fitted := learn.Fitted{Parts: s.parts(d.recipe, predictor, errors), Features: d.features}
	if s.validates {
		fitted.Score = func(n *network.Network) (float64, error) {
			predictions := make([]float64, len(s.demand))
			d.predict(predictions, n, s.held())
			return s.validate(predictions, errors)
		}
	}
	return fitted
}
