package train

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// policy writes the orders for a period of delivery, within the bounds that the request leaves it.
type policy func(orders []float64, number int, request problem.Request, bounds *inventory.OrderBounds) error

// tally sums what became of the stock.
type tally struct {
	cost, demand, ordered, lost, wasted float64
	// cycles counts an item's times between two deliveries, and stockouts those in which it ran short.
	cycles, stockouts int
}

func (t *tally) add(u tally) {
	t.cost += u.cost
	t.demand += u.demand
	t.ordered += u.ordered
	t.lost += u.lost
	t.wasted += u.wasted
	t.cycles += u.cycles
	t.stockouts += u.stockouts
}

// batch is one delivery of an item. It can be sold from the period of its arrival up to that of its expiry.
type batch struct {
	arrival, expiry int
	left            float64
}

// shop is one policy's stock as the periods are played back. The oldest is sold first, and demand that finds none is lost.
type shop struct {
	name   string
	decide policy
	// inField makes the policy see only the sales that its own stock allowed, and not the recorded ones.
	inField bool
	// decision is the latest of a shop that a rule runs, and nil in any other.
	decision *problem.Decision

	ledger *sales.Ledger
	// seen holds the sales that the policy sees, by entry and item. In the field, history holds them too.
	seen    []float64
	history *series.History
	// scoredFrom is the start of the first scored period, in Unix seconds.
	scoredFrom int64
	// By item: the batches on hand or under way, oldest first, and whether it has run short since its last delivery.
	batches [][]batch
	short   []bool
	// current holds each item's tally in this review period, with its cost still linear.
	current []tally

	items, periods []tally
	// deliveries holds the orders by the period of their arrival.
	deliveries map[int][]float64
	uses       []limitUse
}

func (s *shop) open(l *sales.Ledger) {
	s.ledger = l
	s.seen = l.Sales
	if s.inField {
		s.seen = slices.Clone(l.Sales)
	}
	if s.inField && s.decision != nil {
		s.history = l.History()
	}
	s.batches = make([][]batch, l.Items())
	s.short = make([]bool, l.Items())
	s.current = make([]tally, l.Items())
	s.items = make([]tally, l.Items())
	s.deliveries = map[int][]float64{}
}

// remember adds to the history of a shop in the field. Before the first scored period, the sales are the recorded ones.
func (s *shop) remember(name string, point series.Point) {
	if point.Start >= s.scoredFrom {
		s.history.Series(name).Put(point)
	}
}

// describeStock adds the count and the deliveries of each item that carries over to a context. It returns the dated keys.
func (s *shop) describeStock(context map[string]any, now int) (dated []string) {
	c := s.ledger.Catalog
	for j := range c.Items {
		item := &c.Items[j]
		if !item.CarriesOver {
			continue
		}
		var onHand, onOrder float64
		for _, b := range s.batches[j] {
			if b.arrival < now {
				onHand += b.left
			} else {
				onOrder += b.left
			}
			if b.arrival >= now || item.ShelfLife > 0 {
				key := inventory.Dated(item.Name+"."+inventory.Arriving, c.Calendar.Text(b.arrival))
				context[key] = b.left
				dated = append(dated, key)
			}
		}
		context[item.Name+"."+inventory.OnHand] = onHand
		context[item.Name+"."+inventory.OnOrder] = onOrder
	}
	return dated
}

// place sends the orders on their way.
func (s *shop) place(orders []float64, now int) {
	c := s.ledger.Catalog
	for j, order := range orders {
		item := &c.Items[j]
		window := c.Window(j, now)
		if !window.Due {
			continue
		}
		b := batch{arrival: now + window.Arrival, expiry: math.MaxInt, left: order}
		if !item.CarriesOver {
			b.expiry = now + window.Next
		} else if item.ShelfLife > 0 {
			b.expiry = b.arrival + item.ShelfLife
		}
		if order > 0 {
			s.batches[j] = append(s.batches[j], b)
		}
		if s.deliveries[b.arrival] == nil {
			s.deliveries[b.arrival] = make([]float64, len(orders))
		}
		s.deliveries[b.arrival][j] = order
	}
}

// trade serves a period's demand, and throws away what has expired by its end.
func (s *shop) trade(now int, demand []float64, scored bool) {
	l := s.ledger
	c := l.Catalog
	entry, hasRows := l.Entry(now)
	for j := range c.Items {
		item := &c.Items[j]
		t := tally{}
		if sales.IsKnown(demand[j]) {
			t.demand = demand[j]
		}
		left := s.serve(j, now, &t)
		if !scored {
			continue
		}
		t.cost = item.Shortage*t.lost + item.Holding*t.wasted
		if item.CarriesOver {
			t.cost = item.Shortage*t.lost + item.Waste*t.wasted + item.Holding*c.Calendar.Days()*left
		}
		cell := entry*l.Items() + j
		// Where the recorded sales stopped for lack of stock, nothing shows that this shelf would have lasted.
		emptied := hasRows && l.SoldOut[cell] && t.demand > 0
		s.short[j] = s.short[j] || t.lost > 1e-6*t.demand || emptied
		s.countCycle(j, now, &t)
		s.current[j].add(t)
		if s.inField && hasRows && t.lost > 0 && s.isInRange(j, entry) {
			s.seen[cell] = t.demand - t.lost
			if s.history != nil {
				s.remember(item.Series.Sales, l.Point(now, s.seen[cell]))
			}
		}
	}
}

// isInRange reports whether the sales that a rule reads before an entry have any of item j.
// If not, no rule can know of the item, and its first sales come from stock that the shop put out itself.
func (s *shop) isInRange(j, entry int) bool {
	l := s.ledger
	oldest := l.Number(entry) - l.Catalog.Calendar.History()
	for entry--; entry >= 0 && l.Number(entry) >= oldest; entry-- {
		if s.seen[entry*l.Items()+j] > 0 {
			return true
		}
	}
	return false
}

// serve meets t.demand from item j's stock, fills in t's quantities, and returns the stock that is kept.
func (s *shop) serve(j, now int, t *tally) (left float64) {
	t.lost = t.demand
	for k := range s.batches[j] {
		b := &s.batches[j][k]
		if b.arrival > now {
			break
		}
		if b.arrival == now {
			t.ordered += b.left
		}
		sold := min(b.left, t.lost)
		b.left -= sold
		t.lost -= sold
		if b.expiry <= now+1 {
			t.wasted += b.left
			b.left = 0
		}
		left += b.left
	}
	s.batches[j] = slices.DeleteFunc(s.batches[j], func(b batch) bool { return b.left == 0 })
	return left
}

// countCycle ends item j's time between two deliveries, if the next one is due after this period.
func (s *shop) countCycle(j, now int, t *tally) {
	c := s.ledger.Catalog
	lead := c.Suppliers[c.Items[j].Supplier].Lead
	if !c.Window(j, now+1-lead).Due || c.Review > 1 && s.deliveries[now+1-c.Review] == nil {
		return
	}
	t.cycles = 1
	if s.short[j] {
		t.stockouts = 1
	}
	s.short[j] = false
}

func (s *shop) total() (total tally) {
	for _, period := range s.periods {
		total.add(period)
	}
	return total
}

func (s *shop) column(value func(tally) float64) []float64 {
	values := make([]float64, len(s.periods))
	for k, period := range s.periods {
		values[k] = value(period)
	}
	return values
}
