package inventory

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// The fields of a context that an item or a limit has, as in "bread.on_hand" and "oven.limit".
const (
	OnHand   = "on_hand"
	OnOrder  = "on_order"
	MaxOrder = "max_order"
	Capacity = "limit"
)

// ItemFields are the fields that give an item's state, and no hint of its demand.
var ItemFields = []string{OnHand, OnOrder, MaxOrder}

// Live reads a request's stock and live limits. It serves one goroutine at a time.
type Live struct {
	catalog       *Catalog
	items, limits map[string]int
	holdsStock    bool
	// closedKeys lists, by item, the fields that may say that its shop is closed.
	closedKeys      [][]string
	onHand, onOrder []float64
	// Closed says, by item, whether the last context closed its shop.
	Closed []bool
}

// NewLive returns a reader of the catalog's fields.
func NewLive(c *Catalog) *Live {
	n := len(c.Items)
	l := &Live{
		catalog: c, items: map[string]int{}, limits: map[string]int{}, holdsStock: c.HoldsStock(),
		onHand: make([]float64, n), onOrder: make([]float64, n), Closed: make([]bool, n),
	}
	for j, name := range c.Names {
		l.items[name] = j
		if c.Closed != "" {
			l.closedKeys = append(l.closedKeys, ScopedKeys(name, len(c.Keys), c.Closed))
		}
	}
	for i, limit := range c.Limits {
		l.limits[limit.Name] = i
	}
	return l
}

// Read is ReadLimits, and reads the stock of the items that carry over too.
func (l *Live) Read(room *Room, context map[string]any, notes []string) ([]string, error) {
	notes, err := l.ReadLimits(room, context, notes)
	if err != nil || !l.holdsStock {
		return notes, err
	}
	return l.countStock(room, notes)
}

// ReadLimits sets room to the spec's limits as the context narrows them, and appends
// a sentence to notes for each fallback. It refuses limits that no order meets.
func (l *Live) ReadLimits(room *Room, context map[string]any, notes []string) ([]string, error) {
	c := l.catalog
	c.Reset(room)
	for j := 0; l.holdsStock && j < len(l.onHand); j++ {
		l.onHand[j] = math.NaN()
		l.onOrder[j] = math.NaN()
	}
	var firstKey string
	var firstErr error
	first := len(notes)
	for key, value := range context {
		note, err := l.readField(room, key, value)
		if err != nil && (firstErr == nil || key < firstKey) {
			firstKey, firstErr = key, err
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes[first:]) // a map has no order, and a repeated request must read the same
	if firstErr == nil {
		firstErr = l.readClosed(room, context)
	}
	if firstErr == nil {
		firstErr = l.conflict(room)
	}
	return notes, firstErr
}

func (l *Live) readField(room *Room, key string, value any) (note string, err error) {
	dot := strings.LastIndexByte(key, '.')
	owner, field := key[:max(dot, 0)], key[dot+1:]
	if dot < 0 || field != Capacity && !slices.Contains(ItemFields, field) || recipe.IsBlank(value) {
		return "", nil
	}
	index, known := l.items[owner]
	if field == Capacity {
		index, known = l.limits[owner]
	}
	if !known {
		return "", fmt.Errorf("the context has %.60q, and the model has no %.40q with such a field", key, owner)
	}
	amount, err := recipe.Number(key, value)
	switch {
	case err != nil:
		return "", err
	case amount < 0 && field == OnHand:
		amount, note = 0, fmt.Sprintf("%s is %g: used 0", key, amount)
	case amount < 0 || amount > Largest:
		return "", fmt.Errorf("%s must be from 0 to %g, not %g", key, Largest, amount)
	}
	narrow := func(limit *float64, to float64) {
		if to > *limit {
			note = fmt.Sprintf("%s is %g, above the spec's: used %g", key, amount, *limit)
		}
		*limit = min(*limit, to)
	}
	switch field {
	case OnHand:
		l.onHand[index] = amount
	case OnOrder:
		l.onOrder[index] = amount
	case MaxOrder:
		narrow(&room.Max[index], l.catalog.Items[index].roundDown(amount))
	default:
		narrow(&room.Capacity[index], amount)
	}
	return note, nil
}

func (l *Live) readClosed(room *Room, context map[string]any) error {
	for j, keys := range l.closedKeys {
		l.Closed[j] = false
		key, value := Lookup(context, keys)
		if value == nil {
			continue
		}
		flag, err := recipe.Number(key, value)
		if err != nil {
			return err
		}
		l.Closed[j] = flag != 0
		if l.Closed[j] {
			room.Min[j], room.Max[j] = 0, 0
		}
	}
	return nil
}

func (l *Live) conflict(room *Room) error {
	c := l.catalog
	for j, least := range room.Min {
		if least > room.Max[j] {
			return fmt.Errorf("no order meets the live limits: %s.%s allows %g, and its min_order is %g", c.Names[j], MaxOrder, room.Max[j], least)
		}
	}
	for i := range c.Limits {
		if room.Capacity[i] == c.Limits[i].Capacity {
			continue
		}
		if err := c.conflict(&c.Limits[i], room.Capacity[i], room.Min); err != nil {
			return fmt.Errorf("no order meets the live limits: %w", err)
		}
	}
	return nil
}

func (l *Live) countStock(room *Room, notes []string) ([]string, error) {
	c := l.catalog
	var lackOnHand, lackOnOrder []string
	for j := range c.Items {
		if !c.Items[j].CarriesOver {
			continue
		}
		room.Stock[j] = l.onHand[j]
		if math.IsNaN(l.onHand[j]) {
			lackOnHand = append(lackOnHand, c.Names[j]+"."+OnHand)
		}
		if !math.IsNaN(l.onOrder[j]) {
			room.Stock[j] += l.onOrder[j]
		} else if c.LeadDays >= c.ReviewDays {
			lackOnOrder = append(lackOnOrder, c.Names[j]+"."+OnOrder)
		}
	}
	if lackOnHand != nil { // taking it for 0 would order a whole shelf again
		return notes, fmt.Errorf("the context lacks %s: an item that carries over needs its stock", phrase.FirstFew(lackOnHand))
	}
	if lackOnOrder != nil {
		notes = append(notes, "the context lacks "+phrase.FirstFew(lackOnOrder)+": used 0")
	}
	full := c.CountStock(room, nil)
	if full != nil {
		notes = append(notes, "the stock alone fills "+phrase.FirstFew(full)+": ordered only the minimum")
	}
	return notes, nil
}
