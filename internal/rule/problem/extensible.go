package problem

import "github.com/edgerule/edgerule/internal/support/phrase"

// Extensible is a Problem that can gain items after training.
type Extensible interface {
	// TakesNewItems reports whether an item's sales are enough to add it. A request can introduce one in any case.
	TakesNewItems() bool
	// ItemOf returns the item that a series is about, or false if its name can be no item's.
	ItemOf(series string) (item string, ok bool)
	// SeriesOf returns the names of an item's series.
	SeriesOf(item string) []string
	// Introduced returns the items whose demand a request's context describes.
	Introduced(context map[string]any) []string
	// NewAmong returns those of the names that the problem lacks and can take. The error says why it cannot
	// take the first of the others.
	NewAmong(names []string) (added []string, err error)
	// WithItems is NewAmong, and returns the problem with those items too.
	WithItems(names []string) (extended Problem, added []string, err error)
}

// NewItemsNote tells the user which items were added.
func NewItemsNote(added []string) string {
	return phrase.FirstFew(added) + ": new since training, and ordered by the rule that all items share"
}
