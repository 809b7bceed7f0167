package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	// mostLinearRows is enough rows for a linear fit, and farthestTarget the most scales by which one counts in it.
	mostLinearRows = 40_000
	farthestTarget = 12
)

// mostPeriodRows bounds the time and the memory of training on so many entries. Past it, forecasts are sampled.
// A long history gets more, so that each day's context is still seen on many items.
func mostPeriodRows(entries int) int { return min(400_000, max(200_000, 500*entries)) }

// periodRows is the training data of a Forecast: a row for each item, time of ordering and period ahead.
type periodRows struct {
	inputs int
	// share is the part of all forecasts that the rows are.
	share    float64
	features []float32
	rows     []periodRow
	// By row: the demand as an output, and how much an error in that costs.
	targets, weights []float64
}

type periodRow struct {
	// cell is the entry and item of the demand. Rows of the same forecast have one order and item.
	cell, order   int32
	center, scale float32
}

// readPeriodRows asks the recipe what it would have read before each training period.
func (s *study) readPeriodRows(warn func(string, ...any)) (*periodRows, error) {
	shape := s.forecast.Shape()
	if err := shape.Validate(); err != nil {
		return nil, err
	}
	periods := shape.Rows / s.Items()
	share := min(1, float64(mostPeriodRows(s.entries))/float64(s.entries*shape.Rows))
	// Reading a forecast takes longer than keeping it, so a large problem skips whole orders too.
	orderShare := min(1, 4*share)
	p := &periodRows{inputs: shape.Inputs, share: share}
	rows := int(1.02 * share * float64(s.entries*shape.Rows))
	if err := s.CheckMemory(int64(rows) * int64(max(0, 4*shape.Inputs-usualPeriodRowBytes))); err != nil {
		return nil, err
	}
	p.features = make([]float32, 0, rows*shape.Inputs)
	random := rand.New(rand.NewPCG(0, 0))
	reader := s.forecast.NewForecastReader()
	features := make([]float32, shape.Rows*shape.Inputs)
	var tally contexts.Tally
	for entry := range s.entries {
		if !s.HasSales(entry) || random.Float64() >= orderShare {
			continue
		}
		if err := s.read(reader, features, entry, &tally); err != nil {
			return nil, err
		}
		placed := s.Number(entry) - s.Catalog.Lead
		for j := range s.Items() {
			if random.Float64() >= share/orderShare {
				continue
			}
			for ahead := range periods {
				row := j*periods + ahead
				target, hasRows := s.Entry(placed + ahead)
				if !hasRows || target >= s.entries || reader.Scales[row] == 0 {
					continue
				}
				cell := target*s.Items() + j
				p.rows = append(p.rows, periodRow{int32(cell), int32(entry), float32(reader.Centers[row]), float32(reader.Scales[row])})
				p.features = append(p.features, features[row*shape.Inputs:][:shape.Inputs]...)
			}
		}
	}
	tally.Tell(warn)
	return p, nil
}

// read writes the features of an entry's order, and counts the fallbacks that it took in tally.
func (s *study) read(reader recipe.Reader, features []float32, entry int, tally *contexts.Tally) error {
	number := s.Number(entry)
	request := s.asked.Request(number)
	notes, err := reader.Read(features, recipe.Input{History: request.History, Context: request.Context})
	if err != nil {
		return fmt.Errorf("%s: %w", s.Place(number), err)
	}
	// Gaps in the sales have a warning of their own, and a day without sales is not learnt from.
	if s.HasSales(entry) {
		tally.Add(slices.DeleteFunc(notes, isAboutGaps), func() string { return s.Place(number) })
	}
	return nil
}

