package train

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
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

// Decide implements workstation.Adviser. A rule that was learnt from dates writes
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
	l, err := openModelLedger(m, job)
	if err != nil {
		return err
	}
	if err := question.CheckContext(l.contextKeys(l.contextFields(m))); err != nil {
		return err
	}
	request, err := l.ask(fields, question, job.Warn)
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
	return l.writeOrderList(w, request.Context[recipe.DateField].(string), decision)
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
		taken := slices.Concat(l.catalog.Names, l.catalog.Keys, section.Ignore, []string{l.catalog.Demand, l.catalog.SoldOut})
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
		for _, field := range inventory.ItemFields {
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

func (l *ledger) ask(fields recipe.Fields, question train.Question, warn func(string, ...any)) (problem.Request, error) {
	lastSales := l.len() - 1
	for lastSales >= 0 && !l.hasSales(lastSales) {
		lastSales--
	}
	number := dayNumber(question.For)
	if question.For.IsZero() {
		if lastSales < 0 || !l.dated() {
			return problem.Request{}, errors.New("give the sales so far with --data FILE, or the day to order for with --for")
		}
		number = max(l.number(lastSales), l.unfinishedDay) + 1 + l.catalog.LeadDays
		for !l.tradesOn(number) {
			number++
		}
	}
	request := problem.Request{Context: map[string]any{}}
	if l.dated() {
		asked, err := newRequests(l, fields, append(l.limitColumns(), l.itemColumns(inventory.OnHand, inventory.OnOrder)...))
		if err != nil {
			return request, err
		}
		// The latest count wins, from the evening before the order to the row of the delivery.
		counts := map[string]any{}
		for day := number - l.catalog.LeadDays - 1; day <= number; day++ {
			request = asked.request(day)
			for key, value := range request.Context {
				if strings.HasSuffix(key, "."+inventory.OnHand) || strings.HasSuffix(key, "."+inventory.OnOrder) {
					counts[key] = value
				}
			}
		}
		maps.Copy(request.Context, counts)
		eve := number - l.catalog.LeadDays - 1
		if lastSales >= 0 && max(l.number(lastSales), l.unfinishedDay) < eve && l.tradesOn(eve) {
			warn("the sales end on %s, and an order for %s can use them up to %s", l.place(l.number(lastSales)), l.place(number), l.place(eve))
		}
	}
	for key := range question.Context {
		maps.DeleteFunc(request.Context, func(own string, _ any) bool { return strings.HasSuffix(own, "."+key) })
	}
	maps.Copy(request.Context, question.Context)
	request.Context[recipe.DateField] = dateOf(number).Format(time.DateOnly)
	return request, nil
}

// tradesOn reports whether a day's weekday has sales, or the data is too short to tell.
func (l *ledger) tradesOn(number int) bool {
	return l.trades[dateOf(number).Weekday()] || l.number(l.len()-1)-l.number(0) < 14
}

func (l *ledger) writeOrderList(w io.Writer, date string, decision problem.Decision) error {
	c, binds := l.catalog, map[string]bool{}
	for _, name := range decision.Binding {
		binds[name] = true
	}
	keys := c.Keys
	if !l.long() {
		keys = []string{"item"}
	}
	records := [][]string{train.TextCells(slices.Concat([]string{recipe.DateField}, keys, []string{"order", "packs", "binding"})...)}
	for j, item := range c.Items {
		order, packs := decision.Values[j], ""
		if item.Pack > 0 {
			packs = train.NumberCells(math.Round(order / item.Pack))[0]
		}
		var binding []string
		for _, use := range item.Uses {
			if name := c.Limits[use.Limit].Name; binds[name] {
				binding = append(binding, name)
			}
		}
		for _, own := range []string{"min_order", inventory.MaxOrder} {
			if binds[item.Name+"."+own] {
				binding = append(binding, own)
			}
		}
		if order == 0 && c.Closed != "" && binds[c.Closed] {
			binding = append(binding, c.Closed)
		}
		records = append(records, slices.Concat([]string{date}, train.TextCells(c.Parts(item.Name)...),
			train.NumberCells(order), []string{packs}, train.TextCells(strings.Join(binding, "; "))))
	}
	return csv.NewWriter(w).WriteAll(records)
}
