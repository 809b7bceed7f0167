package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// Start implements train.Starter. The data cannot tell what a decision
// costs, so it writes one variable for each outcome, and charges for the gap between them.
func (Kind) Start(draft *spec.Draft, options *train.InitOptions) error {
	if options.Files == nil {
		return train.ErrNoData
	}
	outcomes, err := outcomeColumns(options)
	if err != nil {
		return err
	}
	var columns, items []string
	least := 0.0
	usual := 0.0
	for _, column := range outcomes {
		columns = append(columns, column.Name)
		items = append(items, column.Name+"_plan")
		least = min(least, column.Min)
		usual += column.Median
	}
	options.Warn("the cost is a placeholder that charges for missing each outcome: write your own under [cost], and your limits under [constraints]")
	draft.Entry("variable")
	draft.Key("name", "plan", "what is decided; formulas can use the list, or one item")
	draft.Key("items", items, "")
	if least == 0 {
		draft.Key("min", 0, "no outcome in the data is negative")
	} else {
		draft.Hint("min", 0, "one bound, or one for each item; max likewise")
	}
	draft.Section("outcomes")
	draft.Key("actual", columns, "known only afterwards; every other column is context")
	draft.Section("cost")
	draft.Key("short", "sum(1 * max(0, actual - plan))", "the terms are added up")
	draft.Key("over", "sum(1 * max(0, plan - actual))", "")
	draft.Section("constraints")
	draft.Hint("total", fmt.Sprintf("sum(plan) <= %.4g", usual), "a column's name makes a limit follow the context")
	draft.Hint("spread", "norm(plan - sum(plan) / "+fmt.Sprint(len(items))+") <= 10", "linear, quadratic or one norm")
	return nil
}

func outcomeColumns(options *train.InitOptions) (outcomes []table.Column, err error) {
	all, err := options.Files.Columns()
	if err != nil {
		return nil, err
	}
	var numbers []string
	for _, column := range all {
		if column.Numbers > 0 && !column.IsTime {
			numbers = append(numbers, column.Name)
		}
	}
	if len(options.Columns) == 0 {
		return nil, fmt.Errorf("name each outcome, a column that is known only after the decision, with --column; the columns of numbers are %s", phrase.FirstFew(numbers))
	}
	for _, name := range options.Columns {
		named := func(c table.Column) bool { return strings.EqualFold(c.Name, name) }
		i := slices.IndexFunc(all, named)
		switch {
		case i >= 0 && all[i].Fault != nil:
			return nil, all[i].Fault
		case !hasName(numbers, name):
			return nil, fmt.Errorf("--column %s: the data has no such column of numbers; the nearest is %q", name, spec.Nearest(name, numbers))
		case !slices.ContainsFunc(outcomes, named):
			outcomes = append(outcomes, all[i])
		}
	}
	return outcomes, nil
}
