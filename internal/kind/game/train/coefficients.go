package train

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const utilitiesHeading = "What one more unit of each action adds to its player's utility, up to a factor for each player:"

// MarginalUtility is the derivative of a player's quadratic utility in one of
// their actions: Constant plus each coefficient times its column, in the data's units.
type MarginalUtility struct {
	Player       string             `json:"player"`
	Action       string             `json:"action"`
	Constant     float64            `json:"constant"`
	Coefficients map[string]float64 `json:"coefficients"`
	// The intervals are absent for a model that was trained without them.
	ConstantInterval *game.Interval           `json:"constant_interval,omitempty"`
	Intervals        map[string]game.Interval `json:"intervals,omitempty"`

	// shown lists the columns whose term is large enough to print, and omitted the rest.
	shown, omitted []string
	// unit is the action whose coefficient is −1 by definition, or empty.
	unit string
}

// coefficientReader turns rows of a scaled quadratic into coefficients in the data's
// units: one for each action, one for each feature, and the constant.
type coefficientReader struct {
	learnt           game.Learnt
	spreads, centers []float64
}

func newCoefficientReader(learnt game.Learnt) coefficientReader {
	costs := learnt.Costs
	scaling := learnt.Scaling
	centers := floats.MulTo(make([]float64, costs.Actions()), costs.Center, scaling.Action)
	return coefficientReader{
		learnt:  learnt,
		spreads: slices.Concat(scaling.Action, scaling.Spread[:costs.Features]),
		centers: slices.Concat(centers, scaling.Mean[:costs.Features]),
	}
}

func (r coefficientReader) firstAction(action int) int {
	return r.learnt.Costs.Starts[r.learnt.Costs.Owner(action)]
}

// read scales each player's utility so that their first action has the coefficient −1 on itself.
func (r coefficientReader) read(quadratic []float64, action int) []float64 {
	terms := len(r.spreads) + 1
	first := r.firstAction(action)
	coefficients := slices.Clone(quadratic[action*terms:][:terms])
	floats.Scale(-r.spreads[first]*r.spreads[first]/r.spreads[action]/quadratic[first*terms+first], coefficients)
	slopes := coefficients[:terms-1]
	floats.Div(slopes, r.spreads)
	if action == first {
		slopes[first] = -1 // without the rounding
	}
	floats.AddConst(0, slopes) // turns −0 into 0
	coefficients[terms-1] -= floats.Dot(slopes, r.centers)
	return coefficients
}

// intervals returns the range of each of an action's coefficients, which holds both the model's and the reference game's.
func (r coefficientReader) intervals(action int) []game.Interval {
	u := r.learnt.Uncertainty
	first := r.firstAction(action)
	own := r.read(r.learnt.Costs.Quadratic, action)
	reference := r.read(u.Reference, action)
	fromNoise := r.variances(u.FromNoise, action)
	leftOpen := r.variances(u.LeftOpen, action)
	intervals := make([]game.Interval, len(own))
	for i := range intervals {
		// usual is the size that a scaled coefficient of 1 has.
		usual := r.spreads[first] * r.spreads[first] / r.spreads[action]
		if i < len(r.spreads) {
			usual /= r.spreads[i]
		}
		spread := game.Spread{FromNoise: fromNoise[i], LeftOpen: leftOpen[i]}
		intervals[i] = game.Interval{
			Low:        min(own[i], reference[i]) - u.Reach(spread),
			High:       max(own[i], reference[i]) + u.Reach(spread),
			Identified: spread.Identified(usual),
		}
	}
	return intervals
}

// variances returns the mean squared first-order change of an action's coefficients under the deviations.
func (r coefficientReader) variances(deviations [][]float64, action int) []float64 {
	const step = 1e-4
	reference := r.learnt.Uncertainty.Reference
	before := r.read(reference, action)
	moved := make([]float64, len(reference))
	variances := make([]float64, len(before))
	for _, deviation := range deviations {
		for i, after := range r.read(floats.AddScaledTo(moved, reference, step, deviation), action) {
			change := (after - before[i]) / step
			variances[i] += change * change / float64(len(deviations))
		}
	}
	return variances
}

func marginalUtilities(rules *game.Rules, learnt game.Learnt) []MarginalUtility {
	const negligible = 5e-4
	reader := newCoefficientReader(learnt)
	n := len(rules.Actions)
	columns := slices.Concat(rules.Actions, rules.Features)
	var utilities []MarginalUtility
	for a, action := range rules.Actions {
		coefficients := reader.read(learnt.Costs.Quadratic, a)
		row := learnt.Costs.Row(a)
		u := MarginalUtility{Player: rules.Players[learnt.Costs.Owner(a)], Action: action, Constant: coefficients[len(columns)], Coefficients: map[string]float64{}}
		if reader.firstAction(a) == a {
			u.unit = action
		}
		for step := range columns {
			i := (step + n) % len(columns) // the context reads better first
			u.Coefficients[columns[i]] = coefficients[i]
			if math.Abs(row[i]) > negligible*row[a] {
				u.shown = append(u.shown, columns[i])
			} else {
				u.omitted = append(u.omitted, columns[i])
			}
		}
		if learnt.Uncertainty != nil {
			intervals := reader.intervals(a)
			u.ConstantInterval = &intervals[len(columns)]
			u.Intervals = map[string]game.Interval{}
			for i, column := range columns {
				u.Intervals[column] = intervals[i]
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

// intervalRows returns a term and its interval for each term of the formula, and one
// row for the terms that the formula leaves out although they may not be 0.
func (u MarginalUtility) intervalRows() [][]string {
	if u.ConstantInterval == nil {
		return nil
	}
	rows := [][]string{{"constant", describeInterval(*u.ConstantInterval)}}
	for _, column := range u.shown {
		if column != u.unit {
			rows = append(rows, []string{column, describeInterval(u.Intervals[column])})
		}
	}
	open := slices.DeleteFunc(slices.Clone(u.omitted), func(column string) bool { return u.Intervals[column].Identified })
	if len(open) > 0 {
		rows = append(rows, []string{phrase.FirstFew(open), "taken as 0, but " + game.NotIdentified})
	}
	return rows
}

func describeInterval(interval game.Interval) string {
	if !interval.Identified {
		return game.NotIdentified
	}
	// The ends are rounded outwards, to two digits of the width or four of the value.
	size := max(interval.High-interval.Low, 0.01*math.Abs(interval.High), math.SmallestNonzeroFloat32)
	last := math.Pow(10, math.Floor(math.Log10(size))-1)
	return fmt.Sprintf("%.6g to %.6g", math.Floor(interval.Low/last)*last, math.Ceil(interval.High/last)*last)
}
