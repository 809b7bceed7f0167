package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// policy writes the orders for a day of delivery. Room is what the request leaves it.
type policy func(orders []float64, number int, request problem.Request, room *inventory.Room) error

// tally sums what became of the stock.
type tally struct {
	cost, demand, ordered, lost, wasted float64
	// periods counts an item's times between two deliveries, and stockouts those in which it ran short.
	periods, stockouts int
}

func (t *tally) add(u tally) {
	t.cost = t.cost + u.cost
	t.demand = t.demand + u.demand
	t.ordered = t.ordered + u.ordered
	t.lost = t.lost + u.lost
	t.wasted = t.wasted + u.wasted
	t.periods = t.periods + u.periods
	t.stockouts = t.stockouts + u.stockouts
}

// shop is one policy's stock as the days are played back. Demand that finds no stock is lost.
type shop struct {
	name   string
	decide policy
	onHand []float64
	// due holds the deliveries to come, oldest first.
	due []delivery
	// open is each item's tally since the last delivery, with its cost still linear.
	open []tally
	last delivery

	items, periods []tally
	// The rule alone has its latest decision, and keeps its deliveries.
	decision   *problem.Decision
	deliveries []delivery
}

type delivery struct {
	number int
	orders []float64
	// shares holds the share of each limit that is taken, and binds whether it held the orders back.
	shares    []float64
	binds     []bool
	violation float64
}

// replay plays a range of days back for several shops at once.
type replay struct {
	*ledger
	asked *requests
	shops []*shop
	live  *inventory.Live
	room  *inventory.Room
	// stockKeys holds each item's keys for its stock on hand and on order.
	stockKeys [][2]string

	// starts holds the first day of each scored period; days counts the days with sales in them.
	starts []int
	days   int
}

func newReplay(asked *requests, shops []*shop) *replay {
	l := asked.ledger
	r := &replay{ledger: l, asked: asked, shops: shops, live: inventory.NewLive(l.catalog), room: l.catalog.NewRoom()}
	for _, name := range l.catalog.Names {
		r.stockKeys = append(r.stockKeys, [2]string{name + "." + inventory.OnHand, name + "." + inventory.OnOrder})
	}
	for _, s := range shops {
		s.onHand, s.open, s.items = make([]float64, l.items()), make([]tally, l.items()), make([]tally, l.items())
	}
	return r
}

// run scores the days from first to last. Every shop starts a lead time earlier, with just the stock that those days need.
func (r *replay) run(first, last int) error {
	c := r.catalog
	sales := make([]float64, r.items())
	for number := first - c.LeadDays; number < first; number++ {
		for j, sold := range r.day(sales, r.sales, number) {
			for k := 0; k < len(r.shops) && c.Items[j].CarriesOver && isKnown(sold); k++ {
				r.shops[k].onHand[j] += sold
			}
		}
	}
	unknown, days := make([]bool, r.items()), 0
	for number := first - c.LeadDays; number <= last; number++ {
		due := number + c.LeadDays
		if (due-first)%c.ReviewDays == 0 && due <= last && r.anySales(due) {
			if err := r.order(due); err != nil {
				return fmt.Errorf("%s: %w", r.place(due), err)
			}
		}
		r.day(sales, r.sales, number)
		for _, s := range r.shops {
			s.trade(c, number, sales, number >= first)
		}
		if number < first {
			continue
		}
		if entry, ok := r.entry(number); ok && r.hasSales(entry) {
			days++
		}
		for j, sold := range sales {
			unknown[j] = unknown[j] || !isKnown(sold)
		}
		start := number - c.ReviewDays + 1
		if (start-first)%c.ReviewDays == 0 && start >= first {
			r.closePeriod(start, days, unknown)
			days = 0
			clear(unknown)
		}
	}
	return nil
}

// anySales reports whether the period from a day of delivery has sales to score.
func (r *replay) anySales(start int) bool {
	for number := start; number < start+r.catalog.ReviewDays; number++ {
		if entry, ok := r.entry(number); ok && r.hasSales(entry) {
			return true
		}
	}
	return false
}

func (r *replay) order(number int) error {
	c := r.catalog
	request := r.asked.request(number)
	for _, s := range r.shops {
		for j := range c.Items {
			if !c.Items[j].CarriesOver {
				continue
			}
			onOrder := 0.0
			for _, due := range s.due {
				onOrder += due.orders[j]
			}
			request.Context[r.stockKeys[j][0]] = s.onHand[j]
			request.Context[r.stockKeys[j][1]] = onOrder
		}
		d := delivery{number: number, orders: make([]float64, r.items())}
		if _, err := r.live.Read(r.room, request.Context, nil); err != nil {
			return err
		}
		if err := s.decide(d.orders, number, request, r.room); err != nil {
			return err
		}
		if s.decision != nil {
			d.measure(c, r.room, s.decision.Binding)
		}
		s.due = append(s.due, d)
	}
	return nil
}

func (d *delivery) measure(c *inventory.Catalog, room *inventory.Room, binding []string) {
	for i := range c.Limits {
		limit := &c.Limits[i]
		used, stocked := limit.Used(d.orders), 0.0
		if limit.IncludesStock {
			stocked = limit.Used(room.Stock)
		}
		d.shares = append(d.shares, (used+stocked)/cmp.Or(room.Capacity[i]+stocked, 1))
		d.binds = append(d.binds, slices.Contains(binding, limit.Name))
		d.violation = max(d.violation, used-room.Capacity[i])
	}
	for j, order := range d.orders {
		d.violation = max(d.violation, order-room.Max[j], room.Min[j]-order)
	}
}

// trade takes in a day's delivery and serves its demand.
func (s *shop) trade(c *inventory.Catalog, number int, sales []float64, scored bool) {
	if len(s.due) > 0 && s.due[0].number == number {
		s.last, s.due = s.due[0], s.due[1:]
		for j, order := range s.last.orders {
			s.onHand[j] += order
			s.open[j].ordered += order
		}
	}
	for j, demand := range sales {
		if !isKnown(demand) {
			continue
		}
		lost := max(0, demand-s.onHand[j])
		s.onHand[j] = max(0, s.onHand[j]-demand)
		if !scored {
			continue
		}
		s.open[j].add(tally{cost: c.Items[j].Shortage * lost, demand: demand, lost: lost})
		if c.Items[j].CarriesOver {
			s.open[j].cost += c.Items[j].Holding * s.onHand[j]
		}
	}
}

// closePeriod throws away what has perished. An item whose sales are partly unknown is not scored.
func (r *replay) closePeriod(start, days int, unknown []bool) {
	c := r.catalog
	scored := days > 0 && slices.Contains(unknown, false)
	if scored {
		r.starts = append(r.starts, start)
		r.days = r.days + days
	}
	for _, s := range r.shops {
		var period tally
		for j, t := range s.open {
			if !c.Items[j].CarriesOver {
				t.wasted = s.onHand[j]
				t.cost = t.cost + c.Items[j].Holding*s.onHand[j]
				s.onHand[j] = 0
			}
			t.cost, t.periods = c.Charge(t.cost), 1
			if t.lost > 1e-6*t.demand {
				t.stockouts = 1
			}
			if scored && !unknown[j] {
				s.items[j].add(t)
				period.add(t)
			}
		}
		clear(s.open)
		if scored {
			s.periods = append(s.periods, period)
		}
		if scored && s.decision != nil {
			s.deliveries = append(s.deliveries, s.last)
		}
	}
}
