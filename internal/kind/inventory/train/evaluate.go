package train

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// The policies' names.
const (
	ruleName      = "rule"
	constantName  = "best constant order"
	lastWeekName  = "same weekday last week"
	foresightName = "foresight"
)

// evaluation is a finished replay.
type evaluation struct {
	*replay
	// policies see the recorded sales. The first is the rule, and the last is foresight.
	policies []*shop
	// inField holds, by name, the policies again that read past sales, seeing only those that their own stock allowed.
	inField map[string]*shop
	model   *model.Model
	summary Summary
}

// Evaluate implements train.Kind. It asks the rule as a controller would, and keeps each policy's stock.
func (Kind) Evaluate(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	if job.Files == nil {
		return nil, train.ErrNoData
	}
	l, extended, err := openForModel(m, job, nil, evaluationNeeds)
	if err != nil {
		return nil, err
	}
	first, last, err := scoredRange(l, m, job, span)
	if err != nil {
		return nil, err
	}
	asked, err := sales.NewRequests(l, recipe.FieldsOf(m.Parts().Recipe), l.LimitColumns())
	if err != nil {
		return nil, err
	}
	var notes contexts.Tally
	e := &evaluation{model: m, inField: map[string]*shop{}}
	demand := l.ScoredSales()
	if err := e.addPolicies(l, extended, span, demand, &notes); err != nil {
		return nil, err
	}
	e.replay = newReplay(asked, demand, slices.AppendSeq(slices.Clone(e.policies), maps.Values(e.inField))...)
	if err := e.run(first, last); err != nil {
		return nil, err
	}
	if e.periods == 0 {
		return nil, train.TooLittleData("the range holds no whole period between two deliveries with its sales: give later data, or choose a range with --from and --to")
	}
	notes.Tell(job.Warn)
	e.summarize()
	if e.summary.SoldOut > 0 {
		job.Warn("%s", e.soldOutCaveat())
	}
	return &train.Result{Costs: e.ruleCosts(), Summary: e.summary, Terminal: e.terminal(), Decisions: e.decisions(), Page: e.page}, nil
}

func (e *evaluation) addPolicies(l *sales.Ledger, m *model.Model, span train.Span, demand []float64, notes *contexts.Tally) error {
	ruleFor, err := rulesOf(l, m, span)
	if err != nil {
		return err
	}
	projection, err := inventory.NewProjection(l.Catalog)
	if err != nil {
		return err
	}
	constant := safetensors.Values[float64](m.Parts().Arrays[constantArray])
	if len(constant) == 0 || len(constant) > l.Items() {
		return fmt.Errorf("the model lacks its %s", constantArray)
	}
	constant = append(constant, make([]float64, l.Items()-len(constant))...) // of the new items
	upTo := func(name string, levelsOf func(s *shop, number int) []float64) *shop {
		s := &shop{name: name}
		s.decide = func(orders []float64, number int, _ problem.Request, bounds *inventory.OrderBounds) error {
			err := projection.Order(orders, levelsOf(s, number), bounds)
			projection.Pack(orders, bounds)
			return err
		}
		return s
	}
	lastWeek := func(s *shop, number int) []float64 { return lastWeekSales(l, s.seen, number, constant) }
	e.policies = []*shop{newRuleShop(l, ruleName, ruleFor, notes), upTo(constantName, func(*shop, int) []float64 { return constant })}
	if l.Dated() {
		name := lastWeekName
		if !l.Catalog.Calendar.Daily() {
			name = "latest " + l.Unit() + "s' sales"
		}
		e.policies = append(e.policies, upTo(name, lastWeek))
		for _, s := range []*shop{newRuleShop(l, ruleName, ruleFor, nil), upTo(name, lastWeek)} {
			s.inField = true
			e.inField[s.name] = s
		}
	}
	e.policies = append(e.policies, newForesight(l, demand))
	return nil
}

