package train

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

const whatIfCaveat = "Play shows utilities only as far as they move the observed equilibria, so a small error here does not make a what-if right."

// Summary is the output of `edgerule evaluate --json`.
type Summary struct {
	Model   string `json:"model"`
	Kind    string `json:"kind"`
	Utility string `json:"utility"`
	Rows    int    `json:"rows"`
	Errors
	Baselines []Baseline `json:"baselines"`
	// MaxGap is the largest D-gap of a prediction, and MaxViolation the most by which one is past a limit.
	MaxGap       float64 `json:"max_d_gap"`
	MaxViolation float64 `json:"max_violation"`
	// These count rows: the extrapolations, the equilibria that may not be unique, and the observations outside the limits.
	Extrapolated  int `json:"extrapolated_rows"`
	NotMonotone   int `json:"not_monotone_rows"`
	OutsideLimits int `json:"rows_outside_limits"`
	// WhatIfs is set where some rows are what-ifs, and the model has intervals.
	WhatIfs *WhatIfScore `json:"what_ifs,omitempty"`
	// Utilities is set for the quadratic family.
	Utilities []MarginalUtility `json:"marginal_utilities,omitempty"`
}

// WhatIfScore says how the intervals of the what-ifs did. It leaves out actions whose interval is one point, as a fixed action's is.
type WhatIfScore struct {
	// Actions counts them over all rows. Covered counts those that were observed within their interval.
	Actions       int `json:"actions"`
	Covered       int `json:"covered"`
	NotIdentified int `json:"not_identified"`
	// MeanWidth is in the actions' own units.
	MeanWidth float64 `json:"mean_width"`
}

func (s *Summary) addIntervals(decision problem.Decision, observed []float64) {
	for a, action := range decision.Names {
		low := decision.Measures[action+game.LowEnding]
		high := decision.Measures[action+game.HighEnding]
		if low == high {
			continue
		}
		s.WhatIfs = cmp.Or(s.WhatIfs, &WhatIfScore{})
		w := s.WhatIfs
		w.Actions++
		w.MeanWidth += (high - low - w.MeanWidth) / float64(w.Actions)
		if low <= observed[a] && observed[a] <= high {
			w.Covered++
		}
		if decision.Measures[action+game.IdentifiedEnding] == 0 {
			w.NotIdentified++
		}
	}
}

func (w *WhatIfScore) String() string {
	return fmt.Sprintf("Under the what-ifs, %d of %d actions were within their 95 %% interval, whose mean width is %.3g; %d are %s.",
		w.Covered, w.Actions, w.MeanWidth, w.NotIdentified, game.NotIdentified)
}

// Errors are mean squared errors in the actions' own units, over all actions and for each.
type Errors struct {
	MSE      float64            `json:"mse"`
	ByAction map[string]float64 `json:"mse_by_action"`
}

// Baseline is the errors of another way to predict, within the same limits.
type Baseline struct {
	Name string `json:"name"`
	Errors
}

type evaluation struct {
	summary   Summary
	model     *model.Model
	learnt    game.Learnt
	seen      *observed
	predicted [][]float64
	// overlaps says that some of the scored rows were learnt from.
	overlaps bool
}

// Evaluate implements train.Kind. It predicts each row as a controller would.
func (Kind) Evaluate(m *model.Model, job train.Job, span train.Span) (*train.Result, error) {
	rules := rulesOf(job.Problem)
	parts := m.Parts()
	rows, err := contexts.Open(job)
	if err != nil {
		return nil, err
	}
	scored, err := contexts.Scored(rows, m, job, span)
	if err != nil {
		return nil, err
	}
	e := &evaluation{model: m, summary: Summary{Model: m.ID(), Kind: job.Problem.Shared().Kind, Utility: parts.Decoder}}
	e.seen, err = observe(rules, rows, scored, job.Warn)
	if err != nil {
		return nil, err
	}
	e.overlaps = contexts.Overlaps(rows, scored, m, job)
	e.summary.OutsideLimits, err = e.seen.reportBreaches(job.Warn)
	if err != nil {
		return nil, err
	}
	e.learnt, err = rules.ReadLearnt(parts.Decoder, parts.Arrays)
	if err != nil {
		return nil, err
	}
	if err := e.predict(span, job.Warn); err != nil {
		return nil, err
	}
	e.summary.Rows = len(e.predicted)
	e.summary.Errors = e.errors(e.predicted)
	if parts.Decoder == game.Quadratic {
		e.summary.Utilities = marginalUtilities(rules, e.learnt)
	}
	if err := e.scoreBaselines(job.Warn); err != nil {
		return nil, err
	}
	return &train.Result{
		Costs:     e.ruleCosts(),
		Summary:   e.summary,
		Terminal:  e.terminal(),
		Decisions: train.Decisions{Columns: rules.Actions, Rows: e.predicted},
		Page:      e.page,
	}, nil
}

