// Package train learns and evaluates the inventory kind's rules.
package train

import (
	"errors"

	"github.com/edgerule/edgerule/internal/data/spec"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/train"
)

// Kind implements train.Kind.
type Kind struct{}

func init() { train.RegisterKind("inventory", Kind{}) }

// openLedger reads the job's files for a model's spec, with the items that are new in them.
func openLedger(job train.Job) (*sales.Ledger, error) {
	p := job.Problem.(*inventory.Problem)
	rows, names, err := openWithItems(job)
	if err != nil {
		return nil, err
	}
	extended, _, refusal := p.WithItems(names)
	if refusal != nil {
		job.Warn("%v", refusal)
	}
	p = extended.(*inventory.Problem)
	catalog, err := inventory.NewCatalog(&p.Spec)
	if err != nil {
		return nil, err
	}
	if job.Files == nil {
		return &sales.Ledger{Problem: p, Catalog: catalog}, nil
	}
	return sales.ReadLedger(p, catalog, rows, sales.NoNeeds, job.Warn)
}

// History implements train.Kind.
func (Kind) History(job train.Job) (*series.History, error) {
	l, err := openLedger(job)
	if err != nil {
		return nil, err
	}
	if !l.Dated() {
		return nil, errors.New("the data has no dates, so it holds no history for a controller: a request's context is all that such a rule reads")
	}
	return l.History(), nil
}

// Start implements train.Starter.
func (Kind) Start(draft *spec.Draft, options *train.InitOptions) error {
	return sales.Start(draft, options)
}

// Explain implements train.Explainer.
func (Kind) Explain(job train.Job) (train.Explanation, error) { return sales.Explain(job) }

// SpecFiles implements train.SpecFiler.
func (Kind) SpecFiles(job train.Job) []string { return sales.TablePaths(job) }
