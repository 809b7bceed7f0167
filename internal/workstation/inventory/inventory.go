// Package inventory is the workstation half of the inventory kind.
package inventory

import (
	"errors"

	"github.com/edgerule/edgerule/internal/problem/inventory"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/stock"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Kind implements workstation.Kind.
type Kind struct{}

func init() { workstation.RegisterKind("inventory", Kind{}) }

// openLedger reads the job's files for a model's spec, which lists its items.
func openLedger(job workstation.Job) (*ledger, error) {
	p := job.Problem.(*inventory.Problem)
	catalog, err := stock.NewCatalog(&p.Spec)
	if err != nil {
		return nil, err
	}
	if job.Files == nil {
		return &ledger{problem: p, catalog: catalog}, nil
	}
	rows, err := openRows(job)
	if err != nil {
		return nil, err
	}
	return readLedger(p, catalog, rows, job.Warn)
}

// History implements workstation.Kind.
func (Kind) History(job workstation.Job) (*series.History, error) {
	l, err := openLedger(job)
	if err != nil {
		return nil, err
	}
	if !l.dated() {
		return nil, errors.New("the data has no dates, so it holds no history for a controller: a request's context is all that such a rule reads")
	}
	return l.history(), nil
}
