package inventory

// rounding is the relative error that sums of quantities are allowed.
const rounding = 1e-12

// OrderBounds is what one decision may order, and the stock that it starts from.
type OrderBounds struct {
	// Placed is the period at whose start the order is placed.
	Placed int
	// By item: Stock is on hand and on order, and OnHand is NaN where the request has no count.
	Stock, OnHand []float64
	// Deliveries holds each item's dated deliveries, past and to come, oldest first.
	Deliveries [][]Delivery
	Min, Max   []float64
	// Capacity is what each limit has left for the order.
	Capacity []float64
}

// Delivery is a quantity that arrives at the start of a period, counted from the one in which the order is placed.
type Delivery struct {
	Period   int
	Quantity float64
}

// NewBounds returns the spec's own limits, with no stock.
func (c *Catalog) NewBounds() *OrderBounds {
	n := len(c.Items)
	r := &OrderBounds{
		Stock: make([]float64, n), OnHand: make([]float64, n), Deliveries: make([][]Delivery, n),
		Min: make([]float64, n), Max: make([]float64, n), Capacity: make([]float64, len(c.Limits)),
	}
	c.Reset(r)
	return r
}

// Reset returns the bounds to the spec's own limits, with no stock.
func (c *Catalog) Reset(r *OrderBounds) {
	clear(r.Stock)
	clear(r.OnHand)
	for j := range c.Items {
		r.Min[j] = c.Items[j].Min
		r.Max[j] = c.Items[j].Max
		r.Deliveries[j] = r.Deliveries[j][:0]
	}
	for i := range c.Limits {
		r.Capacity[i] = c.Limits[i].Capacity
	}
}

// CountStock takes the stock out of the limits that include it. It appends to
// full those that it leaves too small for the minimum orders, which still go through.
func (c *Catalog) CountStock(r *OrderBounds, full []string) []string {
	for i := range c.Limits {
		limit := &c.Limits[i]
		if !limit.IncludesStock {
			continue
		}
		left := r.Capacity[i] - limit.Used(r.Stock)
		needed := limit.Used(r.Min)
		r.Capacity[i] = max(left, needed)
		if left < needed-1e-9*limit.Capacity {
			full = append(full, limit.Name)
		}
	}
	return full
}

// Trim removes what rounding has left outside the bounds, by moving towards the minimum orders.
func (c *Catalog) Trim(orders []float64, r *OrderBounds) {
	for j, order := range orders {
		if !(order > r.Min[j]) {
			orders[j] = r.Min[j]
		} else if order > r.Max[j] {
			orders[j] = r.Max[j]
		}
	}
	for i := range c.Limits {
		limit := &c.Limits[i]
		used := limit.Used(orders)
		if used <= r.Capacity[i] {
			continue
		}
		needed, keep := limit.Used(r.Min), 0.0
		if r.Capacity[i] > needed {
			keep = (r.Capacity[i] - needed) / (used - needed) * (1 - rounding)
		}
		for _, j := range limit.Items {
			orders[j] = r.Min[j] + keep*(orders[j]-r.Min[j])
		}
	}
}
