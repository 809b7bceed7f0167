package inventory

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/support/safetensors"
)

const (
	pathCount = 200
	// longestSimulatedLife is the shelf life, in periods, past which a new order is taken never to expire.
	longestSimulatedLife = 60
)

// PathSettings are what is learnt for the decoder Paths.
type PathSettings struct {
	// Correlation is that between an item's errors in any two periods of one forecast.
	Correlation float64
	// OverageFactor multiplies the cost of stock that carries over, since a leftover also costs in later periods.
	OverageFactor float64
}

const pathArray = "path_settings"

// Arrays returns the settings as a model file's arrays.
func (s PathSettings) Arrays() map[string]safetensors.Tensor {
	return map[string]safetensors.Tensor{pathArray: safetensors.NewTensor(safetensors.F32, []float64{s.Correlation, s.OverageFactor}, 2)}
}

// pathOrderer is the Orderer named Paths. It draws paths of each item's demand, and runs the stock and the
// deliveries under way through each, losing what is short and discarding what expires. What a path leaves
// unmet between this delivery and the next is one scenario of the demand that the order must meet.
type pathOrderer struct {
	demandModel
	settings PathSettings
	solver   *solver
	// periods is how many the prediction has for each item.
	periods int
	// ranks holds, by period and path, which of the period's equally likely demands the path gets.
	ranks [][pathCount]uint8
	// draws places each of those demands between two quantiles.
	draws [pathCount]between

	// By period, for one item: the units that have arrived by its start, and those that have expired by its end.
	received, expired []float64
	// By path, for one item: the units of that stock which are sold or discarded, and the demand that it leaves unmet.
	gone, unmet [pathCount]float64
}

// between is the point that lies a share of the way from one quantile to the next.
type between struct {
	lower int
	share float64
}

func readPathOrderer(c *Catalog, predicted int, arrays map[string]safetensors.Tensor) (*pathOrderer, error) {
	var values []float64
	tensor, ok := arrays[pathArray]
	if ok {
		values = safetensors.Values[float64](tensor)
	}
	perPeriod := len(c.Items) * len(QuantileScores)
	valid := len(values) == 2 && values[0] >= 0 && values[0] <= 1 && values[1] > 0 && values[1] <= 100
	if !valid || predicted == 0 || predicted%perPeriod != 0 {
		return nil, errors.New("its paths of demand do not fit its items")
	}
	p := &pathOrderer{demandModel: newDemandModel(c), settings: PathSettings{values[0], values[1]}, periods: predicted / perPeriod}
	p.solver = newSolver(c, p.demands)
	for j := range p.demands {
		p.demands[j].spread = 1
		p.demands[j].scenarios = &Scenarios{errors: make([]float64, pathCount)}
		if c.Cost == Squared {
			p.demands[j].scenarios = NewScenarios(p.demands[j].scenarios.errors)
		}
	}
	for rank := range p.draws {
		score := distuv.UnitNormal.Quantile((float64(rank) + 0.5) / pathCount)
		lower := max(0, min(len(QuantileScores)-2, sort.SearchFloat64s(QuantileScores[:], score)-1))
		p.draws[rank] = between{lower, (score - QuantileScores[lower]) / (QuantileScores[lower+1] - QuantileScores[lower])}
	}
	p.drawRanks(c.Horizon() + longestSimulatedLife)
	return p, nil
}

// drawRanks gives each period every rank once, so that the paths have exactly the forecast's distribution.
// The seed is fixed, since a repeated request must get the same order.
func (p *pathOrderer) drawRanks(periods int) {
	random := rand.New(rand.NewPCG(1, 1))
	var paths [pathCount]int
	var scores [pathCount]float64
	p.ranks = make([][pathCount]uint8, periods)
	p.received = make([]float64, periods)
	p.expired = make([]float64, periods)
	for period := range p.ranks {
		for path := range scores {
			shared := distuv.UnitNormal.Quantile((float64(path) + 0.5) / pathCount)
			scores[path] = math.Sqrt(p.settings.Correlation)*shared + math.Sqrt(1-p.settings.Correlation)*random.NormFloat64()
		}
		floats.Argsort(scores[:], paths[:])
		for rank, path := range paths {
			p.ranks[period][path] = uint8(rank)
		}
	}
}

