package sales

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/memory"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// Start writes the sections of a first spec. Each --column of numbers is an item's
// demand, and any other says what sold. The headers and the rows settle the rest.
func Start(draft *spec.Draft, options *train.InitOptions) error {
	if options.Files == nil {
		return train.ErrNoData
	}
	options.Data.Time = options.Files.AdoptFilledTime()
	columns, columnsErr := options.Files.Columns()
	rows, rowsErr := options.Files.Rows()
	if err := cmp.Or(columnsErr, rowsErr); err != nil {
		return err
	}
	const bytesPerRow = 130
	if err := memory.Check(int64(rows.Len()) * bytesPerRow); err != nil {
		return fmt.Errorf("%d rows need about %w: a few weeks of them are enough for a first spec", rows.Len(), err)
	}
	shape, err := findLayout(rows, columns, options)
	if err != nil {
		return err
	}
	options.Warn("the costs in the spec are placeholders: set shortage_cost and holding_cost to your own")
	results := shape.results()
	if results != nil {
		draft.Section("context")
		draft.Key("ignore", results, "these follow from the sales, so an order cannot know them")
	}
	context := shape.contextBesideReceipts()
	if shape.receipts && context != nil {
		draft.Section("context")
		draft.Key("columns", context, "known when the order is placed")
	}
	writeLayout(draft, shape)
	writeTerms(draft, shape)
	options.Findings = shape.describe()
	return nil
}

func writeLayout(draft *spec.Draft, shape *layout) {
	draft.Section("inventory")
	if shape.keys == nil {
		draft.Key("items", shape.demands, "the columns of demand")
	} else {
		draft.Key("keys", shape.keys, "which item a row is about")
	}
	if shape.countsRows {
		draft.Key("count_rows", true, "a row is one unit sold")
	} else if shape.keys != nil {
		draft.Key("demand", shape.demands[0], "how many sold")
	}
	if shape.receipts {
		draft.Key("receipts", true, "a row is one sale, and a day's rows add up")
	}
}

// describe says in words what the spec's keys do.
func (l *layout) describe() (lines []string) {
	if l.keys != nil {
		lines = append(lines, "the item is in "+phrase.FirstFew(l.keys))
	}
	if l.countsRows {
		lines = append(lines, "each row is one unit sold")
	} else {
		lines = append(lines, "the units sold are in "+phrase.FirstFew(l.demands))
	}
	if !l.receipts {
		return lines
	}
	used := slices.Concat(l.keys, l.demands, l.contextBesideReceipts())
	unused := slices.DeleteFunc(namesOf(l.columns), func(name string) bool { return slices.Contains(used, name) || isLiveField(name) })
	if len(unused) > 0 {
		lines = append(lines, "a day's rows add up, whatever they have in "+phrase.FirstFew(unused))
	}
	return lines
}

var soldOutName = regexp.MustCompile(`(?i)^(is.?)?(sold.?out|stock.?out|out.?of.?stock)$`)

func writeTerms(draft *spec.Draft, shape *layout) {
	columns := shape.columns
	draft.Key("shortage_cost", 2, "what a unit of unmet demand costs, such as its margin")
	draft.Key("holding_cost", 1, "what a unit left over costs")
	i := slices.IndexFunc(columns, func(c table.Column) bool { return soldOutName.MatchString(strings.TrimSpace(c.Name)) })
	if i >= 0 {
		draft.Key("sold_out", columns[i].Name, "1 where sales stopped for lack of stock")
	}
	write := draft.Key
	if slices.ContainsFunc(columns, func(c table.Column) bool { return !c.Whole && slices.Contains(shape.demands, c.Name) }) {
		write = draft.Hint
	}
	write("case_pack", 1, "order multiples of this")
	if shape.rows.Timed() {
		draft.Hint("days_without_rows", inventory.ShopOpen, `nothing sold on them; or "closed". Left out, the sales decide`)
		draft.Hint("carries_over", true, "leftovers can be sold later; holding_cost is then for each night")
		draft.Hint("lead_days", 1, "from order to delivery")
		draft.Hint("review_days", 7, "between two deliveries")
		draft.Hint("delivery_days", []string{"mon", "thu"}, "in place of review_days")
		draft.Hint("holidays", "US", "")
	}
	draft.Hint("tables", []string{"items.csv"}, "each item's own costs, packs and use of resources")
	draft.Blank()
	draft.Comment("[[resource]]")
	draft.Hint("name", "van", "")
	draft.Hint("limit", 500, "on the sum of the orders")
}