func (e *evaluation) predict(span train.Span, warn func(string, ...any)) error {
	ruleAt, err := span.NewRules(e.model)
	if err != nil {
		return err
	}
	region, err := e.seen.rules.NewRegion(nil)
	if err != nil {
		return err
	}
	var decision problem.Decision
	var request problem.Request
	var tally contexts.Tally
	for i, row := range e.seen.rows {
		request.Context = e.seen.contexts.Context(request.Context, row)
		if err := cmp.Or(ruleAt(e.seen.table.Time(row)).Decide(&decision, request), region.Enter(e.seen.observations[i].Situation)); err != nil {
			return fmt.Errorf("%s: %w", e.seen.table.Place(row), err)
		}
		tally.Add(decision.Notes, func() string { return e.seen.table.Place(row) })
		e.predicted = append(e.predicted, slices.Clone(decision.Values))
		s := &e.summary
		s.MaxGap = max(s.MaxGap, decision.Measures[game.GapMeasure])
		s.MaxViolation = max(s.MaxViolation, region.Breach(decision.Values).Excess)
		s.addIntervals(decision, e.seen.observations[i].Actions)
		s.Extrapolated += int(decision.Measures[game.Extrapolation])
		if slices.Contains(decision.Notes, game.NotMonotone) {
			s.NotMonotone++
		}
	}
	tally.Tell(warn)
	return nil
}

func (e *evaluation) scoreBaselines(warn func(string, ...any)) error {
	baselines, err := readBaselines(e.seen.rules, e.learnt, e.model.Parts().Arrays)
	if err != nil {
		return fmt.Errorf("the model's baselines cannot be used: %w", err)
	}
	for _, b := range baselines {
		predicted, err := e.predictAll(b)
		if err != nil {
			warn("the %s is left out: %v", b.name, err)
		} else {
			e.summary.Baselines = append(e.summary.Baselines, Baseline{b.name, e.errors(predicted)})
		}
	}
	return nil
}

func (e *evaluation) predictAll(b baseline) ([][]float64, error) {
	predicted := make([][]float64, len(e.seen.observations))
	for i, seen := range e.seen.observations {
		predicted[i] = make([]float64, len(seen.Actions))
		if err := b.predict(predicted[i], seen.Situation); err != nil {
			return nil, fmt.Errorf("%s: %w", e.seen.table.Place(e.seen.rows[i]), err)
		}
	}
	return predicted, nil
}

func (e *evaluation) errors(predicted [][]float64) Errors {
	result := Errors{ByAction: map[string]float64{}}
	squares := make([]float64, len(predicted))
	for a, name := range e.seen.rules.Actions {
		for i, seen := range e.seen.observations {
			miss := predicted[i][a] - seen.Actions[a]
			squares[i] = miss * miss
		}
		result.ByAction[name] = stat.Mean(squares, nil)
		result.MSE += result.ByAction[name] / float64(len(e.seen.rules.Actions))
	}
	return result
}

// ruleName names the model among its baselines.
func (e *evaluation) ruleName() string {
	return fmt.Sprintf("this model (%s, %s)", e.summary.Utility, e.model.Parts().Provenance.Method)
}

func (e *evaluation) terminal() []report.Block {
	s := e.summary
	scores := report.Table{Header: []string{fmt.Sprintf("%d rows", s.Rows), "mean squared error"}}
	scores.Add(e.ruleName(), short(s.MSE))
	for _, b := range s.Baselines {
		scores.Add(b.Name, short(b.MSE))
	}
	accuracy := fmt.Sprintf("The largest D-gap is %.2g, and no prediction is past a limit by more than %.2g.", s.MaxGap, s.MaxViolation)
	blocks := []report.Block{scores, report.Text(accuracy)}
	if s.Extrapolated > 0 {
		blocks = append(blocks, report.Text(fmt.Sprintf("Rows that are extrapolation: %d.", s.Extrapolated)))
	}
	if s.WhatIfs != nil {
		blocks = append(blocks, report.Text(s.WhatIfs.String()))
	}
	blocks = append(blocks, e.utilitySection().Blocks...)
	return append(blocks, report.Text(whatIfCaveat))
}

// ruleCosts returns each row's mean squared error.
func (e *evaluation) ruleCosts() train.Costs {
	costs := train.Costs{Unit: "mean squared error"}
	times := e.seen.table.CopyTimes()
	for i, seen := range e.seen.observations {
		miss := floats.Distance(e.predicted[i], seen.Actions, 2)
		costs.Values = append(costs.Values, miss*miss/float64(len(seen.Actions)))
		if times != nil {
			costs.Times = append(costs.Times, times[e.seen.rows[i]])
		}
	}
	return costs
}
