package sales

import (
	"slices"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// markEmptyShelves marks the sales that ended with a count of 0 as sold out, and the periods without a sale that follow them.
func (l *Ledger) markEmptyShelves() error {
	var empty []int
	counted := make([]bool, l.Items())
	err := l.eachItemValue(inventory.OnHand, func(entry, j int, count float64) {
		counted[j] = counted[j] || count > 0 || l.Catalog.Items[j].CarriesOver // else the leftovers may be thrown away before the count
		if count <= 0 {
			empty = append(empty, entry*l.Items()+j)
		}
	})
	slices.Sort(empty)
	for _, cell := range empty {
		afterSellOut := cell >= l.Items() && l.SoldOut[cell-l.Items()]
		if counted[cell%l.Items()] && (l.Sales[cell] > 0 || l.Sales[cell] == 0 && afterSellOut) {
			l.SoldOut[cell] = true
		}
	}
	return err
}

// markCeilings marks sales as sold out if they equal the item's recent highest, and a third of the recent ones do.
// Demand does not repeat a large number by chance, so that is a standing order. Sales that never vary are left alone.
func (l *Ledger) markCeilings() {
	const window, leastCeiling, fewestHits = 28, 8, 5
	for j := range l.Items() {
		var recent []float64
		for entry := range l.Len() {
			cell := entry*l.Items() + j
			sold := l.Sales[cell]
			if !(sold > 0) {
				continue
			}
			recent = append(recent[max(0, len(recent)-window+1):], sold)
			if sold < leastCeiling || slices.ContainsFunc(recent, func(other float64) bool { return other > sold }) {
				continue
			}
			hits := 0
			lowest := sold
			for _, other := range recent {
				lowest = min(lowest, other)
				if other == sold {
					hits++
				}
			}
			if hits >= fewestHits && 3*hits >= len(recent) && lowest < 0.95*sold && !slices.IsSorted(recent) {
				l.SoldOut[cell] = true
			}
		}
	}
}

// ScoredSales returns the sales, with 0 where an item has left the range: it has no row on
// a day with sales, or its cells stay empty for a week. What is ordered of it then is waste.
func (l *Ledger) ScoredSales() []float64 {
	const shortestGap = 7
	sales := slices.Clone(l.Sales)
	var traded []int
	for entry := range l.Days {
		if l.HasSales(entry) {
			traded = append(traded, entry)
		}
	}
	for j := range l.Items() {
		var gap []int
		for _, entry := range traded {
			cell := entry*l.Items() + j
			if IsKnown(sales[cell]) {
				gap = gap[:0]
				continue
			}
			gap = append(gap, cell)
			if len(gap) == shortestGap {
				for _, earlier := range gap {
					sales[earlier] = 0
				}
			}
			if len(gap) > shortestGap || l.RowOf[cell] < 0 {
				sales[cell] = 0
			}
		}
	}
	return sales
}

// eachItemValue calls visit with every value of a field of the items, such as on_hand, oldest first for each item.
func (l *Ledger) eachItemValue(field string, visit func(entry, j int, value float64)) error {
	var values []float64
	for j, name := range l.Catalog.Names {
		column, prefix := name+"."+field, ""
		if l.Long() {
			column, prefix = field, name+"."
		}
		if !l.Rows.Has(column) {
			continue
		}
		if values == nil || !l.Long() {
			var err error
			values, err = l.Rows.Numbers(column)
			if err != nil {
				return err
			}
		}
		for entry := range l.Len() {
			own := int(l.RowOf[entry*l.Items()+j])
			if own >= 0 && IsKnown(values[own]) {
				visit(entry, j, values[own])
			}
			for _, row := range l.asidesOf[asideKey{entry, prefix}] {
				if row != own && IsKnown(values[row]) {
					visit(entry, j, values[row])
				}
			}
		}
	}
	return nil
}
