package retrain

import (
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/rule/model"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/train"
)

// addTo adds the comparison to the retrained rule's result. The kind's own page describes
// a single model, so a page about the retraining takes its place.
func (b *backtest) addTo(result *train.Result, first *model.Model) {
	result.AddKey("retraining", b)
	result.Terminal = append(result.Terminal,
		report.Text(""),
		report.Text("Above, the rule is "+b.policyName()+"."),
		b.roundTable(),
		b.costTable(),
		report.Text("The retrained rule "+b.Comparison.String()+"."))
	result.Page = func() (report.Page, error) { return b.page(result.Costs, first), nil }
}

func (b *backtest) policyName() string {
	if b.EveryDays == 1 {
		return "retrained every day"
	}
	return fmt.Sprintf("retrained every %d days", b.EveryDays)
}

func (b *backtest) costTable() report.Table {
	c := b.Comparison
	decimals := report.Decimals(c.Cost, c.PreviousCost)
	return report.Table{Header: []string{"", "cost, " + c.Unit}, Highlight: b.policyName(), Rows: [][]string{
		{b.policyName(), report.Fixed(c.Cost, decimals)}, {"left alone", report.Fixed(c.PreviousCost, decimals)},
	}}
}

func (b *backtest) roundTable() report.Table {
	table := report.Table{Header: []string{"retrained on", "outcome", "saving when held out", "model from then on"}}
	for _, r := range b.Rounds {
		saving := "-"
		if r.Comparison != nil {
			saving = report.Number(r.Comparison.Saving)
		}
		table.Add(r.Day, strings.ReplaceAll(string(r.Reason), "_", " "), saving, r.ID)
	}
	return table
}

func (b *backtest) page(retrained train.Costs, first *model.Model) report.Page {
	c := b.Comparison
	savings := floats.SubTo(make([]float64, c.Decisions), b.LeftAlone.Costs.Values, retrained.Values)
	return report.Page{
		Title: "Retraining", Subtitle: fmt.Sprintf("Model %s from %s to %s", first.ID(), c.From, c.Last),
		Sections: []report.Section{
			{Blocks: []report.Block{report.Figures{
				{Label: "Cost, " + b.policyName(), Value: report.Number(c.Cost), Unit: c.Unit},
				{Label: "Cost, left alone", Value: report.Number(c.PreviousCost), Unit: c.Unit},
				{Label: "Saved by retraining", Value: report.Number(c.Saving), Unit: c.Unit, Detail: "standard error " + report.Number(c.StandardError)},
			}, report.Chart{
				Title: "Saved by retraining, added up", Zone: first.Parts().Problem.Shared().Zone(),
				Series: []report.Series{{X: report.Seconds(retrained.Times), Y: floats.CumSum(savings, savings)}},
			}}},
			{Title: "Rounds", Blocks: []report.Block{b.roundTable(),
				report.Note("Each round sees only the data before its day. It holds out the latest part of that, and replaces the model if the new one costs less there."),
			}},
		},
	}
}
