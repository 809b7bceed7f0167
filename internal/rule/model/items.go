package model

import (
	"encoding/json"
	"fmt"

	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// WithItems returns the model as it decides with further items, as in problem.Extensible. Its id and its file
// stay the same. One network serves all items, so they need no training.
func (m *Model) WithItems(names []string) (extended *Model, added []string, err error) {
	p, ok := m.parts.Problem.(problem.Extensible)
	if !ok || m.parts.Recipe == nil {
		return m, nil, nil
	}
	wider := *m
	var refusal error
	wider.parts.Problem, added, refusal = p.WithItems(names)
	if added == nil {
		return m, nil, refusal
	}
	// A recipe is bound to its problem's items.
	settings, err := json.Marshal(m.parts.Recipe)
	if err == nil {
		wider.parts.Recipe, err = recipe.Parse(wider.parts.Problem.Recipes(), m.parts.Recipe.Name(), settings)
	}
	if err == nil {
		err = wider.parts.Recipe.Shape().Validate()
	}
	if err != nil {
		return m, nil, err
	}
	if _, err := wider.NewRule(); err != nil {
		return m, nil, fmt.Errorf("%s cannot be ordered: this rule has weights for each item, so train again", phrase.FirstFew(added))
	}
	return &wider, added, refusal
}

// NewItems is the items that a controller has added to a model.
type NewItems struct {
	Model string   `json:"model,omitempty"`
	Names []string `json:"new_items,omitempty"`
}

// AddTo returns m with those of the items that it can take. Another model takes none if its spec closes the list.
func (n NewItems) AddTo(m *Model) (extended *Model, added []string) {
	p, ok := m.parts.Problem.(problem.Extensible)
	if !ok || m.ID() != n.Model && !p.TakesNewItems() {
		return m, nil
	}
	extended, added, _ = m.WithItems(n.Names)
	return extended, added
}

// WithItemsOf is WithItems for the items whose sales are in the named series.
func (m *Model) WithItemsOf(series []string) (*Model, error) {
	p, ok := m.parts.Problem.(problem.Extensible)
	if !ok || !p.TakesNewItems() {
		return m, nil
	}
	var names []string
	for _, name := range series {
		item, ok := p.ItemOf(name)
		if ok {
			names = append(names, item)
		}
	}
	extended, _, err := m.WithItems(names)
	return extended, err
}
