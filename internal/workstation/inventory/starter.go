package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Start implements workstation.Starter. Each --column of numbers is an item's
// demand. If one such column has several rows a day, the file is long.
func (Kind) Start(draft *spec.Draft, outset *workstation.Outset) error {
	if outset.Files == nil {
		return workstation.ErrNoData
	}
	columns, columnsErr := outset.Files.Columns()
	rows, rowsErr := outset.Files.Rows()
	if err := cmp.Or(columnsErr, rowsErr); err != nil {
		return err
	}
	shape, err := findLayout(rows, columns, outset.Columns)
	if err != nil {
		return err
	}
	outset.Warn("the costs in the spec are placeholders: set shortage_cost and holding_cost to your own")
	if results := shape.results(); results != nil {
		draft.Section("context")
		draft.Key("ignore", results, "these follow from the sales, so an order cannot know them")
	}
	draft.Section("inventory")
	if shape.keys == nil {
		draft.Key("items", shape.demands, "the columns of demand")
	} else {
		draft.Key("keys", shape.keys, "which item a row is about")
		draft.Key("demand", shape.demands[0], "how many sold")
	}
	if shape.receipts {
		draft.Key("receipts", true, "a row is one sale, and a day's rows add up")
	}
	writeTerms(draft, shape)
	return nil
}

var soldOutName = regexp.MustCompile(`(?i)^(is.?)?(sold.?out|stock.?out|out.?of.?stock)$`)

func writeTerms(draft *spec.Draft, shape *layout) {
	columns := shape.columns
	draft.Key("shortage_cost", 2, "what a unit of unmet demand costs, such as its margin")
	draft.Key("holding_cost", 1, "what a unit left over costs")
	if i := slices.IndexFunc(columns, func(c table.Column) bool { return soldOutName.MatchString(strings.TrimSpace(c.Name)) }); i >= 0 {
		draft.Key("sold_out", columns[i].Name, "1 where sales stopped for lack of stock")
	}
	write := draft.Key
	if slices.ContainsFunc(columns, func(c table.Column) bool { return !c.Whole && slices.Contains(shape.demands, c.Name) }) {
		write = draft.Hint
	}
	write("case_pack", 1, "order multiples of this")
	if shape.rows.Times() != nil {
		draft.Hint("carries_over", true, "leftovers can be sold later; holding_cost is then for each night")
		draft.Hint("lead_days", 1, "from order to delivery")
		draft.Hint("review_days", 7, "between two deliveries")
		draft.Hint("holidays", "US", "")
	}
	draft.Hint("tables", []string{"items.csv"}, "each item's own costs, packs and use of resources")
	draft.Blank()
	draft.Comment("[[resource]]")
	draft.Hint("name", "van", "")
	draft.Hint("limit", 500, "on the sum of the orders")
}
