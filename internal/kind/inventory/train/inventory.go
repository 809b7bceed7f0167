// Package train is the workstation half of the inventory kind.
package train

import (
	"errors"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/train"
)

// Kind implements train.Kind.
type Kind struct{}

func init() { train.RegisterKind("inventory", Kind{}) }

// openLedger reads the job's files for a model's spec, which lists its items.
func openLedger(job train.Job) (*ledger, error) {
	p := job.Problem.(*inventory.Problem)
	catalog, err := inventory.NewCatalog(&p.Spec)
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

// History implements train.Kind.
func (Kind) History(job train.Job) (*series.History, error) {
	l, err := openLedger(job)
	if err != nil {
		return nil, err
	}
	if !l.dated() {
		return nil, errors.New("the data has no dates, so it holds no history for a controller: a request's context is all that such a rule reads")
	}
	return l.history(), nil
}
