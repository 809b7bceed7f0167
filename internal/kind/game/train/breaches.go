package train

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/game"
)

// A breach is measured against the spread of the actions that its limit is on.
const (
	// roundingBreach is what the last digits of a file can cause, and is not reported.
	roundingBreach = 1e-5
	// A row within slightBreach is always trained on, and one past grossBreach never is.
	slightBreach, grossBreach = 0.02, 2
)

// breaches returns each row's worst breach of a limit, and the typical size of
// a breach among the rows that reach a limit, which is 0 for exact play.
func (o *observed) breaches() (worst []game.Breach, typical float64, err error) {
	region, err := o.rules.NewRegion(o.spreads())
	if err != nil {
		return nil, 0, err
	}
	var reaching []float64
	point := make([]float64, len(o.rules.Actions))
	for i, seen := range o.observations {
		err = region.Enter(seen.Situation)
		if err == nil {
			err = region.Explain(region.Project(point, point))
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w", o.table.Place(o.rows[i]), err)
		}
		worst = append(worst, region.Breach(seen.Actions))
		if len(region.Binding(nil, seen.Actions)) > 0 {
			reaching = append(reaching, worst[i].Scaled)
		}
	}
	// A few rows are too few to call their breaches noise.
	slices.Sort(reaching)
	if len(reaching) >= 3 {
		typical = reaching[(len(reaching)-1)/2]
	}
	return worst, typical, nil
}

// spreads returns a spread for each action that one absurd value does not move.
func (o *observed) spreads() []float64 {
	spreads := make([]float64, len(o.rules.Actions))
	column := make([]float64, len(o.observations))
	for a := range spreads {
		for i, seen := range o.observations {
			column[i] = seen.Actions[a]
		}
		slices.Sort(column)
		spreads[a] = (stat.Quantile(0.85, stat.Empirical, column, nil) - stat.Quantile(0.15, stat.Empirical, column, nil)) / 2
	}
	widest := slices.Max(spreads)
	for a := range spreads {
		if spreads[a] == 0 {
			spreads[a] = cmp.Or(widest, 1)
		}
	}
	return spreads
}

func (o *observed) describe(i int, breach game.Breach) string {
	return fmt.Sprintf("%s: the observed actions are outside the limit %s by %.4g", o.table.Place(o.rows[i]), breach.Limit, breach.Excess)
}

// reportBreaches names the rows whose actions are outside the limits, and returns their number.
func (o *observed) reportBreaches(warn func(string, ...any)) (int, error) {
	worst, _, err := o.breaches()
	var lines []string
	for i, breach := range worst {
		if breach.Scaled > roundingBreach {
			lines = append(lines, o.describe(i, breach))
		}
	}
	warnOfRows(warn, lines, "are outside the limits")
	return len(lines), err
}

// leaveOutBreaches names the rows whose actions are outside the limits. It keeps
// those that the noise of the other rows explains, since leaving them out would bias the fit.
func (o *observed) leaveOutBreaches(warn func(string, ...any)) error {
	const noiseReach = 6
	worst, typical, err := o.breaches()
	if err != nil {
		return err
	}
	allowed := min(grossBreach, max(slightBreach, noiseReach*typical))
	var left, noisy []string
	kept := 0
	for i, breach := range worst {
		if breach.Scaled > allowed {
			left = append(left, o.describe(i, breach)+", so the row is left out")
			continue
		}
		if breach.Scaled > roundingBreach {
			noisy = append(noisy, o.describe(i, breach)+", which is taken as noise")
		}
		o.rows[kept] = o.rows[i]
		o.observations[kept] = o.observations[i]
		kept++
	}
	o.rows = o.rows[:kept]
	o.observations = o.observations[:kept]
	warnOfRows(warn, left, "are outside the limits, and are left out")
	warnOfRows(warn, noisy, "are outside the limits, which is taken as noise")
	if 2*len(left) > kept {
		return fmt.Errorf("%d of %d rows are far outside the limits: check the limits in the spec", len(left), len(worst))
	}
	return nil
}
