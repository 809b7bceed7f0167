package inventory

// rounding is the relative error that sums of quantities are allowed.
const rounding = 1e-12

// Room is what one decision may order, and the stock that it starts from.
type Room struct {
	// Stock is on hand and on order, by item.
	Stock    []float64
	Min, Max []float64
	// Capacity is what each limit has left for the order.
	Capacity []float64
}

// NewRoom returns the spec's own limits, with no stock.
func (c *Catalog) NewRoom() *Room {
	n := len(c.Items)
	r := &Room{Stock: make([]float64, n), Min: make([]float64, n), Max: make([]float64, n), Capacity: make([]float64, len(c.Limits))}
	c.Reset(r)
	return r
}

// Reset returns a room to the spec's own limits, with no stock.
func (c *Catalog) Reset(r *Room) {
	clear(r.Stock)
	for j := range c.Items {
		r.Min[j], r.Max[j] = c.Items[j].Min, c.Items[j].Max
	}
	for i := range c.Limits {
		r.Capacity[i] = c.Limits[i].Capacity
	}
}

// CountStock takes the stock out of the limits that include it. It appends to
// full those that it leaves too small for the minimum orders, which still go through.
func (c *Catalog) CountStock(r *Room, full []string) []string {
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

// Trim removes what rounding has left outside the room, by moving towards the minimum orders.
func (c *Catalog) Trim(orders []float64, r *Room) {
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
