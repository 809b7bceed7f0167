package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Summary is the output of `edgerule evaluate --json`. Costs are means over the rows.
type Summary struct {
	Model    string `json:"model"`
	Kind     string `json:"kind"`
	Rows     int    `json:"rows"`
	CostUnit string `json:"cost_unit,omitempty"`
	Score
	Baselines []Baseline `json:"baselines"`
	// Saving is the constant's cost less the model's. Its interval needs enough rows.
	Saving         float64         `json:"saving"`
	SavingInterval *learn.Interval `json:"saving_interval,omitempty"`
	// MaxViolation is the most by which a decision is past a limit, in that limit's unit.
	MaxViolation float64 `json:"max_violation"`
	// Binding is the share of the rows in which each inequality is touched.
	Binding map[string]float64 `json:"binding"`
}

// Score is a mean cost, in all and by term.
type Score struct {
	Cost  float64            `json:"cost"`
	Terms map[string]float64 `json:"cost_by_term"`

	costs []float64
}

// Baseline is the score of another way to decide, within the same limits.
type Baseline struct {
	Name string `json:"name"`
	Score
}

type evaluation struct {
	summary   Summary
	model     *model.Model
	problem   *convex.Problem
	usable    *examples
	now       *convex.Case
	times     []time.Time
	decisions [][]float64
	// moves are how far the projection moved each decision, in the frame. A solve has none.
	moves []float64
	// overlaps says that some rows were trained on.
	overlaps bool
}

// Evaluate implements train.Kind. It decides each row as a controller would.
func (Kind) Evaluate(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	p := job.Problem.(*convex.Problem)
	if len(p.Cost) == 0 {
		return nil, errors.New("this model's cost is Go code, so only the program that trained it can score it")
	}
	learnt, err := p.Program().ReadLearnt(m.Parts().Arrays)
	if err != nil {
		return nil, err
	}
	rows, err := contexts.Open(job)
	if err != nil {
		return nil, err
	}
	scored, err := contexts.Scored(rows, m, job, span)
	if err != nil {
		return nil, err
	}
	e := &evaluation{model: m, problem: p, now: p.Program().NewCase(learnt.Frame, nil)}
	e.usable, err = readExamples(rows, scored, p.Program(), recipe.FieldsOf(m.Parts().Recipe), job.Warn)
	if err != nil {
		return nil, err
	}
	if readsDate(m) {
		e.usable.contexts.AddDates(p.Zone())
	}
	for _, row := range e.usable.rows {
		if rows.Timed() {
			e.times = append(e.times, rows.Time(row))
		}
	}
	e.overlaps = contexts.Overlaps(rows, e.usable.rows, m, job)
	e.summary = Summary{Model: m.ID(), Kind: convex.Kind, Rows: len(e.usable.rows), CostUnit: p.CostUnit, Binding: map[string]float64{}}
	if err := e.decide(rows, span, job.Warn); err != nil {
		return nil, err
	}
	if err := e.compare(job.Warn); err != nil {
		return nil, err
	}
	return &train.Result{
		Costs:     train.Costs{Unit: cmp.Or(p.CostUnit, "per row"), Values: e.summary.costs, Times: e.times},
		Summary:   e.summary,
		Terminal:  e.terminal(),
		Decisions: train.Decisions{Columns: p.Program().Variables, Rows: e.decisions},
		Page:      e.page,
	}, nil
}

func (e *evaluation) decide(rows *table.Rows, span train.Span, warn func(string, ...any)) error {
	ruleAt, err := span.NewRules(e.model)
	if err != nil {
		return err
	}
	var decision problem.Decision
	var request problem.Request
	var tally contexts.Tally
	s := &e.summary
	inputs := e.problem.Program().InputNames()
	s.Score, err = e.score(func(i int) ([]float64, error) {
		row := e.usable.rows[i]
		request.Context = e.usable.contexts.Context(request.Context, row)
		for k, name := range inputs {
			request.Context[name] = e.usable.inputs[i][k] // with the defaults, which the user has been warned of
		}
		if err := ruleAt(rows.Time(row)).Decide(&decision, request); err != nil {
			return nil, fmt.Errorf("%s: %w", rows.Place(row), err)
		}
		tally.Add(decision.Notes, func() string { return rows.Place(row) })
		e.record(decision, span.ModelAt(e.model, rows.Time(row)))
		return decision.Values, nil
	})
	for name := range s.Binding {
		s.Binding[name] /= float64(s.Rows)
	}
	tally.Tell(warn)
	return err
}

