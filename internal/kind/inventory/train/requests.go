package train

import (
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// requests turns a ledger's entries into the requests that a controller would get.
type requests struct {
	ledger  *ledger
	table   *contexts.Table
	history *series.History
	// columns and keys are by the table's column: its name and, in a long file, its key for each item.
	columns []string
	keys    [][]string
	// varying holds the columns whose values may differ between the periods that an order covers.
	varying        map[string]bool
	horizon        int
	context, other map[string]any
}

// limitColumns returns the columns that may narrow a day's limits.
func (l *ledger) limitColumns() []string {
	columns := l.itemColumns(inventory.MaxOrder)
	for _, limit := range l.catalog.Limits {
		columns = append(columns, limit.Name+"."+inventory.Capacity)
	}
	if l.catalog.Closed != "" {
		columns = append(columns, l.catalog.Closed)
	}
	return columns
}

// itemColumns returns the columns that may hold the items' fields: "on_hand" in a long file, "bread.on_hand" in a wide one.
func (l *ledger) itemColumns(fields ...string) (columns []string) {
	if l.long() {
		return slices.Clone(fields)
	}
	for _, name := range l.catalog.Names {
		for _, field := range fields {
			columns = append(columns, name+"."+field)
		}
	}
	return columns
}

// newRequests reads the fields and the further columns of numbers.
func newRequests(l *ledger, fields recipe.Fields, further []string) (*requests, error) {
	r := &requests{ledger: l, context: map[string]any{}, other: map[string]any{}, horizon: l.catalog.Horizon()}
	if l.rows == nil {
		return r, nil
	}
	var err error
	r.table, err = contexts.Read(l.rows, fields, further...)
	if err != nil {
		return nil, err
	}
	r.columns = r.table.Names()
	r.varying = map[string]bool{}
	for _, field := range fields.List {
		r.varying[field.Name] = true
	}
	if l.catalog.Closed != "" {
		r.varying[l.catalog.Closed] = true
	}
	if l.dated() {
		r.history = l.history()
	}
	for i := 0; l.long() && i < len(r.columns); i++ {
		r.keys = append(r.keys, r.widestKeys(i))
	}
	return r, nil
}

// widestKeys returns each item's key for a column of a long file, as wide as its values
// allow. The weather is then the day's or the shop's, and serves items without a row too.
func (r *requests) widestKeys(column int) []string {
	c, name := r.ledger.catalog, r.columns[column]
	scoped := make([][]string, len(c.Names))
	for j, item := range c.Names {
		scoped[j] = inventory.ScopedKeys(item, len(c.Keys), name)
	}
	keys := make([]string, len(c.Names))
	for scope := len(scoped[0]) - 1; ; scope-- {
		for j := range keys {
			keys[j] = scoped[j][scope]
		}
		if slices.Contains(inventory.ItemFields, name) && scope > 0 {
			continue
		}
		if scope == 0 || strings.HasSuffix(name, "."+inventory.Capacity) || r.agree(column, keys) {
			return keys
		}
	}
}

// agree reports whether the items that share a key have the same value each day.
func (r *requests) agree(column int, keys []string) bool {
	l, seen := r.ledger, map[string]any{}
	for entry := range l.len() {
		clear(seen)
		for _, a := range l.asides[entry] {
			value := r.table.Value(column, a.row)
			if value == nil || keys[0] != r.columns[column] {
				continue // it then keeps a key of its own
			}
			if earlier := seen[keys[0]]; earlier != nil && value != earlier || a.prefix != "" && !l.rows.FileHas(a.row, demandColumn(&l.catalog.Settings)) {
				return false
			}
			seen[keys[0]] = value
		}
		for j, row := range l.rowOf[entry*l.items():][:l.items()] {
			if row < 0 {
				continue
			}
			value := r.table.Value(column, int(row))
			if earlier := seen[keys[j]]; earlier == nil {
				seen[keys[j]] = value
			} else if value != nil && value != earlier {
				return false
			}
		}
	}
	return true
}

// clone returns requests that another goroutine can use.
func (r *requests) clone() *requests {
	clone := *r
	clone.context = map[string]any{}
	clone.other = map[string]any{}
	return &clone
}

// request returns the request for a period of delivery, or for a row without dates. It is valid until the next call.
func (r *requests) request(number int) problem.Request {
	l := r.ledger
	r.readContext(r.context, number)
	request := problem.Request{Context: r.context}
	if !l.dated() {
		return request
	}
	placed := number - l.catalog.Lead
	for period := placed; period < placed+r.horizon && len(r.varying) > 0; period++ {
		if period != number {
			r.addDated(period)
		}
	}
	r.context[recipe.DateField] = l.place(number)
	request.History = r.history.AsOf(l.startOf(placed).Add(-time.Second))
	return request
}

// addDated adds the context of another period that the order depends on.
func (r *requests) addDated(number int) {
	r.readContext(r.other, number)
	date := r.ledger.place(number)
	for key, value := range r.other {
		if r.varying[key] || r.ledger.long() && !isLiveField(key) {
			r.context[inventory.Dated(key, date)] = value
		}
	}
}

// readContext overwrites context with the values in a period's rows.
func (r *requests) readContext(context map[string]any, number int) {
	l := r.ledger
	clear(context)
	entry, ok := l.entry(number)
	if !ok {
		return
	}
	row := l.rowOf[entry*l.items()]
	if l.long() {
		r.readItems(context, entry)
	} else if row >= 0 {
		r.table.Context(context, int(row))
	}
	for _, a := range l.asides[entry] {
		for i := range r.columns {
			value := r.table.Value(i, a.row)
			if value != nil {
				context[r.asideKey(a, i)] = value
			}
		}
	}
}

// asideKey leaves the prefix out where the column is the same for all items.
func (r *requests) asideKey(a aside, column int) string {
	if r.keys == nil || r.keys[column][0] == r.columns[column] {
		return r.columns[column]
	}
	return a.prefix + r.columns[column]
}

func (r *requests) readItems(context map[string]any, entry int) {
	l := r.ledger
	for j := 0; j < l.items() && len(r.columns) > 0; j++ {
		cell := entry*l.items() + j
		row, own := l.rowOf[cell], true
		// An unsold item without a row keeps its last values: a gap would tell the rule that it did not sell.
		for ; row < 0 && isKnown(l.sales[entry*l.items()+j]) && cell >= l.items(); row, own = l.rowOf[cell], false {
			cell -= l.items()
		}
		for i := 0; row >= 0 && i < len(r.columns); i++ {
			key := r.keys[i][j]
			if !own && (!strings.HasPrefix(key, l.catalog.Names[j]+".") || slices.Contains(inventory.ItemFields, r.columns[i])) {
				continue
			}
			value := r.table.Value(i, int(row))
			if value != nil {
				context[key] = value
			}
		}
	}
}
