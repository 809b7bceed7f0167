package game

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/play"
)

const utilitiesHeading = "What one more unit of each action adds to its player's utility, up to a factor for each player:"

// MarginalUtility is the derivative of a player's quadratic utility in one of
// their actions: Constant plus each coefficient times its column, in the data's units.
type MarginalUtility struct {
	Player       string             `json:"player"`
	Action       string             `json:"action"`
	Constant     float64            `json:"constant"`
	Coefficients map[string]float64 `json:"coefficients"`

	// shown lists the columns whose term is not lost beside the others.
	shown []string
}

// marginalUtilities scales each player's utility so that their first action has the coefficient −1 on itself.
func marginalUtilities(rules *play.Rules, learnt play.Learnt) []MarginalUtility {
	const negligible = 5e-4
	costs, scaling, n := learnt.Costs, learnt.Scaling, len(rules.Actions)
	columns := slices.Concat(rules.Actions, rules.Features)
	spreads, centers := slices.Concat(scaling.Action, scaling.Spread), slices.Concat(costs.Center, scaling.Mean)
	for a, scale := range scaling.Action {
		centers[a] *= scale
	}
	var utilities []MarginalUtility
	for a, action := range rules.Actions {
		first, row := rules.Starts[costs.Owner(a)], costs.Row(a)
		factor := -spreads[first] * spreads[first] / costs.Row(first)[first] / spreads[a]
		u := MarginalUtility{Player: rules.Players[costs.Owner(a)], Action: action, Constant: factor * row[len(columns)], Coefficients: map[string]float64{}}
		for step := range columns {
			i := (step + n) % len(columns) // the context reads better first
			u.Coefficients[columns[i]] = factor * row[i] / spreads[i]
			u.Constant -= u.Coefficients[columns[i]] * centers[i]
			if math.Abs(row[i]) > negligible*row[a] {
				u.shown = append(u.shown, columns[i])
			}
		}
		utilities = append(utilities, u)
	}
	return utilities
}

func (u MarginalUtility) formula() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%.4g", u.Constant)
	for _, column := range u.shown {
		sign := "+"
		if u.Coefficients[column] < 0 {
			sign = "-"
		}
		fmt.Fprintf(&text, " %s %.4g %s", sign, math.Abs(u.Coefficients[column]), column)
	}
	return text.String()
}