// Order implements Orderer, once simulate has run for every item.
func (p *pathOrderer) Order(orders, _ []float64, bounds *OrderBounds) error {
	p.solver.solve(bounds)
	copy(orders, p.solver.orders)
	p.catalog.Trim(orders, bounds)
	return nil
}

// demandsOf writes item j's equally likely demands in a period, lowest first, and returns their mean.
// A period beyond the prediction repeats an earlier one, of the same weekday if there is one.
func (p *pathOrderer) demandsOf(demands *[pathCount]float64, j, period int, prediction []float64) (mean float64) {
	step := 1
	if p.catalog.Calendar.Daily() && p.periods >= 7 {
		step = 7
	}
	for period >= p.periods {
		period -= step
	}
	var quantiles [len(QuantileScores)]float64
	for k := range quantiles {
		quantiles[k] = usable(prediction[(j*p.periods+period)*len(quantiles)+k])
	}
	whole := p.catalog.Items[j].SoldInUnits()
	for rank, draw := range p.draws {
		demand := quantiles[draw.lower] + draw.share*(quantiles[draw.lower+1]-quantiles[draw.lower])
		if whole {
			demand = math.Floor(demand + 0.5)
		}
		if demand < 0 {
			demand = 0
		}
		demands[rank] = demand
		mean += demand
	}
	return mean / pathCount
}

// simulate sets item j's scenarios and costs, and fills in its line.
func (p *pathOrderer) simulate(line *Line, j int, prediction []float64, bounds *OrderBounds) {
	item := &p.catalog.Items[j]
	if math.IsNaN(bounds.OnHand[j]) {
		onHand := p.estimateOnHand(j, line.Window, prediction, bounds.Stock[j])
		bounds.Stock[j] += onHand
		p.schedule(j, onHand, line.Window, prediction, bounds)
	} else {
		p.schedule(j, bounds.OnHand[j], line.Window, prediction, bounds)
	}
	clear(p.gone[:])
	first, _ := item.Covered(line.Window)
	for period := first; period < line.Arrival; period++ {
		p.serve(j, period, prediction)
	}
	line.Stock = max(0, p.received[line.Arrival]-floats.Sum(p.gone[:])/pathCount)
	clear(p.unmet[:])
	// An order cannot meet the demand that comes after it has expired.
	end := line.Next
	if item.ShelfLife > 0 {
		end = min(end, line.Arrival+item.ShelfLife)
	}
	for period := line.Arrival; period < end; period++ {
		line.Demand += p.serve(j, period, prediction)
	}
	d := &p.demands[j]
	scenarios := d.scenarios.errors
	for path := range scenarios {
		scenarios[path] = p.unmet[path] - (p.received[end-1] - p.gone[path])
	}
	if item.CarriesOver || end > line.Arrival+1 {
		slices.Sort(scenarios)
	} else {
		p.demandsOf((*[pathCount]float64)(scenarios), j, line.Arrival, prediction) // the same, in order
	}
	// The solver scales its steps by the mean and the spread.
	d.mean = scenarios[pathCount/2]
	d.spread = max(1e-9, (scenarios[pathCount-1]-scenarios[0])/5)
	d.shortage = item.Shortage
	d.overage = p.catalog.overage(item, end-line.Arrival)
	if item.ServiceLevel > 0 {
		d.shortage = d.overage * item.ServiceLevel / (1 - item.ServiceLevel)
	} else if item.CarriesOver {
		d.overage = p.settings.OverageFactor * (d.overage + item.Waste*p.expiringShare(j, line.Arrival, end, prediction))
	}
	for path := range scenarios {
		scenarios[path] = (scenarios[path] - d.mean) / d.spread
	}
	if d.squared {
		d.scenarios.update()
	}
}

