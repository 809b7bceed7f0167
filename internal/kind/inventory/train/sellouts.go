package train

import (
	"slices"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// markEmptyShelves marks the sales that ended with a count of 0 as sold out, and the periods without a sale that follow them.
func (l *ledger) markEmptyShelves() error {
	var empty []int
	counted := make([]bool, l.items())
	err := l.eachItemValue(inventory.OnHand, func(entry, j int, count float64) {
		counted[j] = counted[j] || count > 0 || l.catalog.Items[j].CarriesOver // else the leftovers may be thrown away before the count
		if count <= 0 {
			empty = append(empty, entry*l.items()+j)
		}
	})
	slices.Sort(empty)
	for _, cell := range empty {
		afterSellOut := cell >= l.items() && l.soldOut[cell-l.items()]
		if counted[cell%l.items()] && (l.sales[cell] > 0 || l.sales[cell] == 0 && afterSellOut) {
			l.soldOut[cell] = true
		}
	}
	return err
}

// markCeilings marks sales as sold out if they equal the item's recent highest, and a third of the recent ones do.
// Demand does not repeat a large number by chance, so that is a standing order. Sales that never vary are left alone.
func (l *ledger) markCeilings() {
	const window, leastCeiling, fewestHits = 28, 8, 5
	for j := range l.items() {
		var recent []float64
		for entry := range l.len() {
			cell := entry*l.items() + j
			sold := l.sales[cell]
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
				l.soldOut[cell] = true
			}
		}
	}
}

// scoredSales returns the sales, with 0 where an item has left the range: it has no row on
// a day with sales, or its cells stay empty for a week. What is ordered of it then is waste.
func (l *ledger) scoredSales() []float64 {
	const shortestGap = 7
	sales := slices.Clone(l.sales)
	var traded []int
	for entry := range l.days {
		if l.hasSales(entry) {
			traded = append(traded, entry)
		}
	}
	for j := range l.items() {
		var gap []int
		for _, entry := range traded {
			cell := entry*l.items() + j
			if isKnown(sales[cell]) {
				gap = gap[:0]
				continue
			}
			gap = append(gap, cell)
			if len(gap) == shortestGap {
				for _, earlier := range gap {
					sales[earlier] = 0
				}
			}
			if len(gap) > shortestGap || l.rowOf[cell] < 0 {
				sales[cell] = 0
			}
		}
	}
	return sales
}

// eachItemValue calls visit with every value of a field of the items, such as on_hand, oldest first for each item.
func (l *ledger) eachItemValue(field string, visit func(entry, j int, value float64)) error {
	var values []float64
	for j, name := range l.catalog.Names {
		column, prefix := name+"."+field, ""
		if l.long() {
			column, prefix = field, name+"."
		}
		if !l.rows.Has(column) {
			continue
		}
		if values == nil || !l.long() {
			var err error
			values, err = l.rows.Numbers(column)
			if err != nil {
				return err
			}
		}
		for entry := range l.len() {
			own := int(l.rowOf[entry*l.items()+j])
			if own >= 0 && isKnown(values[own]) {
				visit(entry, j, values[own])
			}
			for _, row := range l.asidesOf[asideKey{entry, prefix}] {
				if row != own && isKnown(values[row]) {
					visit(entry, j, values[row])
				}
			}
		}
	}
	return nil
}
