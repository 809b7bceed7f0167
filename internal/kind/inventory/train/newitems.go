package train

import (
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// openForModel reads the job's files for a model. It returns the model too, with the items that are new in the
// files or that the context introduces.
func openForModel(m *model.Model, job train.Job, context map[string]any, needs sales.Needs) (*sales.Ledger, *model.Model, error) {
	p := job.Problem.(*inventory.Problem)
	rows, names, err := openWithItems(job)
	if err != nil {
		return nil, nil, err
	}
	extended, added, refusal := m.WithItems(append(names, p.Introduced(context)...))
	if refusal != nil {
		job.Warn("%v", refusal)
	}
	if added != nil {
		widened := *p
		widened.Inventory.NewItems = true
		widened.Inventory.Items = extended.Parts().Problem.(*inventory.Problem).Inventory.Items
		p = &widened
		job.Warn("%s", problem.NewItemsNote(added))
	}
	catalog, err := inventory.NewCatalog(&p.Spec)
	if err != nil {
		return nil, nil, err
	}
	if job.Files == nil {
		return &sales.Ledger{Problem: p, Catalog: catalog}, extended, nil
	}
	l, err := sales.ReadLedger(p, catalog, rows, needs, job.Warn)
	if err == nil && m.Parts().Recipe.Lookback() > 0 && !l.Dated() {
		err = errors.New("the model reads the calendar and past sales, and the data has no column of dates")
	}
	return l, extended, err
}

// openWithItems returns the rows of the job's files and, if its spec takes new items, all that have sales in them.
func openWithItems(job train.Job) (rows sales.ScreenedRows, names []string, err error) {
	if job.Files == nil {
		return rows, nil, nil
	}
	p := job.Problem.(*inventory.Problem)
	rows, err = sales.OpenRows(job)
	if err != nil || !p.TakesNewItems() {
		return rows, nil, err
	}
	names, err = sales.SoldItems(rows.Rows, &p.Inventory, contexts.Between(rows.Rows, time.Time{}, time.Time{}))
	return rows, names, err
}
