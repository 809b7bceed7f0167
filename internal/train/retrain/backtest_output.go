package retrain

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/train"
)

// Summary returns the kind's own summary of the retrained rule, with the key "retraining" added.
func (b *backtest) Summary() any {
	return train.ExtendedSummary{Summary: b.Evaluation.Summary(), Key: "retraining", Value: struct {
		EveryDays  int            `json:"every_days"`
		Comparison Comparison     `json:"comparison"`
		Rounds     []datedOutcome `json:"rounds"`
		LeftAlone  any            `json:"left_alone"`
	}{b.everyDays, b.comparison, b.rounds, b.alone.Summary()}}
}

func (b *backtest) policyName() string {
	if b.everyDays == 1 {
		return "retrained every day"
	}
	return fmt.Sprintf("retrained every %d days", b.everyDays)
}

func (b *backtest) costTable() report.Table {
	c := b.comparison
	decimals := report.Decimals(c.Cost, c.PreviousCost)
	return report.Table{Header: []string{"", "cost, " + c.Unit}, Highlight: b.policyName(), Rows: [][]string{
		{b.policyName(), report.Fixed(c.Cost, decimals)}, {"left alone", report.Fixed(c.PreviousCost, decimals)},
	}}
}

func (b *backtest) roundTable() report.Table {
	table := report.Table{Header: []string{"retrained on", "outcome", "saving when held out", "model from then on"}}
	for _, r := range b.rounds {
		saving := "-"
		if r.Comparison != nil {
			saving = report.Number(r.Comparison.Saving)
		}
		table.Add(r.Day, strings.ReplaceAll(string(r.Reason), "_", " "), saving, r.ID)
	}
	return table
}

func (b *backtest) verdict() string { return "The retrained rule " + b.comparison.String() + "." }

// WriteTable writes the kind's table for the retrained rule, and then how it came about.
func (b *backtest) WriteTable(out io.Writer) error {
	if err := b.Evaluation.WriteTable(out); err != nil {
		return err
	}
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "\nAbove, the rule is %s.\n", b.policyName())
	for _, table := range []report.Table{b.roundTable(), b.costTable()} {
		if table.Rows == nil {
			continue
		}
		fmt.Fprintln(w)
		for _, cells := range append([][]string{table.Header}, table.Rows...) {
			fmt.Fprintln(w, strings.Join(cells, "\t"))
		}
	}
	fmt.Fprintf(w, "\n%s\n", b.verdict())
	return w.Flush()
}

// WriteReport writes a page about the retraining. The kind's own page describes a single model.
func (b *backtest) WriteReport(w io.Writer) error {
	c, retrained := b.comparison, b.Costs()
	savings := floats.SubTo(make([]float64, c.Decisions), b.alone.Costs().Values, retrained.Values)
	return report.Page{
		Title: "Retraining", Subtitle: fmt.Sprintf("Model %s from %s to %s", b.first.ID(), c.From, c.Last),
		Sections: []report.Section{
			{Blocks: []report.Block{report.Figures{
				{Label: "Cost, " + b.policyName(), Value: report.Number(c.Cost), Unit: c.Unit},
				{Label: "Cost, left alone", Value: report.Number(c.PreviousCost), Unit: c.Unit},
				{Label: "Saved by retraining", Value: report.Number(c.Saving), Unit: c.Unit, Detail: "standard error " + report.Number(c.StandardError)},
			}, report.Chart{
				Title: "Saved by retraining, added up", Zone: b.first.Parts().Problem.Shared().Zone(),
				Series: []report.Series{{X: report.Seconds(retrained.Times), Y: floats.CumSum(savings, savings)}},
			}}},
			{Title: "Rounds", Blocks: []report.Block{b.roundTable(),
				report.Note("Each round sees only the data before its day. It holds out the latest part of that, and replaces the model if the new one costs less there."),
			}},
		},
	}.Write(w)
}