// rulesOf returns the rule that makes the order for a period: m's, or that of the span's successor by then.
func rulesOf(l *sales.Ledger, m *model.Model, span train.Span) (func(number int) (*model.Rule, error), error) {
	span.Successors = slices.Clone(span.Successors)
	for k, successor := range span.Successors {
		extended, _, err := successor.Model.WithItems(l.Catalog.Names)
		if err != nil {
			return nil, err
		}
		span.Successors[k].Model = extended
	}
	ruleAt, err := span.NewRules(m)
	return func(number int) (*model.Rule, error) { return ruleAt(l.StartOf(number - l.Catalog.Lead)), nil }, err
}

// newForesight returns the shop that knows the demand. It may split packs and ignore least order values, so that it is a bound.
func newForesight(l *sales.Ledger, demand []float64) *shop {
	c := l.Catalog
	solution := inventory.NewSolution(c, nil)
	s := &shop{name: foresightName}
	period := make([]float64, l.Items())
	s.decide = func(orders []float64, _ int, _ problem.Request, bounds *inventory.OrderBounds) error {
		// The stock is run forward on a copy, and what that leaves unmet from the delivery on is the order.
		future := &shop{batches: make([][]batch, len(orders))}
		needed := slices.Clone(bounds.Stock)
		for j := range orders {
			future.batches[j] = slices.Clone(s.batches[j])
		}
		for ahead := range c.Horizon() {
			for j, value := range l.ValuesAt(period, demand, bounds.Placed+ahead) {
				window := c.Window(j, bounds.Placed)
				life := c.Items[j].ShelfLife
				if !sales.IsKnown(value) || ahead >= window.Next || life > 0 && ahead >= window.Arrival+life {
					continue
				}
				t := tally{demand: value}
				future.serve(j, bounds.Placed+ahead, &t)
				if ahead >= window.Arrival {
					needed[j] += t.lost
				}
			}
		}
		return solution.Order(orders, needed, bounds)
	}
	return s
}

// lastWeekSales returns what sold on the weekdays that an order covers, in the latest week that it can know.
func lastWeekSales(l *sales.Ledger, sold []float64, number int, fallback []float64) []float64 {
	back := l.Catalog.Horizon()
	if l.Catalog.Calendar.Daily() {
		back = (back + 6) / 7 * 7
	}
	levels := l.Covered(make([]float64, l.Items()), sold, number-back, math.NaN())
	for j, level := range levels {
		if !sales.IsKnown(level) {
			levels[j] = fallback[j]
		}
	}
	return levels
}

func (e *evaluation) ruleCosts() train.Costs {
	costs := train.Costs{Unit: "per " + e.Unit(), Values: e.costs(e.policies[0])}
	for k := 0; k < len(e.starts) && e.Dated(); k++ {
		costs.Times = append(costs.Times, e.StartOf(e.starts[k]))
	}
	return costs
}

// decisions returns the rule's orders that arrived in the scored periods.
func (e *evaluation) decisions() train.Decisions {
	decisions := train.Decisions{Columns: e.Catalog.Names}
	if e.Dated() {
		decisions.TimeColumn = recipe.DateField
	}
	for _, start := range e.starts {
		for number := start; number < start+e.Catalog.Review; number++ {
			orders := e.policies[0].deliveries[number]
			if orders != nil {
				decisions.Times = append(decisions.Times, e.Catalog.Calendar.Text(number))
				decisions.Rows = append(decisions.Rows, orders)
			}
		}
	}
	return decisions
}

func scoredRange(l *sales.Ledger, m *model.Model, job train.Job, span train.Span) (first, last int, err error) {
	rows, err := contexts.Scored(l.Rows, m, job, span)
	if err != nil {
		return 0, 0, err
	}
	if !l.Dated() {
		return 0, l.Len() - 1, nil
	}
	calendar := l.Catalog.Calendar
	from := l.Rows.Time(rows[0])
	first = calendar.Number(from)
	if calendar.Period == inventory.Week && from.Weekday() != calendar.WeekStart {
		first++ // a count of the stock at the end of the last week of training
	}
	return first, calendar.Number(l.Rows.Time(rows[len(rows)-1])), nil
}

func (e *evaluation) soldOutCaveat() string {
	return fmt.Sprintf("%d of the scored sales figures are from days that sold out. They are scored as the demand, which was higher, so shortages are understated and waste overstated. They do not count as in stock", e.summary.SoldOut)
}
