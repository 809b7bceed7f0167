// Package inventory is the kind of problem that orders items for an uncertain demand, under shared limits.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

func init() { model.RegisterKind("inventory", New) }

// Problem is a spec of kind "inventory".
type Problem struct {
	spec.Common
	Context spec.Context `toml:"context,omitempty"`
	Spec

	catalog *Catalog
}

// New returns a spec that holds the defaults.
func New() problem.Problem { return &Problem{Spec: DefaultSpec()} }

// Validate checks the spec, and refuses limits that no order meets.
func (p *Problem) Validate() error {
	p.catalog = nil
	if len(p.Series) > 0 {
		return spec.Invalid("series", "is not for inventory: each item's demand is a series already, and other columns are its context")
	}
	err := cmp.Or(p.Common.Validate(), p.Check())
	if err == nil && !p.Open() {
		p.catalog, err = NewCatalog(&p.Spec)
	}
	return err
}

// Sources returns each item's sales, and whether it sold out if the spec has that flag.
// A day's value counts as soon as it arrives, so that tomorrow's order can follow tonight's sales.
func (p *Problem) Sources() []series.Source {
	var sources []series.Source
	for _, name := range p.ItemNames() {
		sources = append(sources, series.Source{Name: SalesSeries(name), Known: series.Live})
		if p.Inventory.SoldOut != "" {
			sources = append(sources, series.Source{Name: SoldOutSeries(name), Known: series.Live, Sparse: true})
		}
	}
	return sources
}

// Step returns a day.
func (*Problem) Step() time.Duration { return 24 * time.Hour }

// NewDecoder returns the decider "project", which takes the level to order up
// to for each item, or "solve", which takes a forecast of each item's demand.
func (p *Problem) NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (problem.Decoder, error) {
	switch {
	case p.catalog == nil:
		return nil, errors.New("its spec does not list its items")
	case predicted != len(p.catalog.Items):
		return nil, fmt.Errorf("it predicts %d values for %d items", predicted, len(p.catalog.Items))
	case name == Project:
		orderer, err := NewProjection(p.catalog)
		return newDecider(p.catalog, orderer), err
	case name == Solve:
		forecastErrors, err := ReadErrors(arrays, predicted)
		return newDecider(p.catalog, NewSolution(p.catalog, forecastErrors)), err
	}
	return nil, fmt.Errorf("inventory has no decoder %.40q", name)
}

// Recipes returns an empty recipe of each sort that this kind's models may hold.
func (p *Problem) Recipes() []recipe.Recipe {
	return []recipe.Recipe{&Demand{}}
}
