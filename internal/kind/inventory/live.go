package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// The fields of a context that an item or a limit has, as in "bread.on_hand" and "oven.limit".
const (
	OnHand  = "on_hand"
	OnOrder = "on_order"
	// Arriving is a delivery, and so has a date: "bread.arriving@2024-07-19".
	Arriving = "arriving"
	MaxOrder = "max_order"
	Capacity = "limit"
)

// ItemFields are the fields that give an item's state, and no hint of its demand.
var ItemFields = []string{OnHand, OnOrder, Arriving, MaxOrder}

// Live reads a request's stock and live limits. It serves one goroutine at a time.
type Live struct {
	catalog       *Catalog
	items, limits map[string]int
	holdsStock    bool
	// closedKeys lists, by item, the fields that may say that its shop is closed.
	closedKeys [][]string
	onOrder    []float64
	// Closed says, by item, whether the last context closed its shop.
	Closed []bool
}

// NewLive returns a reader of the catalog's fields.
func NewLive(c *Catalog) *Live {
	n := len(c.Items)
	l := &Live{
		catalog: c, items: map[string]int{}, limits: map[string]int{}, holdsStock: c.HoldsStock(),
		onOrder: make([]float64, n), Closed: make([]bool, n),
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
func (l *Live) Read(bounds *OrderBounds, context map[string]any, notes []string) ([]string, error) {
	notes, err := l.ReadLimits(bounds, context, notes)
	if err != nil || !l.holdsStock {
		return notes, err
	}
	return l.countStock(bounds, notes)
}

// ReadLimits sets bounds to the spec's limits as the context narrows them, for an order in the period
// bounds.Placed. It appends a sentence to notes for each fallback, and refuses limits that no order meets.
func (l *Live) ReadLimits(bounds *OrderBounds, context map[string]any, notes []string) ([]string, error) {
	c := l.catalog
	c.Reset(bounds)
	for j := range c.Items {
		if c.Items[j].CarriesOver {
			bounds.OnHand[j] = math.NaN()
			l.onOrder[j] = math.NaN()
		}
	}
	// A map has no order, and a repeated request must get the same notes and the same error.
	var firstKey string
	var firstErr error
	firstNote := len(notes)
	for key, value := range context {
		note, err := l.readField(bounds, key, value)
		if err != nil && (firstErr == nil || key < firstKey) {
			firstKey = key
			firstErr = err
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	slices.Sort(notes[firstNote:])
	if firstErr != nil {
		return notes, firstErr
	}
	for j := range c.Items {
		if !c.Window(j, bounds.Placed).Due {
			bounds.Min[j] = 0
			bounds.Max[j] = 0
		}
	}
	if err := l.readClosed(bounds, context); err != nil {
		return notes, err
	}
	return notes, l.conflict(bounds)
}

func (l *Live) readField(bounds *OrderBounds, key string, value any) (note string, err error) {
	undated, day, dated := CutDate(key)
	owner, field := cutField(undated)
	if field == "" || recipe.IsBlank(value) {
		return "", nil
	}
	if strings.HasPrefix(field, Arriving+"@") || field == Arriving && !dated {
		return "", fmt.Errorf("%.60q needs the day of the delivery, as in %s", key, Dated(owner+"."+Arriving, "2024-03-31"))
	}
	if field != Capacity && !slices.Contains(ItemFields, field) {
		return "", nil
	}
	if dated && field != Arriving {
		return "", fmt.Errorf("%.60q cannot have a date: it holds when the order is placed", key)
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
		note = fmt.Sprintf("%s is %g: used 0", key, amount)
		amount = 0
	case amount < 0 || amount > Largest:
		return "", fmt.Errorf("%s must be from 0 to %g, not %g", key, Largest, amount)
	}
	narrow := func(limit *float64, to float64) {
		if to > *limit {
			note = fmt.Sprintf("%s is %g, above the spec's: used %g", key, amount, *limit)
		}
		*limit = min(*limit, to)
	}
	switch {
	case field == Capacity:
		narrow(&bounds.Capacity[index], amount)
	case field == MaxOrder:
		narrow(&bounds.Max[index], l.catalog.Items[index].roundDown(amount))
	case !l.catalog.Items[index].CarriesOver:
		// Its stock is gone when the order arrives.
	case field == OnHand:
		bounds.OnHand[index] = amount
	case field == OnOrder:
		l.onOrder[index] = amount
	default:
		bounds.Deliveries[index] = append(bounds.Deliveries[index], Delivery{l.catalog.Calendar.Number(day) - bounds.Placed, amount})
	}
	return note, nil
}

func (l *Live) readClosed(bounds *OrderBounds, context map[string]any) error {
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
			bounds.Min[j] = 0
			bounds.Max[j] = 0
		}
	}
	return nil
}

func (l *Live) conflict(bounds *OrderBounds) error {
	c := l.catalog
	for j, least := range bounds.Min {
		if least > bounds.Max[j] {
			return fmt.Errorf("no order meets the live limits: %s.%s allows %g, and its min_order is %g", c.Names[j], MaxOrder, bounds.Max[j], least)
		}
	}
	for i := range c.Limits {
		if bounds.Capacity[i] == c.Limits[i].Capacity {
			continue
		}
		if err := c.conflict(&c.Limits[i], bounds.Capacity[i], bounds.Min); err != nil {
			return fmt.Errorf("no order meets the live limits: %w", err)
		}
	}
	return nil
}

func (l *Live) countStock(bounds *OrderBounds, notes []string) ([]string, error) {
	c := l.catalog
	var uncounted, lackOnOrder []string
	counted := false
	for j := range c.Items {
		if !c.Items[j].CarriesOver {
			continue
		}
		onOrder, known := l.dateDeliveries(bounds, j)
		if !known {
			lackOnOrder = append(lackOnOrder, c.Names[j]+"."+OnOrder)
		}
		bounds.Stock[j] = onOrder
		if math.IsNaN(bounds.OnHand[j]) {
			uncounted = append(uncounted, c.Names[j]+"."+OnHand)
			continue
		}
		counted = true
		bounds.Stock[j] += bounds.OnHand[j]
	}
	if !counted {
		return notes, fmt.Errorf("the context lacks %s: an item that carries over needs its stock", phrase.FirstFew(uncounted))
	}
	if uncounted != nil {
		notes = append(notes, "the context lacks "+phrase.FirstFew(uncounted)+": used the stock that earlier orders usually leave")
	}
	if lackOnOrder != nil {
		notes = append(notes, "the context lacks "+phrase.FirstFew(lackOnOrder)+": used 0")
	}
	return notes, nil
}

// dateDeliveries sorts item j's deliveries, and spreads what is on order without a date over the periods in
// which earlier orders arrive. It returns all that is under way, and false if the request should have said so.
func (l *Live) dateDeliveries(bounds *OrderBounds, j int) (onOrder float64, known bool) {
	c := l.catalog
	byDate := func(a, b Delivery) int { return cmp.Or(a.Period-b.Period, cmp.Compare(a.Quantity, b.Quantity)) }
	slices.SortFunc(bounds.Deliveries[j], byDate)
	for _, delivery := range bounds.Deliveries[j] {
		if delivery.Period >= 0 {
			onOrder += delivery.Quantity
		}
	}
	lead := c.Suppliers[c.Items[j].Supplier].Lead
	arrives := func(period int) bool {
		return (lead-period)%c.Review == 0 && c.Window(j, bounds.Placed+period-lead).Due
	}
	arrivals := 0
	for period := range lead {
		if arrives(period) {
			arrivals++
		}
	}
	known = arrivals == 0 || len(bounds.Deliveries[j]) > 0 || !math.IsNaN(l.onOrder[j])
	undated := l.onOrder[j] - onOrder
	if !(undated > rounding*onOrder) {
		return onOrder, known
	}
	if arrivals == 0 {
		bounds.Deliveries[j] = append(bounds.Deliveries[j], Delivery{0, undated})
	}
	for period := range lead {
		if arrives(period) {
			bounds.Deliveries[j] = append(bounds.Deliveries[j], Delivery{period, undated / float64(arrivals)})
		}
	}
	slices.SortFunc(bounds.Deliveries[j], byDate)
	return l.onOrder[j], known
}
