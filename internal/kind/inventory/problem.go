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

// Step returns a day.
func (*Problem) Step() time.Duration { return 24 * time.Hour }

// Sources returns each item's sales, its sell-outs and its past orders.
// A period's value counts as soon as it arrives, so that tomorrow's order can follow tonight's sales.
func (p *Problem) Sources() []series.Source {
	var sources []series.Source
	for _, item := range p.ItemNames() {
		names := SeriesOf(item)
		sources = append(sources,
			series.Source{Name: names.Sales, Known: series.Live},
			series.Source{Name: names.SoldOut, Known: series.Live, Sparse: true},
			series.Source{Name: names.Ordered, Known: series.Live, Sparse: true})
	}
	return sources
}

// Catalog returns the items of a valid spec, or nil if it leaves them to the data.
func (p *Problem) Catalog() *Catalog { return p.catalog }

// NewDecoder returns a Decider with the orderer of that name.
func (p *Problem) NewDecoder(name string, predicted int, arrays map[string]safetensors.Tensor) (problem.Decoder, error) {
	if p.catalog == nil {
		return nil, errNoItems
	}
	orderer, err := newOrderer(p.catalog, name, predicted, arrays)
	if err != nil {
		return nil, err
	}
	return newDecider(p.catalog, orderer), nil
}

var errNoItems = errors.New("its spec does not list its items")

func newOrderer(c *Catalog, name string, predicted int, arrays map[string]safetensors.Tensor) (Orderer, error) {
	if name == Paths {
		return readPathOrderer(c, predicted, arrays)
	}
	if predicted != len(c.Items) {
		return nil, fmt.Errorf("it predicts %d values for %d items", predicted, len(c.Items))
	}
	switch name {
	case Project:
		return NewProjection(c)
	case Solve:
		forecastErrors, err := ReadErrors(arrays, predicted)
		return NewSolution(c, forecastErrors), err
	}
	return nil, fmt.Errorf("inventory has no decoder %.40q", name)
}

// Recipes returns an empty recipe of each sort that this kind's models may hold.
func (p *Problem) Recipes() []recipe.Recipe {
	return []recipe.Recipe{NewForecast(p.catalog), &Demand{}}
}
