package train

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// chooseFields returns the fields that the rule learns from. The training rows are oldest first, or in the files' order.
func chooseFields(rows *table.Rows, p *convex.Problem, training []int, warn func(string, ...any)) (recipe.Fields, error) {
	for _, column := range p.Context.Keep {
		if !rows.Has(column) {
			return recipe.Fields{}, spec.Invalid("context.keep", "names %.40q, which the data lacks; the nearest column is %q", column, spec.Nearest(column, rows.Columns()))
		}
	}
	// A column with a variable's name holds past decisions, which no request has.
	taken := slices.Clone(p.Program().Outcomes)
	if p.Context.Columns == nil {
		taken = append(taken, p.Program().Variables...)
	}
	fields, err := contexts.Fit(rows, p.Context.Context, taken, training, warn)
	if err != nil {
		return fields, err
	}
	// Each request gives the formulas their values, so those are known when deciding.
	inputs := p.Program().InputNames()
	fields, err = contexts.WithoutLeaks(rows, fields, p.Program().Outcomes, slices.Concat(p.Context.Keep, inputs), training, warn)
	if err != nil {
		return fields, err
	}
	// A request gives a value once, under the name that the formulas use.
	for _, name := range inputs {
		labels := rows.Labels(name)
		i := slices.IndexFunc(fields.List, func(f recipe.Field) bool { return slices.Contains(labels, f.Name) })
		if i >= 0 {
			fields.List[i].Name = name
		}
	}
	return fields, nil
}

func fieldNames(fields recipe.Fields) []string {
	var names []string
	for _, field := range fields.List {
		names = append(names, field.Name)
	}
	return names
}
