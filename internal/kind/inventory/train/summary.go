package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/report"
)

// Summary is the output of `edgerule evaluate --json`.
type Summary struct {
	Model  string `json:"model"`
	Kind   string `json:"kind"`
	Method string `json:"method"`
	// From and To are the scored days, To exclusive. Rows counts those with sales, or the rows of a file without dates.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	Rows int    `json:"rows"`
	Result
	Baselines []Baseline `json:"baselines"`
	// MaxViolation is the most by which an order is past a limit, and SoldOut counts the scored sales that sold out.
	MaxViolation float64         `json:"max_violation"`
	SoldOut      int             `json:"sold_out"`
	Resources    []ResourceUse   `json:"resources,omitempty"`
	Items        map[string]Rate `json:"items"`
}

// Result is how a policy did.
type Result struct {
	Rate
	// FieldCost is the mean cost if the policy sees only the sales that its own stock allowed. It is absent without dates.
	FieldCost *float64 `json:"field_cost,omitempty"`
	// GapPercent is the paper's: the mean over the orders of their cost's excess over that of foresight.
	// It is absent if foresight ever costs nothing. TotalGapPercent compares the sums.
	GapPercent      *float64 `json:"gap_percent,omitempty"`
	TotalGapPercent *float64 `json:"total_gap_percent,omitempty"`
}

// Rate is a policy's figures for all items or for one.
type Rate struct {
	MeanCost float64 `json:"mean_cost"`
	// FillRatePercent is the share of the demand that was met, and InStockPercent that of the orders which met all of theirs.
	FillRatePercent float64 `json:"fill_rate_percent"`
	InStockPercent  float64 `json:"in_stock_percent"`
	// WastePercent is the share of the ordered units that perished.
	WastePercent float64 `json:"waste_percent"`
}

// Baseline is another way to order, within the same limits.
type Baseline struct {
	Name string `json:"name"`
	Result
}

// ResourceUse is how much of a limit the rule took, and how often it left no bounds.
type ResourceUse struct {
	Name           string  `json:"name"`
	MeanPercent    float64 `json:"mean_percent"`
	MaxPercent     float64 `json:"max_percent"`
	BindingPercent float64 `json:"binding_percent"`
}

func (e *evaluation) summarize() {
	rule := e.policies[0]
	lastStart := e.starts[len(e.starts)-1]
	s := Summary{Model: e.model.ID(), Kind: e.Problem.Kind, Method: e.model.Parts().Provenance.Method, Rows: e.periods, Result: e.result(rule), Items: map[string]Rate{}}
	if e.Dated() {
		s.From, s.To = e.Place(e.starts[0]), e.Place(lastStart+e.Catalog.Review)
	}
	for _, baseline := range e.policies[1:] {
		s.Baselines = append(s.Baselines, Baseline{baseline.name, e.result(baseline)})
	}
	for j, name := range e.Catalog.Names {
		s.Items[name] = e.rate(rule.items[j])
	}
	for cell, soldOut := range e.SoldOut {
		if soldOut && e.Number(cell/e.Items()) >= e.starts[0] && e.Number(cell/e.Items()) < lastStart+e.Catalog.Review {
			s.SoldOut++
		}
	}
	each := 100 / float64(max(1, len(rule.uses)))
	for i, limit := range e.Catalog.Limits {
		use := ResourceUse{Name: limit.Name}
		for _, d := range rule.uses {
			use.MeanPercent += each * d.shares[i]
			use.MaxPercent = max(use.MaxPercent, 100*d.shares[i])
			if d.binds[i] {
				use.BindingPercent += each
			}
		}
		s.Resources = append(s.Resources, use)
	}
	for _, d := range rule.uses {
		s.MaxViolation = max(s.MaxViolation, d.violation)
	}
	e.summary = s
}

func (e *evaluation) rate(t tally) Rate {
	return Rate{
		MeanCost: t.cost / float64(e.periods), FillRatePercent: 100 - 100*t.lost/cmp.Or(t.demand, 1),
		InStockPercent: 100 - 100*float64(t.stockouts)/float64(max(t.cycles, 1)), WastePercent: 100 * t.wasted / cmp.Or(t.ordered, 1),
	}
}

func (e *evaluation) result(s *shop) Result {
	foresight := e.policies[len(e.policies)-1]
	result := Result{Rate: e.rate(s.total())}
	if e.Dated() {
		result.FieldCost = new(e.rate(cmp.Or(e.inField[s.name], s).total()).MeanCost)
	}
	nothing := 1e-6 * e.policies[0].total().cost / float64(len(s.periods)) // what rounding leaves of no cost
	least := foresight.total().cost
	if least > nothing*float64(len(s.periods)) {
		result.TotalGapPercent = new(100 * (s.total().cost/least - 1))
	}
	if slices.ContainsFunc(foresight.periods, func(t tally) bool { return t.cost <= nothing }) {
		return result
	}
	result.GapPercent = new(0.0)
	for k, period := range s.periods {
		*result.GapPercent += 100 * (period.cost/foresight.periods[k].cost - 1) / float64(len(s.periods))
	}
	return result
}

func percent(value float64) string { return report.Percent(value / 100) }

func (e *evaluation) policyTable() report.Table {
	t := report.Table{Header: []string{"policy", "cost per " + e.Unit(), "fill rate", "in stock", "waste"}, Highlight: ruleName}
	if e.Dated() {
		t.Header = append(t.Header, "cost on its own sales")
	}
	if e.summary.GapPercent != nil {
		t.Header = append(t.Header, "gap to foresight")
	}
	decimals := report.Decimals(e.summary.MeanCost)
	for _, row := range append([]Baseline{{ruleName, e.summary.Result}}, e.summary.Baselines...) {
		cells := []string{row.Name, report.Fixed(row.MeanCost, decimals), percent(row.FillRatePercent), percent(row.InStockPercent), percent(row.WastePercent)}
		if row.FieldCost != nil {
			cells = append(cells, report.Fixed(*row.FieldCost, decimals))
		}
		if row.GapPercent != nil {
			cells = append(cells, report.Fixed(*row.GapPercent, 3)+" %")
		}
		t.Add(cells...)
	}
	return t
}

// resourceTable lists the tightest limits.
func (e *evaluation) resourceTable(most int) report.Table {
	t := report.Table{Header: []string{"limit", "mean use", "highest use", "binds"}}
	uses := slices.Clone(e.summary.Resources)
	slices.SortStableFunc(uses, func(a, b ResourceUse) int { return cmp.Compare(b.MeanPercent, a.MeanPercent) })
	if len(uses) > most {
		t.Header[0] = fmt.Sprintf("tightest %d of %d limits", most, len(uses))
	}
	for _, use := range uses[:min(most, len(uses))] {
		t.Add(use.Name, percent(use.MeanPercent), percent(use.MaxPercent), percent(use.BindingPercent))
	}
	return t
}

func (e *evaluation) scope() string {
	scope := fmt.Sprintf("%d items over %d %ss", e.Items(), e.periods, e.Unit())
	if e.Dated() {
		scope += ", " + report.DateRange(e.Catalog.Calendar.Date(e.starts[0]), e.Catalog.Calendar.Date(e.starts[len(e.starts)-1]+e.Catalog.Review))
	}
	return scope
}

func (e *evaluation) terminal() []report.Block {
	heading := fmt.Sprintf("model %s (%s): %s", e.summary.Model, e.summary.Method, e.scope())
	return []report.Block{report.Text(heading), e.policyTable(), e.resourceTable(8)}
}
