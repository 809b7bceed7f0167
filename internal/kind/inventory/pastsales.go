package inventory

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// pastSales reads one item's sales before an order. Its slices are by age: the latest period comes first.
type pastSales struct {
	catalog *Catalog
	placed  int
	edges   []int64
	// sold is NaN where the sales are unknown, and ordered where the controller has no order of its own.
	sold, ordered []float64
	// soldOut marks the periods whose demand may have been higher than their sales.
	soldOut []bool
	flags   []float64
	emptied []int
}

func newPastSales(c *Catalog, periods int) pastSales {
	return pastSales{
		catalog: c, edges: make([]int64, periods+1), sold: make([]float64, periods), ordered: make([]float64, periods),
		soldOut: make([]bool, periods), flags: make([]float64, periods),
	}
}

// moveTo reads the periods before placed from now on, and so nothing that an order placed then could not know.
func (p *pastSales) moveTo(placed int, zone *time.Location) {
	p.placed = placed
	for k := range p.edges {
		p.edges[k] = p.catalog.Calendar.Start(placed-len(p.sold)+k, zone).Unix()
	}
}

// readSeries reads a series by age, and reports whether it has any value.
func (p *pastSales) readSeries(dst []float64, history series.View, name string) bool {
	missing := history.Read(dst, name, p.edges)
	slices.Reverse(dst)
	return missing < len(dst)
}

func (p *pastSales) read(j int, history series.View) {
	item := &p.catalog.Items[j]
	p.readSeries(p.sold, history, item.Series.Sales)
	p.readSeries(p.flags, history, item.Series.SoldOut)
	for age, sold := range p.sold {
		p.soldOut[age] = p.flags[age] > 0.5
		if sold < 0 {
			p.sold[age] = 0
		} else if sold > Largest {
			p.sold[age] = math.NaN()
		}
	}
	if p.readSeries(p.ordered, history, item.Series.Ordered) && !item.CarriesOver {
		p.markSoldOrders(j)
	}
}

// markSoldOrders marks the periods in which the controller's own order of item j had run out.
// It marks none if the sales exceed the orders as often, since the shop then does not keep to them.
func (p *pastSales) markSoldOrders(j int) {
	item := &p.catalog.Items[j]
	lead := p.catalog.Suppliers[item.Supplier].Lead
	p.emptied = p.emptied[:0]
	exceeded := 0
	for age, order := range p.ordered {
		if !(order > 0) {
			continue
		}
		window := p.catalog.Window(j, p.placed-1-age-lead)
		left := order
		for later := age; later >= 0 && later > age-(window.Next-window.Arrival); later-- {
			left -= p.sold[later]
			if item.isNothing(left, order) {
				p.emptied = append(p.emptied, later)
			} else if left < 0 {
				exceeded++
				break
			}
		}
	}
	if exceeded >= len(p.emptied) {
		return
	}
	for _, age := range p.emptied {
		p.soldOut[age] = true
		// If a spell without orders ends in a sell-out, it had no sales for lack of stock. A single day may have been closed.
		end := age + 1
		for end < len(p.sold) && p.ordered[end] == 0 && p.sold[end] == 0 {
			end++
		}
		for older := age + 1; older < end && end > age+2; older++ {
			p.soldOut[older] = true
		}
	}
}

// isNothing reports whether what is left of an order is too little to sell. Without packs, that is less than a unit.
func (item *Item) isNothing(left, order float64) bool {
	if item.Pack == 0 {
		return left >= -1e-6*order && left < min(1, order/10)
	}
	return math.Abs(left) <= 1e-6*order
}

// emptyShelfPeriods returns how many of the latest periods sold out, given that the stock is now 0: all since the
// last sale or sell-out. If that was before the last order could arrive, the item just does not sell.
func (p *pastSales) emptyShelfPeriods(window Window) int {
	for age := 0; age < min(window.Next, len(p.sold)) && !math.IsNaN(p.sold[age]); age++ {
		if p.sold[age] > 0 || p.soldOut[age] {
			return age + 1
		}
	}
	return 0
}
