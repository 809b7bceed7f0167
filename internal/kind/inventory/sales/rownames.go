package sales

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
)

// rowNames holds the name of the item that each row of a long file is about.
// A row without sales may be about many items, and has inventory.Any for the keys that it lacks.
type rowNames struct {
	// names has each name once, and places the place of each row's in it.
	names  []string
	places []int32
}

func readNames(rows *table.Rows, keys []string) (rowNames, error) {
	n := rowNames{names: []string{""}, places: make([]int32, rows.Len())}
	for k, key := range keys {
		if err := n.addKey(rows, key, k == len(keys)-1); err != nil {
			return n, err
		}
	}
	return n, nil
}

// addKey makes each row's name longer by its value of a key.
func (n *rowNames) addKey(rows *table.Rows, key string, isLast bool) error {
	type longer struct {
		start int32
		part  string
	}
	starts := n.names
	n.names = nil
	places := map[longer]int32{}
	var fault error
	err := rows.EachText(key, func(row int, text string) {
		name := longer{n.places[row], cmp.Or(text, inventory.Any)}
		place, known := places[name]
		if known {
			n.places[row] = place
			return
		}
		if fault == nil && !isLast && strings.Contains(text, inventory.Separator) {
			fault = fmt.Errorf("%s: %s is %.40q, and only the last of inventory.keys may hold %q", rows.Place(row), key, text, inventory.Separator)
		}
		n.places[row] = int32(len(n.names))
		places[name] = n.places[row]
		joined := starts[name.start] + name.part
		if !isLast {
			joined += inventory.Separator
		}
		n.names = append(n.names, joined)
	})
	return cmp.Or(err, fault)
}

// distinct returns the names that the chosen rows hold, in alphabetical order, so that the rows' order does not matter.
func (n *rowNames) distinct(chosen []int) []string {
	var found []string
	seen := make([]bool, len(n.names))
	for _, row := range chosen {
		place := n.places[row]
		if !seen[place] {
			found = append(found, n.names[place])
			seen[place] = true
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return strings.Compare(inventory.Fold(a), inventory.Fold(b)) })
	return slices.CompactFunc(found, func(a, b string) bool { return inventory.Fold(a) == inventory.Fold(b) })
}

// of returns a row's name.
func (n *rowNames) of(row int) string { return n.names[n.places[row]] }
