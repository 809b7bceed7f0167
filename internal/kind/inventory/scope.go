package inventory

import (
	"strings"

	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// topicSafe replaces what one level of an MQTT topic cannot hold.
var topicSafe = strings.NewReplacer("/", "%2F", "+", "%2B", "#", "%23")

// SalesSeries returns the name of the series of an item's daily sales.
func SalesSeries(item string) string { return topicSafe.Replace(item) }

// SoldOutSeries returns the name of the series that is 1 on the days when an item sold out.
func SoldOutSeries(item string) string { return SalesSeries(item) + ".sold_out" }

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
		if value := context[key]; !recipe.IsBlank(value) {
			return key, value
		}
	}
	return "", nil
}
