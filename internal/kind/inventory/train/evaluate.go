package train

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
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

// evaluation is a finished replay. Its first shop is the rule's, and its last that of foresight.
type evaluation struct {
	*replay
	model   *model.Model
	summary Summary
}

// Evaluate implements workstation.Kind. It asks the rule as a controller would, and keeps each policy's stock.
func (Kind) Evaluate(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	if job.Files == nil {
		return nil, train.ErrNoData
	}
	l, err := openModelLedger(m, job)
	if err != nil {
		return nil, err
	}
	first, last, err := l.scoredRange(m, job, span)
	if err != nil {
		return nil, err
	}
	asked, err := newRequests(l, recipe.FieldsOf(m.Parts().Recipe), l.limitColumns())
	if err != nil {
		return nil, err
	}
	var tally contexts.Tally
	shops, err := l.newShops(m, span, &tally)
	if err != nil {
		return nil, err
	}
	e := &evaluation{replay: newReplay(asked, shops), model: m}
	if err := e.run(first, last); err != nil {
		return nil, err
	}
	if e.days == 0 {
		return nil, train.TooLittleData("the range holds no whole period between two deliveries with its sales: give later data, or choose a range with --from and --to")
	}
	tally.Tell(job.Warn)
	e.summarize()
	if e.summary.SoldOut > 0 {
		job.Warn("%s", e.soldOutCaveat())
	}
	return &train.Result{Costs: e.ruleCosts(), Summary: e.summary, Terminal: e.terminal(), Decisions: e.decisions(), Page: e.page}, nil
}

// openModelLedger is openLedger for data that must suit the model's recipe.
func openModelLedger(m *model.Model, job train.Job) (*ledger, error) {
	l, err := openLedger(job)
	if err != nil {
		return nil, err
	}
	_, lags := m.Parts().Recipe.(*inventory.Demand)
	if lags && l.rows != nil && !l.dated() {
		return nil, errors.New("the model reads the calendar and past sales, and the data has no column of dates")
	}
	return l, nil
}

func (l *ledger) scoredRange(m *model.Model, job train.Job, span train.Span) (first, last int, err error) {
	rows, err := contexts.Scored(l.rows, m, job, span)
	if err != nil {
		return 0, 0, err
	}
	if !l.dated() {
		return 0, l.len() - 1, nil
	}
	return dayNumber(l.rows.Times()[rows[0]]), dayNumber(l.rows.Times()[rows[len(rows)-1]]), nil
}

func (l *ledger) newShops(m *model.Model, span train.Span, tally *contexts.Tally) ([]*shop, error) {
	ruleAt, err := span.NewRules(m)
	if err != nil {
		return nil, err
	}
	var decision problem.Decision
	shops := []*shop{{name: ruleName, decision: &decision, decide: func(orders []float64, number int, request problem.Request, _ *inventory.Room) error {
		err := ruleAt(l.startOf(number-l.catalog.LeadDays)).Decide(&decision, request)
		copy(orders, decision.Values)
		tally.Add(decision.Notes, func() string { return l.place(number) })
		return err
	}}}
	projection, err := inventory.NewProjection(l.catalog)
	if err != nil {
		return nil, err
	}
	upTo := func(levelsOf func(number int) []float64) policy {
		return func(orders []float64, number int, _ problem.Request, room *inventory.Room) error {
			err := projection.Order(orders, levelsOf(number), room)
			projection.Pack(orders, room)
			return err
		}
	}
	constant := safetensors.Values[float64](m.Parts().Arrays[constantArray])
	if len(constant) != l.items() {
		return nil, fmt.Errorf("the model lacks its %s", constantArray)
	}
	shops = append(shops, &shop{name: constantName, decide: upTo(func(int) []float64 { return constant })})
	if l.dated() {
		shops = append(shops, &shop{name: lastWeekName, decide: upTo(func(number int) []float64 { return l.lastWeek(number, constant) })})
	}
	solution := inventory.NewSolution(l.catalog, nil)
	demand := make([]float64, l.items())
	return append(shops, &shop{name: foresightName, decide: func(orders []float64, number int, _ problem.Request, room *inventory.Room) error {
		return solution.Order(orders, l.covered(demand, l.sales, number), room) // not in packs, so that it is a bound
	}}), nil
}

// lastWeek returns what sold on the weekdays that an order covers, in the latest week that it can know.
func (l *ledger) lastWeek(number int, fallback []float64) []float64 {
	c := l.catalog
	weeks := (c.LeadDays + c.ReviewDays + 6) / 7
	levels := l.covered(make([]float64, l.items()), l.sales, number-7*weeks)
	for j, level := range levels {
		if !isKnown(level) {
			levels[j] = fallback[j]
		}
	}
	return levels
}

func (e *evaluation) soldOutCaveat() string {
	return fmt.Sprintf("%d of the scored sales figures are from days that sold out. They are scored as the demand, which was higher, so shortages are understated and waste overstated", e.summary.SoldOut)
}

func (e *evaluation) decisions() train.Decisions {
	decisions := train.Decisions{Columns: e.catalog.Names}
	if e.dated() {
		decisions.TimeColumn = recipe.DateField
	}
	for _, d := range e.shops[0].deliveries {
		decisions.Times = append(decisions.Times, dateOf(d.number).Format(time.DateOnly))
		decisions.Rows = append(decisions.Rows, d.orders)
	}
	return decisions
}
