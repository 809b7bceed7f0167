package model

import (
	"errors"

	"github.com/edgerule/edgerule/projector"
)

// NewCustomRule is [Model.NewRule] for a model that trainer.TrainCustom trained
// with constraints in Go. A file cannot hold those, so pass them again.
func (m *Model) NewCustomRule(constraints ...projector.Constraint) (*Rule, error) {
	r, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	decider, ok := r.decider.(interface {
		Constrain([]projector.Constraint) error
	})
	if !ok {
		return nil, errors.New("only a convex model takes custom constraints")
	}
	if err := decider.Constrain(constraints); err != nil {
		return nil, err
	}
	return r, nil
}
