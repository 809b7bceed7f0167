package sample

import (
	"slices"

	"github.com/pelletier/go-toml/v2"

	"gonum.org/v1/gonum/floats"
)

// Spec returns the text of a spec that describes the market's players and limits.
func (m Market) Spec() ([]byte, error) {
	return toml.Marshal(map[string]any{"kind": "game", "game": map[string]any{"context": m.Context}, "player": m.Players})
}

// Shared returns the same market, described without saying which player a column belongs to.
func (m Market) Shared() Market {
	m.Context = slices.Clone(m.Context)
	m.Players = slices.Clone(m.Players)
	for i, player := range m.Players {
		m.Context = append(m.Context, player.Context...)
		m.Players[i].Context = nil
	}
	return m
}

// Constant is the key of the constant among Coefficients.
const Constant = ""

// Coefficients returns the true marginal utilities of a quadratic market, by action and
// column. As in an evaluation, each player's first action has the coefficient −1 on itself.
func (m Market) Coefficients() (map[string]map[string]float64, error) {
	rules, err := m.rules()
	if err != nil {
		return nil, err
	}
	n := len(rules.Actions)
	columns := slices.Concat(rules.Actions, rules.Inputs)
	atZero := make([]float64, n)
	m.Field(atZero, make([]float64, n), make([]float64, len(rules.Inputs)))
	slopes := map[string][]float64{Constant: atZero}
	for i, column := range columns {
		point := make([]float64, len(columns))
		slope := make([]float64, n)
		point[i] = 1
		m.Field(slope, point[:n], point[n:])
		floats.Sub(slope, atZero)
		slopes[column] = slope
	}
	coefficients := map[string]map[string]float64{}
	for player, first := range rules.Starts[:len(rules.Players)] {
		for a := first; a < rules.Starts[player+1]; a++ {
			row := map[string]float64{}
			for column, slope := range slopes {
				row[column] = -slope[a] / slopes[rules.Actions[first]][first]
			}
			coefficients[rules.Actions[a]] = row
		}
	}
	return coefficients, nil
}
