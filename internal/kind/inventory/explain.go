package inventory

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// BindingOf names the limits that held an item's order back. Binds holds the decision's binding limits.
func (c *Catalog) BindingOf(item *Item, line Line, binds map[string]bool) (names []string) {
	if !line.Due {
		return []string{"delivery_days"}
	}
	for _, use := range item.Uses {
		if binds[c.Limits[use.Limit].Name] {
			names = append(names, c.Limits[use.Limit].Name)
		}
	}
	for _, own := range []string{MinOrder, MaxOrder} {
		if binds[item.Name+"."+own] {
			names = append(names, own)
		}
	}
	if binds[c.Suppliers[item.Supplier].Name+"."+MinOrderValue] {
		names = append(names, MinOrderValue)
	}
	if line.Closed {
		names = append(names, c.Closed)
	}
	return names
}

// Explain implements problem.Explainer. It gives the columns of the order list that a log can fill.
func (p *Problem) Explain(logged problem.Logged) problem.Table {
	extended, _, _ := p.WithItems(slices.Collect(maps.Keys(logged.Decision)))
	c := extended.(*Problem).catalog
	keys := c.Keys
	if len(keys) == 0 {
		keys = []string{"item"}
	}
	table := problem.Table{Header: slices.Concat([]string{recipe.DateField}, keys, []string{"order", "packs", "expected_demand", OnHand, SupplierLabel, "binding"})}
	binds := map[string]bool{}
	for _, name := range logged.Binding {
		binds[name] = true
	}
	day, err := recipe.ParseDay(logged.Context[recipe.DateField], p.Zone())
	dated := err == nil && c.Period != ""
	for _, supplier := range c.Suppliers {
		for _, j := range supplier.Items {
			item := &c.Items[j]
			order := logged.Decision[item.Name]
			line := Line{Window: Window{Due: true}}
			var date, packs, demand, onHand, supplierName any
			if dated {
				placed := c.Calendar.Number(day) - c.Lead
				line.Window = c.Window(j, placed)
				date = c.Calendar.Text(placed + line.Arrival)
			}
			if item.Pack > 0 {
				packs = math.Round(order / item.Pack)
			}
			// Only a rule with dates logs the expected demand itself.
			if c.Period != "" && len(logged.Raw) == len(c.Items) {
				demand = math.Round(100*max(0, logged.Raw[j])) / 100
			}
			count, err := recipe.Number(OnHand, logged.Context[item.Name+"."+OnHand])
			if err == nil && item.CarriesOver {
				onHand = count
			}
			if len(c.Suppliers) > 1 {
				supplierName = supplier.Name
			}
			row := []any{date}
			for _, part := range c.Parts(item.Name) {
				row = append(row, part)
			}
			binding := strings.Join(c.BindingOf(item, line, binds), "; ")
			table.Rows = append(table.Rows, append(row, order, packs, demand, onHand, supplierName, binding))
		}
	}
	return table
}
