package sales

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/memory"
)

// The bytes that are kept for each entry and item, and for each dated key of a request.
const (
	ledgerBytes = 13
	// HistoryBytes allows for some sell-outs.
	HistoryBytes = 28
	// KeyBytes is for the request's copy and the rule's.
	KeyBytes = 250
)

// Needs returns the bytes that some work on so many entries takes, beside the ledger and its history.
type Needs func(c *inventory.Catalog, entries int64) int64

// NoNeeds is the Needs of work that only reads the sales.
func NoNeeds(*inventory.Catalog, int64) int64 { return 0 }

// checkSize refuses a ledger of so many entries if it is past the limit, or if the work on it would not fit in memory.
func (l *Ledger) checkSize(entries int) error {
	if entries > maxCells/l.Items() {
		return fmt.Errorf("%d days or rows of %d items are past the limit of %d values", entries, l.Items(), maxCells)
	}
	return l.checkMemory(entries, int64(entries*l.Items())*(ledgerBytes+HistoryBytes))
}

// CheckMemory returns an error unless the work that the ledger was read for fits in memory, with so many more bytes.
func (l *Ledger) CheckMemory(more int64) error { return l.checkMemory(l.Len(), more) }

func (l *Ledger) checkMemory(entries int, more int64) error {
	if err := memory.Check(more + l.needs(l.Catalog, int64(entries))); err != nil {
		return fmt.Errorf("%d days or rows of %d items need about %w: give fewer days, or split the items with data.where", entries, l.Items(), err)
	}
	return nil
}
