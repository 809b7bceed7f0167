package sales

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

// Requests turns a ledger's entries into the requests that a controller would get.
type Requests struct {
	Ledger  *Ledger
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

// LimitColumns returns the columns that may narrow a day's limits.
func (l *Ledger) LimitColumns() []string {
	columns := l.ItemColumns(inventory.MaxOrder)
	for _, limit := range l.Catalog.Limits {
		columns = append(columns, limit.Name+"."+inventory.Capacity)
	}
	if l.Catalog.Closed != "" {
		columns = append(columns, l.Catalog.Closed)
	}
	return columns
}

// ItemColumns returns the columns that may hold the items' fields: "on_hand" in a long file, "bread.on_hand" in a wide one.
func (l *Ledger) ItemColumns(fields ...string) (columns []string) {
	if l.Long() {
		return slices.Clone(fields)
	}
	for _, name := range l.Catalog.Names {
		for _, field := range fields {
			columns = append(columns, name+"."+field)
		}
	}
	return columns
}

// NewRequests reads the fields and the further columns of numbers.
func NewRequests(l *Ledger, fields recipe.Fields, further []string) (*Requests, error) {
	r := &Requests{Ledger: l, context: map[string]any{}, other: map[string]any{}, horizon: l.Catalog.Horizon()}
	if l.Rows == nil {
		return r, nil
	}
	var err error
	r.table, err = contexts.Read(l.Rows, fields, further...)
	if err != nil {
		return nil, err
	}
	r.columns = r.table.Names()
	r.varying = map[string]bool{}
	for _, field := range fields.List {
		r.varying[field.Name] = true
	}
	if l.Catalog.Closed != "" {
		r.varying[l.Catalog.Closed] = true
	}
	for i := 0; l.Long() && i < len(r.columns); i++ {
		r.keys = append(r.keys, r.widestKeys(i))
	}
	if !l.Dated() {
		return r, nil
	}
	// Two replays may ask at once.
	if err := l.CheckMemory(int64(len(l.Sales))*HistoryBytes + 2*KeyBytes*r.datedKeys()); err != nil {
		return nil, err
	}
	r.history = l.History()
	return r, nil
}

// datedKeys returns how many keys a request of a long file may have for the other periods that its order covers.
func (r *Requests) datedKeys() (count int64) {
	for _, keys := range r.keys {
		count += int64(len(slices.Compact(slices.Sorted(slices.Values(keys)))))
	}
	return count * int64(r.horizon-1)
}

// widestKeys returns each item's key for a column of a long file, as wide as its values
// allow. The weather is then the day's or the shop's, and serves items without a row too.
func (r *Requests) widestKeys(column int) []string {
	c, name := r.Ledger.Catalog, r.columns[column]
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
func (r *Requests) agree(column int, keys []string) bool {
	l, seen := r.Ledger, map[string]any{}
	for entry := range l.Len() {
		clear(seen)
		for _, a := range l.asides[entry] {
			value := r.table.Value(column, a.row)
			if value == nil || keys[0] != r.columns[column] {
				continue // it then keeps a key of its own
			}
			earlier := seen[keys[0]]
			if earlier != nil && value != earlier || a.prefix != "" && !l.Rows.FileHas(a.row, DemandColumn(&l.Catalog.Settings)) {
				return false
			}
			seen[keys[0]] = value
		}
		for j, row := range l.RowOf[entry*l.Items():][:l.Items()] {
			if row < 0 {
				continue
			}
			value := r.table.Value(column, int(row))
			earlier := seen[keys[j]]
			if earlier == nil {
				seen[keys[j]] = value
			} else if value != nil && value != earlier {
				return false
			}
		}
	}
	return true
}

// Clone returns requests that another goroutine can use.
func (r *Requests) Clone() *Requests {
	clone := *r
	clone.context = map[string]any{}
	clone.other = map[string]any{}
	return &clone
}

// Request returns the request for a period of delivery, or for a row without dates. It is valid until the next call.
func (r *Requests) Request(number int) problem.Request {
	l := r.Ledger
	r.ReadContext(r.context, number)
	request := problem.Request{Context: r.context}
	if !l.Dated() {
		return request
	}
	placed := number - l.Catalog.Lead
	for period := placed; period < placed+r.horizon && len(r.varying) > 0; period++ {
		if period != number {
			r.addDated(period)
		}
	}
	r.context[recipe.DateField] = l.Place(number)
	request.History = r.history.AsOf(l.StartOf(placed).Add(-time.Second))
	return request
}

// addDated adds the context of another period that the order depends on.
func (r *Requests) addDated(number int) {
	r.ReadContext(r.other, number)
	date := r.Ledger.Place(number)
	for key, value := range r.other {
		if r.varying[key] || r.Ledger.Long() && !isLiveField(key) {
			r.context[inventory.Dated(key, date)] = value
		}
	}
}

// ReadContext overwrites context with the values in a period's rows.
func (r *Requests) ReadContext(context map[string]any, number int) {
	l := r.Ledger
	clear(context)
	entry, ok := l.Entry(number)
	if !ok {
		return
	}
	row := l.RowOf[entry*l.Items()]
	if l.Long() {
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
func (r *Requests) asideKey(a aside, column int) string {
	if r.keys == nil || r.keys[column][0] == r.columns[column] {
		return r.columns[column]
	}
	return a.prefix + r.columns[column]
}

func (r *Requests) readItems(context map[string]any, entry int) {
	l := r.Ledger
	for j := 0; j < l.Items() && len(r.columns) > 0; j++ {
		cell := entry*l.Items() + j
		row, own := l.RowOf[cell], true
		// An unsold item without a row keeps its last values: a gap would tell the rule that it did not sell.
		for ; row < 0 && IsKnown(l.Sales[entry*l.Items()+j]) && cell >= l.Items(); row, own = l.RowOf[cell], false {
			cell -= l.Items()
		}
		for i := 0; row >= 0 && i < len(r.columns); i++ {
			key := r.keys[i][j]
			if !own && (!strings.HasPrefix(key, l.Catalog.Names[j]+".") || slices.Contains(inventory.ItemFields, r.columns[i])) {
				continue
			}
			value := r.table.Value(i, int(row))
			if value != nil {
				context[key] = value
			}
		}
	}
}
