// Package convex compiles the formulas of a convex spec into a cost and limits,
// and decides with them.
package convex

import (
	"math"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Limits on a spec. An exact solve is cubic in the variables.
const (
	MaxVariables = 256
	maxOutcomes  = 1024
	maxLimits    = 4096
	// maxStepWork bounds the products that the cost adds to each step of a solve.
	maxStepWork = 1 << 24
)

// Spec is the sections of a convex spec.
type Spec struct {
	// CostUnit labels the costs that are reported.
	CostUnit  string     `toml:"cost_unit,omitempty"`
	Variables []Variable `toml:"variable"`
	// Outcomes names a column, or a list of them, that is known only after the decision.
	Outcomes map[string][]string `toml:"outcomes,omitempty"`
	// Define names a number, a formula, a list of those, or a list of lists.
	Define      map[string]any    `toml:"define,omitempty"`
	Cost        map[string]string `toml:"cost,omitempty"`
	Constraints map[string]string `toml:"constraints,omitempty"`
	// Defaults stand in for the context values of formulas, where a request lacks them.
	Defaults map[string]float64 `toml:"defaults,omitempty"`
}

// Variable is a [[variable]] section: one variable or, with Items, a list of them.
type Variable struct {
	Name  string   `toml:"name"`
	Items []string `toml:"items,omitempty"`
	// Min and Max hold one bound for all items, or one for each.
	Min []float64 `toml:"min,omitempty"`
	Max []float64 `toml:"max,omitempty"`
}

// declare makes name stand for v in formulas.
func (c *compiler) declare(name string, v value) {
	_, taken := c.names[name]
	if taken {
		refuse("uses the name %.40q, which is already taken", name)
	}
	if strings.TrimSpace(name) == "" {
		refuse("needs a name")
	}
	c.names[name] = v
}

func (c *compiler) declareVariables(sections []Variable) error {
	if len(sections) == 0 {
		return spec.Invalid("variable", "is missing: say what is decided in a [[variable]] section")
	}
	for i, section := range sections {
		if err := compileKey("variable."+strconv.Itoa(i+1), func() { c.declareVariable(section) }); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) declareVariable(section Variable) {
	items := section.Items
	list := value{}
	if len(items) == 0 {
		items = []string{section.Name}
	}
	for i, item := range items {
		p := c.program
		if len(p.Variables) == MaxVariables {
			refuse("is past the limit of %d variables", MaxVariables)
		}
		y := form{affine: affine{variables: []int{len(p.Variables)}, factors: []slot{one}}}
		p.Variables = append(p.Variables, item)
		list.items = append(list.items, y)
		c.declare(item, scalar(y))
		low := bound("min", section.Min, i, len(items), math.Inf(-1))
		high := bound("max", section.Max, i, len(items), math.Inf(1))
		if low > high {
			refuse("gives %s a min of %g, above its max of %g", item, low, high)
		}
		if !math.IsInf(low, 0) {
			p.limits = append(p.limits, limit{name: item + ".min", form: c.subtract(c.number(low), y)})
		}
		if !math.IsInf(high, 0) {
			p.limits = append(p.limits, limit{name: item + ".max", form: c.subtract(y, c.number(high))})
		}
	}
	if len(section.Items) > 0 {
		c.declare(section.Name, list)
	}
}

func bound(key string, bounds []float64, item, items int, none float64) float64 {
	if len(bounds) == 0 {
		return none
	}
	if len(bounds) != 1 && len(bounds) != items {
		refuse("has %d values for %s: give one, or one for each of its %d items", len(bounds), key, items)
	}
	return bounds[item%len(bounds)]
}

func (c *compiler) declareOutcome(name string, columns []string) {
	if len(columns) == 0 {
		refuse("needs a column, or a list of columns")
	}
	var list value
	for _, column := range columns {
		if c.outcomeIndex(column) < 0 {
			c.program.Outcomes = append(c.program.Outcomes, column)
		}
		if len(c.program.Outcomes) > maxOutcomes {
			refuse("is past the limit of %d outcomes", maxOutcomes)
		}
		list.items = append(list.items, c.outcome(column))
	}
	c.declare(name, list)
}
