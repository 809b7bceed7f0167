package model

import (
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// kinds holds each registered kind's constructor, by the name that a spec gives as its kind.
var kinds = map[string]func() problem.Problem{}

// RegisterKind makes a kind known. Its package calls this from init, and blank returns a spec that holds the defaults.
func RegisterKind(name string, blank func() problem.Problem) { kinds[name] = blank }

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
