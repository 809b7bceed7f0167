package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// SupplierLabel is the label, or the column of a table, that names an item's supplier.
const SupplierLabel = "supplier"

// SupplierSpec is a [[supplier]] section.
type SupplierSpec struct {
	Name string `toml:"name"`
	// LeadDays and DeliveryDays take the place of those in [inventory].
	LeadDays     *int     `toml:"lead_days,omitempty"`
	DeliveryDays []string `toml:"delivery_days,omitempty"`
	// MinOrderValue is the least sum of each order times its unit_cost that the supplier accepts.
	MinOrderValue float64 `toml:"min_order_value,omitempty"`
}

// Supplier delivers some of a catalog's items. The first has no name, and stands for the terms in [inventory].
type Supplier struct {
	Name string
	// Lead is in periods.
	Lead int
	// Weekdays says on which it delivers, or is nil if it delivers whenever an order is placed.
	Weekdays *[7]bool
	MinValue float64
	Items    []int
}

// parseWeekday reads an English weekday, or its first three letters or more.
func parseWeekday(key, name string) (time.Weekday, error) {
	for day := range time.Weekday(7) {
		if len(Fold(name)) >= 3 && strings.HasPrefix(Fold(day.String()), Fold(name)) {
			return day, nil
		}
	}
	return 0, spec.Invalid(key, `has %.40q, which is no weekday such as "mon" or "Monday"`, name)
}

func (c *Catalog) parseDeliveryDays(key string, names []string) (*[7]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	if !c.Calendar.Daily() || c.Review > 1 {
		return nil, spec.Invalid(key, "needs daily sales, and takes the place of inventory.review_days")
	}
	var weekdays [7]bool
	for _, name := range names {
		day, err := parseWeekday(key, name)
		if err != nil {
			return nil, err
		}
		weekdays[day] = true
	}
	return &weekdays, nil
}

// addSuppliers resolves the [[supplier]] sections, and gives each item its own.
func (c *Catalog) addSuppliers(sections []SupplierSpec) error {
	usual, err := c.parseDeliveryDays("inventory.delivery_days", c.DeliveryDays)
	if err != nil {
		return err
	}
	c.Suppliers = []Supplier{{Lead: c.Lead, Weekdays: usual}}
	numbers := map[string]int{"": 0}
	for i, section := range sections {
		key := "supplier." + strconv.Itoa(i+1)
		_, taken := numbers[Fold(section.Name)]
		if taken {
			return spec.Invalid(key+".name", "is missing, or repeats an earlier one")
		}
		numbers[Fold(section.Name)] = len(c.Suppliers)
		leadDays := spec.Or(section.LeadDays, c.LeadDays)
		weekdays, err := c.parseDeliveryDays(key+".delivery_days", section.DeliveryDays)
		err = cmp.Or(err, spec.Within(key+".lead_days", leadDays, 0, maxDays), checkAmount(key+".min_order_value", &section.MinOrderValue))
		if err != nil {
			return err
		}
		c.Suppliers = append(c.Suppliers, Supplier{
			Name: section.Name, Lead: c.Calendar.Periods(leadDays), Weekdays: cmp.Or(weekdays, usual), MinValue: section.MinOrderValue,
		})
	}
	for j := range c.Items {
		item := &c.Items[j]
		number, known := numbers[Fold(item.Labels[SupplierLabel])]
		if !known && len(sections) > 0 {
			return spec.Invalid("supplier", "has none named %.40q, which is the supplier of %.40q", item.Labels[SupplierLabel], item.Name)
		}
		supplier := &c.Suppliers[number]
		if supplier.MinValue > 0 && item.UnitCost == 0 {
			return spec.Invalid("inventory.unit_cost", "is missing, and %.40q needs one for the min_order_value of %.40q", item.Name, supplier.Name)
		}
		item.Supplier = number
		supplier.Items = append(supplier.Items, j)
	}
	return nil
}

// Value returns what the supplier's share of the orders is worth.
func (c *Catalog) Value(supplier *Supplier, orders []float64) (value float64) {
	for _, j := range supplier.Items {
		value += c.Items[j].UnitCost * orders[j]
	}
	return value
}

// meetMinValues raises each order that is worth less than its supplier accepts or, if that costs more, drops it.
func (p *packer) meetMinValues(orders []float64, bounds *OrderBounds, demands []demand) {
	c := p.catalog
	for i := range c.Suppliers {
		supplier := &c.Suppliers[i]
		value := c.Value(supplier, orders)
		p.belowMinValue[i] = value > 0 && value < supplier.MinValue*(1-rounding)
		if !p.belowMinValue[i] {
			continue
		}
		reached := p.topUp(supplier, orders, bounds, demands)
		saving := 0.0
		for _, j := range supplier.Items {
			saving += demands[j].expected(0) - demands[j].expected(orders[j])
		}
		required := slices.ContainsFunc(supplier.Items, func(j int) bool { return bounds.Min[j] > 0 })
		if reached && saving > 0 || required {
			continue
		}
		for _, j := range supplier.Items {
			p.take(j, -orders[j])
			orders[j] = 0
		}
	}
}

// topUp adds what costs least for its value, until the order reaches the supplier's minimum or nothing more fits.
func (p *packer) topUp(supplier *Supplier, orders []float64, bounds *OrderBounds, demands []demand) (reached bool) {
	const mostSteps = 200
	c := p.catalog
	for {
		lacking := supplier.MinValue - c.Value(supplier, orders)
		if lacking <= supplier.MinValue*rounding {
			return true
		}
		best := offer{item: -1}
		for _, j := range supplier.Items {
			item := &c.Items[j]
			order := item.roundUp(orders[j] + supplier.MinValue/mostSteps/item.UnitCost)
			added := order - orders[j]
			if added <= 0 || order > bounds.Max[j] || !p.fits(j, added) {
				continue
			}
			benefit := (demands[j].expected(orders[j]) - demands[j].expected(order)) / min(lacking, added*item.UnitCost)
			// Each further unit of an item waits longer for its buyer, which one period's cost does not show.
			if benefit < 0 {
				benefit *= 1 + order/demands[j].size()
			}
			if best.item < 0 || benefit > best.benefit {
				best = offer{item: j, order: order, benefit: benefit}
			}
		}
		if best.item < 0 {
			return false
		}
		p.take(best.item, best.order-orders[best.item])
		orders[best.item] = best.order
	}
}
