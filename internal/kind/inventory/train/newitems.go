package train

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// openForModel reads the job's files for a model. It returns the model too, with the items that are new in the
// files or that the context introduces.
func openForModel(m *model.Model, job train.Job, context map[string]any, needs sales.Needs) (*sales.Ledger, *model.Model, error) {
	var rows sales.ScreenedRows
	var names []string
	var err error
	settings := &job.Problem.(*inventory.Problem).Inventory
	if job.Files != nil {
		rows, err = sales.OpenRows(job)
		if err != nil {
			return nil, nil, err
		}
	}
	if job.Files != nil && settings.NewItems && len(settings.Keys) > 0 {
		names, err = sales.SoldItems(rows.Rows, settings, contexts.Between(rows.Rows, time.Time{}, time.Time{}))
		if err != nil {
			return nil, nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(context)) {
		dot := strings.LastIndexByte(key, '.')
		if dot > 0 && (key[dot+1:] == inventory.Like || key[dot+1:] == inventory.ExpectedRate) {
			names = append(names, key[:dot])
		}
	}
	extended, err := withItems(m, names)
	if err != nil {
		job.Warn("the new items among %s cannot be ordered: %v", phrase.FirstFew(sales.NewNames(settings.Items, names)), err)
		extended = m
	}
	p := job.Problem.(*inventory.Problem)
	if extended != m {
		widened := *p
		widened.Inventory.NewItems = true
		widened.Inventory.Items = extended.Parts().Problem.(*inventory.Problem).Inventory.Items
		p = &widened
		job.Warn("%s: new since training, and ordered by the rule that all items share", phrase.FirstFew(sales.NewNames(settings.Items, names)))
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

// withItems returns a model that also orders the named items. One network serves all items, so it needs no training.
func withItems(m *model.Model, names []string) (*model.Model, error) {
	parts := m.Parts()
	p := *parts.Problem.(*inventory.Problem)
	added := sales.NewNames(p.ItemNames(), names)
	if added == nil {
		return m, nil
	}
	if parts.Decoder == inventory.Solve || parts.Recipe.Name() != new(inventory.Forecast).Name() {
		return nil, errors.New("this rule has weights for each item, so train again")
	}
	p.Inventory.Items = slices.Concat(p.ItemNames(), added)
	if err := p.Validate(); err != nil {
		return nil, err
	}
	parts.Problem = &p
	constant := append(safetensors.Values[float64](parts.Arrays[constantArray]), make([]float64, len(added))...)
	parts.Arrays = maps.Clone(parts.Arrays)
	parts.Arrays[constantArray] = safetensors.NewTensor(safetensors.F32, constant, len(constant))
	extended, err := model.New(parts)
	return cmp.Or(extended, m), err
}
