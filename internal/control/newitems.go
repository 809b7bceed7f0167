package control

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/runtime/message"
)

// MaxNewItems is how many items a controller adds to those of its model.
const MaxNewItems = 500

// NewItems returns the items that the controller has added to its model.
func (c *Controller) NewItems() model.NewItems {
	r, onRequest := c.driver.(*requests)
	if !onRequest {
		return model.NewItems{}
	}
	return r.items
}

// State implements host.Driver.
func (r *requests) State() any { return r.items }

// Restore implements host.Driver.
func (r *requests) Restore(state []byte) error {
	var items model.NewItems
	if err := json.Unmarshal(state, &items); err != nil || items.Names == nil {
		return err
	}
	r.items = items
	return r.decideWith(items.AddTo(r.model))
}

// decideWith makes the model decide with these added items, and takes up what the store holds of their series.
func (r *requests) decideWith(extended *model.Model, added []string) error {
	rule, err := extended.NewRule()
	if err != nil {
		return err
	}
	r.rule = rule
	r.added = added
	r.loadSeries(r.history.SetProblem(extended.Parts().Problem))
	return nil
}

// admitSeries adds the item whose first values a message brings, if the model takes new items.
func (r *requests) admitSeries(name string, m message.Message) error {
	p, ok := r.model.Parts().Problem.(problem.Extensible)
	if !ok || !p.TakesNewItems() {
		return nil
	}
	item, ok := p.ItemOf(name)
	isContext := func(field recipe.Field) bool { return recipe.IsKeyOf(name, field.Name) }
	if !ok || slices.ContainsFunc(recipe.FieldsOf(r.model.Parts().Recipe).List, isContext) || !input.HasValue(m) {
		return nil
	}
	return r.admit([]string{item})
}

// admitIntroduced adds the items that a request introduces. It returns a function that takes them out again.
func (r *requests) admitIntroduced(context map[string]any) (undo func(), err error) {
	items := r.items
	added := r.added
	undo = func() {
		if !slices.Equal(r.added, added) {
			r.items = items
			_ = r.decideWith(items.AddTo(r.model)) // it decided so before
		}
	}
	p, ok := r.model.Parts().Problem.(problem.Extensible)
	if !ok {
		return undo, nil
	}
	return undo, r.admit(p.Introduced(context))
}

// admit adds all of the named items that are new, or none.
func (r *requests) admit(names []string) error {
	fresh, err := r.history.Problem.(problem.Extensible).NewAmong(names)
	if fresh == nil || err != nil {
		return err
	}
	kept := r.added
	if len(kept)+len(fresh) > MaxNewItems {
		kept = slices.DeleteFunc(slices.Clone(kept), func(item string) bool { return !slices.Contains(names, item) && !r.hasValues(item) })
	}
	if len(kept)+len(fresh) > MaxNewItems {
		return fmt.Errorf("the new item %.40q is past the limit of %d beside those of the model: train again", fresh[0], MaxNewItems)
	}
	extended, added, err := r.model.WithItems(slices.Concat(kept, fresh))
	if err != nil {
		return err
	}
	r.items = model.NewItems{Model: r.model.ID(), Names: added}
	return r.decideWith(extended, added)
}

// hasValues reports whether an item has sold in the time that the rule reads, or been ordered.
func (r *requests) hasValues(item string) bool {
	from := r.now.Add(-r.history.Keep).Unix()
	for _, name := range r.model.Parts().Problem.(problem.Extensible).SeriesOf(item) {
		for _, point := range r.history.Series(name).Between(from, math.MaxInt64) {
			if point.Value > 0 {
				return true
			}
		}
	}
	return false
}
