package inventory

import (
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// topicSafe replaces what one level of an MQTT topic cannot hold.
var topicSafe = strings.NewReplacer("/", "%2F", "+", "%2B", "#", "%23")

const (
	soldOutSuffix = ".sold_out"
	orderedSuffix = ".ordered"
)

// SeriesNames names an item's series in a controller's history.
type SeriesNames struct {
	// Sales has each period's total, and SoldOut is 1 where sales stopped for lack of stock.
	Sales, SoldOut string
	// Ordered has the controller's own orders, each in the period of its arrival.
	Ordered string
}

// SeriesOf returns the names of an item's series.
func SeriesOf(item string) SeriesNames {
	sales := topicSafe.Replace(item)
	return SeriesNames{Sales: sales, SoldOut: sales + soldOutSuffix, Ordered: sales + orderedSuffix}
}

var topicUnsafe = strings.NewReplacer("%2F", "/", "%2B", "+", "%23", "#")

// ItemOfSeries returns the item whose sales a series holds, or false if it holds something else.
func ItemOfSeries(name string) (item string, ok bool) {
	return topicUnsafe.Replace(name), !strings.HasSuffix(name, soldOutSuffix) && !strings.HasSuffix(name, orderedSuffix)
}

// Dated returns the key under which a context holds a field's value for one day, as in "promotion@2024-07-19".
func Dated(key, date string) string { return key + "@" + date }

// CutDate is the inverse of Dated. It returns false for a key without a date.
func CutDate(dated string) (key string, day time.Time, ok bool) {
	at := len(dated) - len(time.DateOnly) - 1
	if at < 0 || dated[at] != '@' {
		return dated, day, false
	}
	day, err := time.Parse(time.DateOnly, dated[at+1:])
	if err != nil {
		return dated, day, false
	}
	return dated[:at], day, true
}

// ScopedKeys returns the keys under which a context may hold an item's field,
// the narrowest first: "north:bagel.price", "north:*.price", "*:bagel.price", "price".
// The item's name joins the values of so many keys.
func ScopedKeys(item string, keys int, field string) []string {
	scoped := []string{item + "." + field}
	parts := strings.SplitN(item, ":", max(1, keys))
	if len(parts) > 1 {
		for k, part := range parts {
			scoped = append(scoped, strings.Repeat("*:", k)+part+strings.Repeat(":*", len(parts)-1-k)+"."+field)
		}
	}
	return append(scoped, field)
}

// Lookup returns the first of keys that has a value in context, and that value or nil.
func Lookup(context map[string]any, keys []string) (key string, value any) {
	for _, key := range keys {
		value := context[key]
		if !recipe.IsBlank(value) {
			return key, value
		}
	}
	return "", nil
}
