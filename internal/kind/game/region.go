package game

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/projector"
)

// Region is the actions that the limits allow in one context, each divided by its scale.
type Region struct {
	*projector.Polyhedron
	rules        *Rules
	scale        []float64
	lower, upper []float64
	// fixedBy names the what-if that holds each row, if one does.
	fixedBy []string
}

// NewRegion returns a region for actions in units of scale, or in their own if it is nil.
func (r *Rules) NewRegion(scale []float64) (*Region, error) {
	if scale == nil {
		scale = slices.Repeat([]float64{1}, len(r.Actions))
	}
	matrix := projector.NewRows(len(r.Actions))
	for _, row := range r.rows {
		weights := slices.Clone(row.weights)
		for k, action := range row.actions {
			weights[k] *= scale[action]
		}
		matrix.Add(row.actions, weights)
	}
	region := &Region{rules: r, scale: scale, lower: make([]float64, len(r.rows)), upper: make([]float64, len(r.rows))}
	region.fixedBy = make([]string, len(r.rows))
	var err error
	region.Polyhedron, err = projector.NewPolyhedron(matrix, region.lower, region.upper)
	return region, err
}

func (s side) at(inputs []float64) float64 {
	if s.input < 0 {
		return s.value
	}
	return inputs[s.input]
}

// Enter moves the limits to a situation.
func (g *Region) Enter(situation Situation) error {
	changes := situation.Changes
	clear(g.fixedBy)
	for i := range g.rules.rows {
		row := &g.rules.rows[i]
		shift := 0.0
		for k, input := range row.inputs {
			shift += row.inputWeights[k] * situation.Inputs[input]
		}
		lower := row.lower.at(situation.Inputs)
		upper := row.upper.at(situation.Inputs)
		for ; len(changes) > 0 && changes[0].row == i; changes = changes[1:] {
			change := changes[0]
			switch {
			case change.edge == lowerEdge:
				lower = change.Value
			case change.edge == upperEdge:
				upper = change.Value
			case change.Value < lower || change.Value > upper:
				return fmt.Errorf("%s is %g, outside its limits of %g to %g", change.Name, change.Value, lower, upper)
			default:
				lower = change.Value
				upper = change.Value
				g.fixedBy[i] = change.Name
			}
		}
		if lower > upper {
			return fmt.Errorf("%s is %g, above %s of %g", row.lower.name, lower, row.upper.name, upper)
		}
		g.lower[i] = lower - shift
		g.upper[i] = upper - shift
	}
	return g.SetBounds(g.lower, g.upper)
}

// bounds returns the least and the most that an action may be, in its own unit.
func (g *Region) bounds(action int) (least, most float64) { return g.lower[action], g.upper[action] }

// HoldRivals pins the actions of all but one player, in their own units, whatever their limits.
func (g *Region) HoldRivals(player int, actions []float64) error {
	for i, row := range g.rules.rows {
		switch {
		case row.player == player:
		case i < len(actions):
			g.lower[i] = actions[i]
			g.upper[i] = actions[i]
		default:
			g.lower[i] = math.Inf(-1)
			g.upper[i] = math.Inf(1)
		}
	}
	return g.SetBounds(g.lower, g.upper)
}

// Explain puts the limits' names into an error that says that they conflict.
func (g *Region) Explain(err error) error {
	if err == nil {
		return nil
	}
	var conflict *projector.ConflictError
	if !errors.As(err, &conflict) {
		return err
	}
	var limits []string
	for _, i := range conflict.Rows {
		limits = append(limits, cmp.Or(g.fixedBy[i], g.rules.rows[i].name))
	}
	return fmt.Errorf("no action meets all of the limits on %s", strings.Join(limits, ", "))
}

// sum returns what row i limits, and the size against which a slack in it is small.
func (g *Region) sum(i int, actions []float64) (sum, size float64) {
	row := &g.rules.rows[i]
	for k, action := range row.actions {
		sum += row.weights[k] * actions[action]
		size += math.Abs(row.weights[k]) * g.scale[action]
	}
	return sum, size
}

// Binding appends the names of the limits that actions, in their own units, touch.
func (g *Region) Binding(dst []string, actions []float64) []string {
	const touching = 1e-8
	for i := range g.rules.rows {
		sum, size := g.sum(i, actions)
		switch {
		case g.fixedBy[i] != "":
			dst = append(dst, g.fixedBy[i])
		case g.upper[i]-sum <= touching*size:
			dst = append(dst, g.rules.rows[i].upper.name)
		case sum-g.lower[i] <= touching*size:
			dst = append(dst, g.rules.rows[i].lower.name)
		}
	}
	return dst
}

// Breach is the limit that some actions are furthest past.
type Breach struct {
	Limit string
	// Excess is in the limit's units, and Scaled in those of the actions' scale.
	Excess, Scaled float64
}

// Breach returns the zero Breach for actions, in their own units, that keep every limit.
func (g *Region) Breach(actions []float64) (worst Breach) {
	for i := range g.rules.rows {
		sum, size := g.sum(i, actions)
		name := g.rules.rows[i].upper.name
		excess := sum - g.upper[i]
		if sum < g.lower[i] {
			name = g.rules.rows[i].lower.name
			excess = g.lower[i] - sum
		}
		if excess/size > worst.Scaled {
			worst = Breach{name, excess, excess / size}
		}
	}
	return worst
}