func (e *evaluation) record(decision problem.Decision, by *model.Model) {
	s := &e.summary
	y := slices.Clone(decision.Values)
	e.decisions = append(e.decisions, y)
	for _, name := range decision.Binding {
		s.Binding[name]++
	}
	for k := range e.now.Limits() {
		excess := e.now.Limit(k, y, nil, 0)
		if e.now.IsEquality(k) {
			excess = math.Abs(excess)
		}
		s.MaxViolation = max(s.MaxViolation, excess)
	}
	if by.Parts().Decoder == convex.Project {
		floats.Sub(decision.Raw, y)
		floats.Div(decision.Raw, e.now.Frame().Scale)
		e.moves = append(e.moves, floats.Norm(decision.Raw, 2))
	}
}

// score computes the costs of the decisions that choose makes, with e.now at each example.
func (e *evaluation) score(choose func(example int) ([]float64, error)) (Score, error) {
	score := Score{Terms: map[string]float64{}}
	terms := e.problem.Program().Terms()
	for i, outcome := range e.usable.outcomes {
		e.now.Set(e.usable.inputs[i], outcome)
		y, err := choose(i)
		if err != nil {
			return score, err
		}
		score.costs = append(score.costs, e.now.Cost(nil, y))
		for k, name := range terms {
			score.Terms[name] += e.now.Term(k, y) / float64(len(e.usable.rows))
		}
	}
	score.Cost = stat.Mean(score.costs, nil)
	return score, nil
}

func (e *evaluation) compare(warn func(string, ...any)) error {
	s := &e.summary
	center := e.now.Frame().Center
	y := make([]float64, len(center))
	constant, err := e.score(func(int) ([]float64, error) { return y, e.now.Project(y, center) })
	if err != nil {
		return err
	}
	s.Baselines = []Baseline{{"best constant", constant}}
	s.Saving = constant.Cost - s.Cost
	interval := learn.Lead(s.costs, constant.costs).Interval()
	if s.Rows >= learn.MinIntervalValues && interval.High < math.Inf(1) {
		s.SavingInterval = &interval
	}
	foresight, err := e.score(func(int) ([]float64, error) {
		if err := e.now.BeginSolve(); err != nil {
			return nil, err
		}
		e.now.AddScenario()
		return y, e.now.FinishSolve(y)
	})
	if err != nil {
		warn("foresight is left out: in some row %v", err)
	} else {
		s.Baselines = append(s.Baselines, Baseline{"foresight", foresight})
	}
	return nil
}

// scores returns the model and its baselines.
func (e *evaluation) scores() []Baseline {
	return append([]Baseline{{"this model (" + e.model.Parts().Provenance.Method + ")", e.summary.Score}}, e.summary.Baselines...)
}

// costTable has a row for each way to decide, and a column for each term if there are several.
func (e *evaluation) costTable() report.Table {
	terms := e.problem.Program().Terms()
	scores := e.scores()
	if len(terms) == 1 {
		terms = nil
	}
	table := report.Table{Header: append([]string{fmt.Sprintf("%d rows", e.summary.Rows), "mean cost"}, terms...), Highlight: scores[0].Name}
	if e.summary.CostUnit != "" {
		table.Header[1] += ", " + e.summary.CostUnit
	}
	decimals := report.Decimals(scores[0].Cost, scores[1].Cost)
	for _, s := range scores {
		cells := []string{s.Name, report.Fixed(s.Cost, decimals)}
		for _, term := range terms {
			cells = append(cells, report.Fixed(s.Terms[term], decimals))
		}
		table.Add(cells...)
	}
	return table
}

// bindingLimits returns the limits that were touched, the most frequent first.
func (e *evaluation) bindingLimits() []string {
	shares := e.summary.Binding
	return slices.SortedFunc(maps.Keys(shares), func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
}

func (e *evaluation) savingDetail() string {
	interval := e.summary.SavingInterval
	if interval != nil {
		return fmt.Sprintf("95 %% interval %s to %s", report.Number(interval.Low), report.Number(interval.High))
	}
	return "too few rows for an interval"
}

func (e *evaluation) terminal() []report.Block {
	const mostLimits = 8
	s := e.summary
	limits := report.Table{Header: []string{"limit", "binds in"}}
	names := e.bindingLimits()
	for _, name := range names[:min(mostLimits, len(names))] {
		limits.Add(name, report.Percent(s.Binding[name]))
	}
	return []report.Block{
		e.costTable(),
		report.Text(fmt.Sprintf("The model saves %s a row against the best constant (%s).", report.Number(s.Saving), e.savingDetail())),
		report.Text(fmt.Sprintf("No decision is past a limit by more than %.2g.", s.MaxViolation)),
		limits,
	}
}
