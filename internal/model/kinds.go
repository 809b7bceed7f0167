package model

import (
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/problem/battery"
	"github.com/edgerule/edgerule/internal/problem/convex"
	"github.com/edgerule/edgerule/internal/problem/game"
	"github.com/edgerule/edgerule/internal/problem/inventory"
	"github.com/edgerule/edgerule/internal/spec"
)

// kinds is the list of every kind's controller half. Each returns a spec that holds the defaults.
var kinds = map[string]func() problem.Problem{
	"battery":   battery.New,
	"convex":    convex.New,
	"game":      game.New,
	"inventory": inventory.New,
}

// ParseProblem returns the valid problem that a spec describes.
func ParseProblem(document *spec.Document) (problem.Problem, error) {
	kind := document.Text("kind")
	if err := spec.OneOf("kind", &kind, slices.Sorted(maps.Keys(kinds))...); err != nil {
		return nil, document.Locate(err)
	}
	p := kinds[kind]()
	if err := document.Decode(p); err != nil {
		return nil, err
	}
	p.Shared().Kind = kind
	if err := p.Validate(); err != nil {
		return nil, document.Locate(err)
	}
	return p, nil
}
