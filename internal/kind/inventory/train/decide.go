package train

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// Decide implements train.Adviser. A rule that was learnt from dates writes
// one day's order list, and any other answers each row.
func (Kind) Decide(w io.Writer, m *model.Model, job train.Job, question train.Question) error {
	fields := recipe.FieldsOf(m.Parts().Recipe)
	if m.Parts().Provenance.To.IsZero() {
		catalog, err := inventory.NewCatalog(&job.Problem.(*inventory.Problem).Spec)
		if err != nil {
			return err
		}
		l := &ledger{problem: job.Problem.(*inventory.Problem), catalog: catalog}
		for _, name := range l.contextFields(m) {
			if !slices.ContainsFunc(fields.List, func(field recipe.Field) bool { return strings.EqualFold(field.Name, name) }) {
				maps.DeleteFunc(question.Context, func(key string, _ any) bool { return strings.EqualFold(key, name) })
			}
		}
		asked, err := contexts.Ask(job, question, fields, l.limitColumns()...)
		if err != nil {
			return err
		}
		return contexts.Answer(w, m, asked, job.Warn)
	}
	l, m, err := openForModel(m, job, question.Context)
	if err != nil {
		return err
	}
	if err := l.checkContext(question, l.contextKeys(l.contextFields(m))); err != nil {
		return err
	}
	number, err := l.deliveryPeriod(question, job.Warn)
	if err != nil {
		return err
	}
	request, err := l.ask(fields, number, question.Context)
	if err != nil {
		return err
	}
	rule, err := m.NewRule()
	if err != nil {
		return err
	}
	var decision problem.Decision
	if err := rule.Decide(&decision, request); err != nil {
		return fmt.Errorf("the order for %s: %w", request.Context[recipe.DateField], err)
	}
	for _, note := range decision.Notes {
		job.Warn("%s", note)
	}
	return writeOrderList(w, l.catalog, number-l.catalog.Lead, decision, rule.Decoder().(*inventory.Decider).Lines)
}

// checkContext is question.CheckContext for keys that may have a date.
func (l *ledger) checkContext(question train.Question, keys []string) error {
	for dated := range question.Context {
		key, day, ok := inventory.CutDate(dated)
		known := slices.IndexFunc(keys, func(known string) bool { return strings.EqualFold(known, key) })
		if ok && known >= 0 {
			keys = append(keys, inventory.Dated(keys[known], day.Format(time.DateOnly)))
		}
	}
	return question.CheckContext(keys)
}

// contextFields returns the fields that the spec makes context, whether or not the chosen candidate reads them.
func (l *ledger) contextFields(m *model.Model) []string {
	names := slices.Collect(maps.Keys(m.Parts().Example))
	for _, field := range recipe.FieldsOf(m.Parts().Recipe).List {
		names = append(names, field.Name)
	}
	section := l.problem.Context
	names = append(names, section.Categories...)
	if section.Columns != nil {
		names = append(names, *section.Columns...)
	} else if l.rows != nil && !l.catalog.Receipts {
		taken := slices.Concat(l.catalog.Names, l.catalog.Keys, section.Ignore, []string{l.catalog.Demand, soldOutColumn(&l.catalog.Settings)})
		for _, column := range l.rows.Columns() {
			if !l.rows.IsTime(column) && !slices.ContainsFunc(taken, func(name string) bool { return strings.EqualFold(name, column) }) {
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

// contextKeys returns every key that a request's context can have, but the date.
func (l *ledger) contextKeys(fields []string) []string {
	c, keys := l.catalog, map[string]bool{}
	scoped := append([]string{c.Closed}, fields...)
	for _, name := range c.Names {
		for _, field := range append([]string{inventory.Like, inventory.ExpectedRate}, inventory.ItemFields...) {
			keys[name+"."+field] = true
		}
		for _, field := range scoped {
			keys[field] = true
			if l.long() && field != "" {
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

// deliveryPeriod returns the period that the question names, or else the first that a delivery can reach.
func (l *ledger) deliveryPeriod(question train.Question, warn func(string, ...any)) (int, error) {
	c := l.catalog
	lastSales := l.len() - 1
	for lastSales >= 0 && !l.hasSales(lastSales) {
		lastSales--
	}
	number := c.Calendar.Number(question.For)
	if lastSales < 0 || !l.dated() {
		if question.For.IsZero() {
			return 0, errors.New("give the sales so far with --data FILE, or the day to order for with --for")
		}
		return number, nil
	}
	latest := l.number(lastSales)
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
		warn("the sales end on %s, and an order for %s can use them up to %s", l.place(l.number(lastSales)), l.place(number), l.place(eve))
	}
	return number, nil
}

// ask returns the request for a period of delivery, in which the given values take the place of the files'.
func (l *ledger) ask(fields recipe.Fields, number int, given map[string]any) (problem.Request, error) {
	request := problem.Request{Context: map[string]any{}}
	if l.dated() {
		asked, err := newRequests(l, fields, l.limitColumns())
		if err != nil {
			return request, err
		}
		request = asked.request(number)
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
	request.Context[recipe.DateField] = l.catalog.Calendar.Text(number)
	return request, nil
}

// addStock adds the files' counts and deliveries to the context for a period of delivery.
// The latest count wins, from the last trading day before the order to the row of the delivery.
func (l *ledger) addStock(context map[string]any, number int) error {
	c := l.catalog
	placed := number - c.Lead
	eve := placed - 1
	for !l.tradesOn(eve) {
		eve--
	}
	for _, field := range []string{inventory.OnHand, inventory.OnOrder} {
		err := l.eachItemValue(field, func(entry, j int, value float64) {
			if l.number(entry) >= eve && l.number(entry) <= number {
				context[c.Names[j]+"."+field] = value
			}
		})
		if err != nil {
			return err
		}
	}
	return l.eachItemValue(inventory.Arriving, func(entry, j int, value float64) {
		// A past delivery tells how old the stock is.
		if l.number(entry) >= placed-c.Items[j].ShelfLife {
			key := inventory.Dated(c.Names[j]+"."+inventory.Arriving, l.place(l.number(entry)))
			earlier, _ := context[key].(float64)
			context[key] = earlier + value
		}
	})
}

// tradesOn reports whether a day's weekday has sales, or the data is too short to tell.
func (l *ledger) tradesOn(number int) bool {
	return l.weekdayTrades(number) || l.number(l.len()-1)-l.number(0) < 14 || !slices.Contains(l.trades[:], true)
}
