package train

import (
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
)

// usualPeriodRowBytes is for a row of 50 features, with its target and its places in the folds.
const usualPeriodRowBytes = 300

// ruleBytes returns what a rule takes with its model, its request and the stock of a shop. Most of it is the paths of demand.
func ruleBytes(c *inventory.Catalog) int64 {
	perItem := 5500
	if c.Cost == inventory.Squared {
		perItem += 3500
	}
	if c.HoldsStock() {
		perItem += c.Horizon() * sales.KeyBytes
	}
	return int64(perItem * len(c.Items))
}

func decidingNeeds(c *inventory.Catalog, _ int64) int64 { return ruleBytes(c) }

func trainingNeeds(c *inventory.Catalog, entries int64) int64 {
	cells := entries * int64(len(c.Items))
	// The estimated demand is kept and, with a lead time, also each order's demand and stock.
	bytes := 8*cells + ruleBytes(c) + usualPeriodRowBytes*min(int64(mostPeriodRows(int(entries))), cells*int64(c.Horizon()))
	if c.Horizon() > 1 {
		bytes += 16 * cells
	}
	if c.HoldsStock() {
		bytes += ruleBytes(c) // tuneOverage replays twice at once
	}
	return bytes
}

func evaluationNeeds(c *inventory.Catalog, entries int64) int64 {
	// The demand, the sales that two shops see, the history of one, and the orders of all six.
	const perCell = 8 + 2*8 + sales.HistoryBytes + 6*8
	return perCell*entries*int64(len(c.Items)) + 2*ruleBytes(c)
}
