// Package sample holds made-up games whose true utilities are known. They give
// the samples, and the truth that learnt games and their what-ifs are measured against.
package sample

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/kind/game/equilibrium"
	"github.com/edgerule/edgerule/internal/train"
)

// Market is a game with its true utilities.
type Market struct {
	Context []string
	Players []game.Player
	// Draw returns the context and the limits' columns for one row.
	Draw func(*rand.Rand) map[string]any
	// Field writes the gradient of each player's cost in their own actions, with
	// slopes of order one. Inputs starts with the Context, and then the players' own columns.
	Field func(dst, actions, inputs []float64)
}

// Options change what a market writes.
type Options struct {
	// Noise is the standard deviation of the error with which actions are observed.
	Noise float64
	// Shock is the standard deviation of a shift in each action's marginal cost,
	// which the players see and the file does not hold.
	Shock float64
	// WhatIfs apply to every row, and get columns of their own.
	WhatIfs map[string]string
}

func (m Market) rules() (*game.Rules, error) {
	return game.NewRules(game.Settings{Context: m.Context}, m.Players)
}

// Write writes rows of CSV: the context, the what-ifs, and the equilibrium. The
// contexts depend on the seed alone, and not on the options.
func (m Market) Write(w io.Writer, rows int, seed uint64, options Options) error {
	const decimals = 1e7
	rules, err := m.rules()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(options.WhatIfs)) {
		if !slices.Contains(rules.WhatIfs(), name) {
			return fmt.Errorf("%.140q is no what-if of this game; the nearest is %s", name, spec.Nearest(name, rules.WhatIfs()))
		}
	}
	region, err := rules.NewRegion(nil)
	if err != nil {
		return err
	}
	n := len(rules.Actions)
	truth := &field{market: m, at: make([]float64, n), above: make([]float64, n), below: make([]float64, n), shock: make([]float64, n)}
	solver := equilibrium.NewSolver(truth, region, n)
	actions := make([]float64, n)
	random := rand.New(rand.NewPCG(seed, 1))
	noise := rand.New(rand.NewPCG(seed, 2))
	shocks := rand.New(rand.NewPCG(seed, 4))
	out := csv.NewWriter(w)
	for row := range rows {
		context := m.Draw(random)
		for name, value := range options.WhatIfs {
			context[name] = value
		}
		for a := range truth.shock {
			truth.shock[a] = options.Shock * shocks.NormFloat64()
		}
		if err := truth.solve(actions, context, rules, region, solver); err != nil {
			return err
		}
		values := slices.Clone(truth.situation.Inputs)
		var whatIfs []string
		for _, change := range truth.situation.Changes {
			whatIfs = append(whatIfs, change.Name)
			values = append(values, change.Value)
		}
		for _, action := range actions {
			values = append(values, math.Round((action+options.Noise*noise.NormFloat64())*decimals)/decimals)
		}
		if row == 0 {
			err = out.Write(slices.Concat(rules.Inputs, whatIfs, rules.Actions))
		}
		err = cmp.Or(err, out.Write(train.NumberCells(values...)))
		if err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// field is a market's true field in one situation.
type field struct {
	market           Market
	situation        game.Situation
	at, above, below []float64
	shock            []float64
}

func (f *field) solve(actions []float64, context map[string]any, rules *game.Rules, region *game.Region, solver *equilibrium.Solver) error {
	if err := rules.Read(&f.situation, context); err != nil {
		return err
	}
	if err := region.Enter(f.situation); err != nil {
		return err
	}
	clear(actions)
	return region.Explain(solver.Solve(actions))
}

func (f *field) Evaluate(dst, y []float64) {
	copy(f.at, y)
	f.market.Field(dst, y, f.situation.Inputs)
	floats.Add(dst, f.shock)
}

// Jacobian takes central differences, which only set the speed of a solve.
func (f *field) Jacobian(dst []float64) {
	const step = 1e-5
	for j, value := range f.at {
		f.at[j] = value + step
		f.market.Field(f.above, f.at, f.situation.Inputs)
		f.at[j] = value - step
		f.market.Field(f.below, f.at, f.situation.Inputs)
		f.at[j] = value
		for i, difference := range floats.SubTo(f.above, f.above, f.below) {
			dst[i*len(f.at)+j] = difference / (2 * step)
		}
	}
}

// between returns a uniform number with three decimals.
func between(random *rand.Rand, low, high float64) float64 {
	return math.Round((low+(high-low)*random.Float64())*1000) / 1000
}
