package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// replay plays a range of periods back in order, for several shops at once. Validation and evaluation share it.
type replay struct {
	*sales.Ledger
	asked *sales.Requests
	// demand is by entry and item.
	demand []float64
	shops  []*shop
	live   *inventory.Live
	bounds *inventory.OrderBounds

	// starts holds the first period of each scored review period, and periods counts those with sales in them.
	starts  []int
	periods int
}

func newReplay(asked *sales.Requests, demand []float64, shops ...*shop) *replay {
	l := asked.Ledger
	for _, s := range shops {
		s.open(l)
	}
	return &replay{Ledger: l, asked: asked, demand: demand, shops: shops, live: inventory.NewLive(l.Catalog), bounds: l.Catalog.NewBounds()}
}

// newRuleShop returns a shop that asks a rule as a controller does. The tally may be nil.
func newRuleShop(l *sales.Ledger, name string, ruleFor func(number int) (*model.Rule, error), notes *contexts.Tally) *shop {
	s := &shop{name: name, decision: &problem.Decision{}}
	s.decide = func(orders []float64, number int, request problem.Request, _ *inventory.OrderBounds) error {
		rule, err := ruleFor(number)
		if err != nil {
			return err
		}
		if err := rule.Decide(s.decision, request); err != nil {
			return err
		}
		copyOrders(orders, l.Catalog, s.decision)
		if notes != nil {
			notes.Add(s.decision.Notes, func() string { return l.Place(number) })
		}
		if s.history != nil {
			rule.Decoder().(problem.Rememberer).Remember(s.decision, request.History, s.remember)
		}
		return nil
	}
	return s
}

// copyOrders puts a decision in the catalog's order. A model that was trained later lists the new items in its own.
func copyOrders(orders []float64, c *inventory.Catalog, decision *problem.Decision) {
	if slices.Equal(decision.Names, c.Names) {
		copy(orders, decision.Values)
		return
	}
	for k, name := range decision.Names {
		j, known := c.Find(name)
		if known {
			orders[j] = decision.Values[k]
		}
	}
}

// run scores the periods from first to last. Every shop starts with empty shelves, early enough for its first delivery.
func (r *replay) run(first, last int) error {
	c := r.Catalog
	start := first - c.Lead
	for _, supplier := range c.Suppliers {
		for start+supplier.Lead > first {
			start -= c.Review
		}
	}
	if slices.ContainsFunc(c.Suppliers, func(s inventory.Supplier) bool { return s.Weekdays != nil }) {
		start -= 6
	}
	for _, s := range r.shops {
		s.scoredFrom = r.StartOf(first).Unix()
	}
	demand := make([]float64, r.Items())
	unknown := make([]bool, r.Items())
	traded := 0
	for now := start; now <= last; now++ {
		if (now-start)%c.Review == 0 && r.isWorthOrdering(now, last) {
			if err := r.order(now, first); err != nil {
				return fmt.Errorf("%s: %w", r.Place(now+c.Lead), err)
			}
		}
		r.ValuesAt(demand, r.demand, now)
		for _, s := range r.shops {
			s.trade(now, demand, now >= first)
		}
		if now < first {
			continue
		}
		if r.HasSalesAt(now) {
			traded++
		}
		for j, value := range demand {
			unknown[j] = unknown[j] || !sales.IsKnown(value)
		}
		if (now+1-first)%c.Review == 0 {
			r.closeReviewPeriod(now+1-c.Review, traded, unknown)
			traded = 0
			clear(unknown)
		}
	}
	return nil
}

// isWorthOrdering reports whether an order that is placed now would cover any period with sales, up to last.
func (r *replay) isWorthOrdering(now, last int) bool {
	for _, supplier := range r.Catalog.Suppliers {
		if len(supplier.Items) == 0 {
			continue
		}
		window := r.Catalog.Window(supplier.Items[0], now)
		for period := now + window.Arrival; window.Due && period < now+window.Next && period <= last; period++ {
			if r.HasSalesAt(period) {
				return true
			}
		}
	}
	return false
}

func (r *replay) order(now, first int) error {
	c := r.Catalog
	number := now + c.Lead
	recorded := r.asked.Request(number)
	for _, s := range r.shops {
		request := recorded
		if s.history != nil {
			request.History = s.history.AsOf(recorded.History.Moment())
		}
		added := s.describeStock(request.Context, now)
		r.bounds.Placed = now
		if _, err := r.live.Read(r.bounds, request.Context, nil); err != nil {
			return err
		}
		c.CountStock(r.bounds, nil)
		orders := make([]float64, r.Items())
		if err := s.decide(orders, number, request, r.bounds); err != nil {
			return err
		}
		for _, key := range added {
			delete(request.Context, key)
		}
		s.place(orders, now)
		if s.decision != nil && number >= first {
			s.uses = append(s.uses, measureUse(c, number, orders, r.bounds, s.decision.Binding))
		}
	}
	return nil
}

// limitUse is how one order used the limits.
type limitUse struct {
	number int
	// By limit: the share that was taken, and whether it held the orders back.
	shares    []float64
	binds     []bool
	violation float64
}

func measureUse(c *inventory.Catalog, number int, orders []float64, bounds *inventory.OrderBounds, binding []string) limitUse {
	use := limitUse{number: number}
	for i := range c.Limits {
		limit := &c.Limits[i]
		used := limit.Used(orders)
		stocked := 0.0
		if limit.IncludesStock {
			stocked = limit.Used(bounds.Stock)
		}
		use.shares = append(use.shares, (used+stocked)/cmp.Or(bounds.Capacity[i]+stocked, 1))
		use.binds = append(use.binds, slices.Contains(binding, limit.Name))
		use.violation = max(use.violation, used-bounds.Capacity[i])
	}
	for j, order := range orders {
		use.violation = max(use.violation, order-bounds.Max[j], bounds.Min[j]-order)
	}
	return use
}

// closeReviewPeriod books its costs. An item whose demand is partly unknown is not scored.
func (r *replay) closeReviewPeriod(start, traded int, unknown []bool) {
	scored := traded > 0 && slices.Contains(unknown, false)
	if scored {
		r.starts = append(r.starts, start)
		r.periods += traded
	}
	for _, s := range r.shops {
		var period tally
		for j, t := range s.current {
			t.cost = r.Catalog.Charge(t.cost)
			if scored && !unknown[j] {
				s.items[j].add(t)
				period.add(t)
			}
		}
		clear(s.current)
		if scored {
			s.periods = append(s.periods, period)
		}
	}
}

// costs returns a shop's cost in each scored review period, spread over the periods in it.
func (r *replay) costs(s *shop) []float64 {
	return s.column(func(t tally) float64 { return t.cost * float64(len(r.starts)) / float64(r.periods) })
}
