package train

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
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
		l := &sales.Ledger{Problem: job.Problem.(*inventory.Problem), Catalog: catalog}
		for _, name := range l.ContextFields(m) {
			if !slices.ContainsFunc(fields.List, func(field recipe.Field) bool { return strings.EqualFold(field.Name, name) }) {
				maps.DeleteFunc(question.Context, func(key string, _ any) bool { return strings.EqualFold(key, name) })
			}
		}
		asked, err := contexts.Ask(job, question, fields, l.LimitColumns()...)
		if err != nil {
			return err
		}
		return contexts.Answer(w, m, asked, job.Warn)
	}
	l, m, err := openForModel(m, job, question.Context, decidingNeeds)
	if err != nil {
		return err
	}
	if err := sales.CheckContext(question, l.ContextKeys(l.ContextFields(m))); err != nil {
		return err
	}
	number, err := l.DeliveryPeriod(question, job.Warn)
	if err != nil {
		return err
	}
	request, err := l.Ask(fields, number, question.Context)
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
	return writeOrderList(w, l.Catalog, number-l.Catalog.Lead, decision, rule.Decoder().(*inventory.Decider).Lines)
}