// serve runs every path through one period, oldest stock first, and returns the period's mean demand.
func (p *pathOrderer) serve(j, period int, prediction []float64) float64 {
	var demands [pathCount]float64
	mean := p.demandsOf(&demands, j, period, prediction)
	received := p.received[period]
	expired := p.expired[period]
	for path, rank := range p.ranks[period] {
		gone := p.gone[path] + demands[rank]
		if gone > received {
			p.unmet[path] += gone - received
			gone = received
		}
		if gone < expired {
			gone = expired
		}
		p.gone[path] = gone
	}
	return mean
}

// schedule sets when item j's stock arrives and expires, but for the order in hand.
func (p *pathOrderer) schedule(j int, onHand float64, window Window, prediction []float64, bounds *OrderBounds) {
	life := p.catalog.Items[j].ShelfLife
	periods := window.Next + min(life, longestSimulatedLife)
	received := p.received[:periods]
	expired := p.expired[:periods]
	clear(received)
	clear(expired)
	add := func(arrival int, quantity float64) {
		if arrival < periods {
			received[max(0, arrival)] += quantity
		}
		if life > 0 && arrival+life <= periods {
			expired[max(0, arrival+life-1)] += quantity
		}
	}
	// The oldest is sold first, so the stock on hand is what is left of the latest deliveries.
	age := 0
	for _, delivery := range slices.Backward(bounds.Deliveries[j]) {
		if delivery.Period < 0 {
			age = -delivery.Period
			delivery.Quantity = min(delivery.Quantity, onHand)
			onHand -= delivery.Quantity
		}
		add(delivery.Period, delivery.Quantity)
	}
	// Deliveries that nothing tells of are taken to have matched the demand.
	if life > 0 && onHand > 0 {
		var demands [pathCount]float64
		rate := p.demandsOf(&demands, j, 0, prediction)
		for age++; age < min(life-1, longestSimulatedLife) && onHand > rate; age++ {
			add(-age, rate)
			onHand -= rate
		}
	}
	add(-age, onHand)
	floats.CumSum(received, received)
	floats.CumSum(expired, expired)
}

// expiringShare returns how often the order's last unit expires, of the times that it is left at the next
// delivery. It goes on from simulate's paths, which have reached the period end.
func (p *pathOrderer) expiringShare(j, arrival, end int, prediction []float64) float64 {
	item := &p.catalog.Items[j]
	if item.ShelfLife == 0 || item.ShelfLife > longestSimulatedLife {
		return 0
	}
	for period := end; period < arrival+item.ShelfLife; period++ {
		p.serve(j, period, prediction)
	}
	slices.Sort(p.unmet[:])
	d := &p.demands[j]
	// Raise the order until its last unit costs more than it saves.
	share := 0.0
	for left, order := range d.scenarios.errors {
		expiring := sort.SearchFloat64s(p.unmet[:], max(order, 0)+1e-9)
		share = min(1, float64(expiring)/float64(left+1))
		if float64(left+1)*(d.overage+item.Waste*share) >= float64(pathCount-left-1)*item.Shortage {
			break
		}
	}
	return share
}

// estimateOnHand returns the stock that earlier orders usually leave: with what is on order,
// enough for the lead time and a margin for errors. The order then replaces what sells.
func (p *pathOrderer) estimateOnHand(j int, window Window, prediction []float64, onOrder float64) float64 {
	item := &p.catalog.Items[j]
	var demands, totals [pathCount]float64
	covered := 0.0
	for period := range window.Next {
		mean := p.demandsOf(&demands, j, period, prediction)
		if period >= window.Arrival {
			covered += mean
		}
		for path, rank := range p.ranks[period] {
			totals[path] += demands[rank]
		}
	}
	slices.Sort(totals[:])
	overage := p.settings.OverageFactor * p.catalog.overage(item, window.Next-window.Arrival)
	fractile := item.Shortage / (item.Shortage + overage)
	return max(0, totals[int(fractile*(pathCount-1))]-covered-onOrder)
}