// setTargets gives each row its target, drops those that have none, and returns the estimated demand by entry and item.
func (s *study) setTargets(p *periodRows) ([]float64, error) {
	random := rand.New(rand.NewPCG(s.Problem.Train.Seed, 0))
	demand := s.ScoredSales()[:s.entries*s.Items()]
	var censored []int
	kept := 0
	for i, row := range p.rows {
		item := &s.Catalog.Items[int(row.cell)%s.Items()]
		sold := s.Sales[row.cell]
		if !sales.IsKnown(sold) || sold == 0 && s.SoldOut[row.cell] {
			if demand[row.cell] != 0 || s.SoldOut[row.cell] {
				demand[row.cell] = float64(row.center)
			}
			continue
		}
		// A whole number stands for all that round to it. That makes the quantiles smooth, and the decoder rounds again.
		if item.SoldInUnits() && s.SoldOut[row.cell] {
			sold -= 0.5
		} else if item.SoldInUnits() {
			sold += random.Float64() - 0.5
		}
		if s.SoldOut[row.cell] {
			censored = append(censored, kept)
		}
		age := float64(s.Number(s.entries-1)-s.Number(int(row.cell)/s.Items())) / s.Catalog.Calendar.PerYear()
		p.targets = append(p.targets, (sold-float64(row.center))/float64(row.scale))
		errorCost := float64(row.scale) * (item.Shortage + s.Catalog.Overage(int(row.cell)%s.Items()))
		p.weights = append(p.weights, math.Pow(errorCost, weightPower)*math.Exp2(-age/halfLifeYears))
		p.rows[kept] = row
		copy(p.features[kept*p.inputs:], p.features[i*p.inputs:][:p.inputs])
		kept++
	}
	p.rows = p.rows[:kept]
	p.features = p.features[:kept*p.inputs]
	normalize(p.weights)
	if err := p.drawCensored(censored, random); err != nil {
		return nil, err
	}
	for _, i := range censored {
		row := p.rows[i]
		demand[row.cell] = max(s.Sales[row.cell], float64(row.center)+float64(row.scale)*p.targets[i])
	}
	for entry := range s.entries {
		for j := 0; j < s.Items() && s.HasSales(entry); j++ {
			if !sales.IsKnown(demand[entry*s.Items()+j]) {
				demand[entry*s.Items()+j] = float64(s.forecast.Means[j])
			}
		}
	}
	return demand, nil
}

// A row's weight halves with every halfLifeYears of age. It grows with the cost of an error,
// but only by a power below 1, so that the best sellers do not drown what the others teach.
const (
	halfLifeYears = 3
	weightPower   = 0.7
)

// normalize scales the weights to a mean of 1.
func normalize(weights []float64) {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	for i := range weights {
		weights[i] *= float64(len(weights)) / total
	}
}

// drawCensored replaces the target of each row that sold out by a draw from what a linear forecast
// believes, given that demand was at least the sales. Fitting and drawing take turns (stochastic EM).
func (p *periodRows) drawCensored(censored []int, random *rand.Rand) error {
	const mostRounds, mostRows = 30, 10_000
	if len(censored) == 0 {
		return nil
	}
	least := make([]float64, len(censored))
	for k, i := range censored {
		least[k] = p.targets[i]
	}
	sample := spread(learn.Indices(len(p.rows)), mostRows)
	for range min(mostRounds, 2+40*len(censored)/len(p.rows)) {
		fit, err := p.moments(sample).Ridge(float64(p.inputs) / float64(len(sample)))
		if err != nil {
			return err
		}
		squares := 1e-9
		for _, miss := range p.residuals(fit, sample) {
			squares += min(miss*miss, farthestTarget*farthestTarget)
		}
		deviation := math.Sqrt(squares / float64(len(sample)))
		for k, miss := range p.residuals(fit, censored) {
			mean := p.targets[censored[k]] - miss
			p.targets[censored[k]] = max(least[k], drawAbove(distuv.Normal{Mu: mean, Sigma: deviation}, least[k], random))
		}
	}
	return nil
}

// drawAbove draws from the part of a normal distribution that is above a bound.
func drawAbove(normal distuv.Normal, bound float64, random *rand.Rand) float64 {
	above := max(1e-9, normal.Survival(bound))
	return normal.Mu - normal.Sigma*distuv.UnitNormal.Quantile(above*max(1e-3, random.Float64()))
}

// spread returns at most so many of the rows, picked at random but always alike, in their order.
func spread(rows []int, most int) []int {
	random := rand.New(rand.NewPCG(0, 0))
	return slices.DeleteFunc(slices.Clone(rows), func(int) bool { return random.IntN(len(rows)) >= most })
}

func (p *periodRows) moments(rows []int) *learn.Moments {
	targets := make([]float64, len(p.targets))
	weights := make([]float64, len(rows))
	for k, i := range rows {
		targets[i] = max(-farthestTarget, min(farthestTarget, p.targets[i]))
		weights[k] = p.weights[i]
	}
	return learn.NewMoments(p.features, p.inputs, targets, 1, rows, weights)
}

// residuals returns by how much the rows' targets exceed a linear fit with one output.
func (p *periodRows) residuals(fit *network.Network, rows []int) []float64 {
	residuals := make([]float64, len(rows))
	var output [1]float32
	for k, i := range rows {
		fit.Forward(output[:], p.features[i*p.inputs:][:p.inputs], nil)
		residuals[k] = p.targets[i] - float64(output[0])
	}
	return residuals
}
