package sales

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
)

// ContextFields returns the fields that the spec makes context, whether or not the chosen candidate reads them.
func (l *Ledger) ContextFields(m *model.Model) []string {
	names := slices.Collect(maps.Keys(m.Parts().Example))
	for _, field := range recipe.FieldsOf(m.Parts().Recipe).List {
		names = append(names, field.Name)
	}
	section := l.Problem.Context
	names = append(names, section.Categories...)
	if section.Columns != nil {
		names = append(names, *section.Columns...)
	} else if l.Rows != nil && !l.Catalog.Receipts {
		taken := slices.Concat(l.Catalog.Names, l.Catalog.Keys, section.Ignore, []string{l.Catalog.Demand, SoldOutColumn(&l.Catalog.Settings)})
		for _, column := range l.Rows.Columns() {
			if !l.Rows.IsTime(column) && !slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, column) }) {
				names = append(names, column)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == recipe.DateField || isLiveField(name) })
}

func isLiveField(name string) bool {
	field := name[strings.LastIndex(name, ".")+1:]
	return field == inventory.Capacity || slices.Contains(inventory.ItemFields, field)
}

// ContextKeys returns every key that a request's context can have, but the date.
func (l *Ledger) ContextKeys(fields []string) []string {
	c, keys := l.Catalog, map[string]bool{}
	scoped := append([]string{c.Closed}, fields...)
	for _, name := range c.Names {
		for _, field := range append([]string{inventory.Like, inventory.ExpectedRate}, inventory.ItemFields...) {
			keys[name+"."+field] = true
		}
		for _, field := range scoped {
			keys[field] = true
			if l.Long() && field != "" {
				for _, key := range inventory.ScopedKeys(name, len(c.Keys), field) {
					keys[key] = true
				}
			}
		}
	}
	for _, limit := range c.Limits {
		keys[limit.Name+"."+inventory.Capacity] = true
	}
	delete(keys, "")
	return slices.Sorted(maps.Keys(keys))
}

// DeliveryPeriod returns the period that the question names, or else the first that a delivery can reach.
func (l *Ledger) DeliveryPeriod(question train.Question, warn func(string, ...any)) (int, error) {
	c := l.Catalog
	lastSales := l.Len() - 1
	for lastSales >= 0 && !l.HasSales(lastSales) {
		lastSales--
	}
	number := c.Calendar.Number(question.For)
	if lastSales < 0 || !l.Dated() {
		if question.For.IsZero() {
			return 0, errors.New("give the sales so far with --data FILE, or the day to order for with --for")
		}
		return number, nil
	}
	latest := l.Number(lastSales)
	if c.Calendar.Daily() {
		latest = max(latest, l.unfinishedDay)
	}
	if question.For.IsZero() {
		number = latest + 1 + c.Lead
		for !l.tradesOn(number) && len(c.Suppliers) == 1 {
			number++
		}
	}
	eve := number - c.Lead - 1
	if latest < eve && l.tradesOn(eve) {
		warn("the sales end on %s, and an order for %s can use them up to %s", l.Place(l.Number(lastSales)), l.Place(number), l.Place(eve))
	}
	return number, nil
}

// Ask returns the request for a period of delivery, in which the given values take the place of the files'.
func (l *Ledger) Ask(fields recipe.Fields, number int, given map[string]any) (problem.Request, error) {
	request := problem.Request{Context: map[string]any{}}
	if l.Dated() {
		asked, err := NewRequests(l, fields, l.LimitColumns())
		if err != nil {
			return request, err
		}
		request = asked.Request(number)
		if err := l.addStock(request.Context, number); err != nil {
			return request, err
		}
	}
	for key := range given {
		maps.DeleteFunc(request.Context, func(own string, _ any) bool {
			undated, _, _ := inventory.CutDate(own)
			return undated == key || strings.HasSuffix(undated, "."+key) || strings.HasSuffix(own, "."+key)
		})
	}
	maps.Copy(request.Context, given)
	request.Context[recipe.DateField] = l.Catalog.Calendar.Text(number)
	return request, nil
}

// addStock adds the files' counts and deliveries to the context for a period of delivery.
// The latest count wins, from the last trading day before the order to the row of the delivery.
func (l *Ledger) addStock(context map[string]any, number int) error {
	c := l.Catalog
	placed := number - c.Lead
	eve := placed - 1
	for !l.tradesOn(eve) {
		eve--
	}
	for _, field := range []string{inventory.OnHand, inventory.OnOrder} {
		err := l.eachItemValue(field, func(entry, j int, value float64) {
			if l.Number(entry) >= eve && l.Number(entry) <= number {
				context[c.Names[j]+"."+field] = value
			}
		})
		if err != nil {
			return err
		}
	}
	return l.eachItemValue(inventory.Arriving, func(entry, j int, value float64) {
		// A past delivery tells how old the stock is.
		if l.Number(entry) >= placed-c.Items[j].ShelfLife {
			key := inventory.Dated(c.Names[j]+"."+inventory.Arriving, l.Place(l.Number(entry)))
			earlier, _ := context[key].(float64)
			context[key] = earlier + value
		}
	})
}

// tradesOn reports whether a day's weekday has sales, or the data is too short to tell.
func (l *Ledger) tradesOn(number int) bool {
	return l.WeekdayTrades(number) || l.Number(l.Len()-1)-l.Number(0) < 14 || !slices.Contains(l.trades[:], true)
}

// CheckContext is question.CheckContext for keys that may have a date.
func CheckContext(question train.Question, keys []string) error {
	for dated := range question.Context {
		key, day, ok := inventory.CutDate(dated)
		known := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, key) })
		if ok && known >= 0 {
			keys = append(keys, inventory.Dated(keys[known], day.Format(time.DateOnly)))
		}
	}
	return question.CheckContext(keys)
}
