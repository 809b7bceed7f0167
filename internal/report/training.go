package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
)

// Training returns the section that tells how a model was trained, with dates in zone (nil for UTC).
func Training(p model.Provenance, zone *time.Location) Section {
	section := Section{Title: "Training"}
	if p.Examples == 0 && len(p.Trials) == 0 && len(p.Curve) == 0 {
		section.Add(Text("This rule needed no training."))
		return section
	}
	section.Add(Text(describeTraining(p, zone)))
	if p.Interrupted {
		section.Add(Warning("Training was stopped early. This is the best rule that had been found by then."))
	}
	if len(p.Trials) > 1 {
		section.Add(trialTable(p))
	}
	if p.CompactionCost != 0 {
		section.Add(Note(fmt.Sprintf("Fitting the file to its size budget changed the validation cost by %s %s.", Brief(p.CompactionCost), p.CostUnit)))
	}
	if len(p.Curve) > 1 {
		section.Add(curves(p), Note("The curves follow one run of the chosen candidate. Its held-out rows may be only some of those on which it was chosen."))
	}
	return section
}

func trialName(method, candidate string) string {
	if candidate == "" {
		return method
	}
	return method + ": " + candidate
}

func describeTraining(p model.Provenance, zone *time.Location) string {
	text := fmt.Sprintf("The rule (%s) learnt from %s examples", trialName(p.Method, p.Candidate), Fixed(float64(p.Examples), 0))
	if !p.To.IsZero() {
		if zone == nil {
			zone = time.UTC
		}
		text += ", " + DateRange(p.From.In(zone), p.To.In(zone))
	}
	text += fmt.Sprintf(", with seed %d. ", p.Seed)
	switch {
	case p.ValidationCost == nil:
		return text + "No rows were held out to check it."
	case len(p.Trials) > 1:
		return text + fmt.Sprintf("It was chosen from %d candidates by their cost on held-out training rows, where lower is better.", len(p.Trials))
	}
	return text + fmt.Sprintf("On held-out training rows it cost %s %s.", Number(*p.ValidationCost), p.CostUnit)
}

// DateRange names the days from one time up to another, which is left out.
func DateRange(from, to time.Time) string {
	const layout = "2 Jan 2006"
	first := from.Format(layout)
	last := to.Add(-time.Nanosecond).Format(layout)
	if first == last {
		return first
	}
	return first + " to " + last
}

func trialTable(p model.Provenance) Table {
	table := Table{
		Header:    []string{"Candidate", "Validation cost, " + p.CostUnit, "Above the best"},
		Highlight: trialName(p.Method, p.Candidate),
	}
	costs := make([]float64, len(p.Trials))
	for i, trial := range p.Trials {
		costs[i] = trial.ValidationCost
	}
	best := slices.Min(costs)
	format := func(v float64) string { return Fixed(v, Decimals(best)+1) }
	if math.Abs(best) < 0.01 {
		format = Number
	}
	for _, trial := range p.Trials {
		table.Add(trialName(trial.Method, trial.Candidate), format(trial.ValidationCost), format(trial.ValidationCost-best))
	}
	return table
}

// curves draws those of the curves that the method recorded.
func curves(p model.Provenance) Row {
	var row Row
	add := func(title, unit string, value func(model.CurvePoint) float32) {
		var curve Series
		for _, point := range p.Curve {
			curve.X = append(curve.X, float64(point.Epoch))
			curve.Y = append(curve.Y, float64(value(point)))
		}
		low := slices.Min(curve.Y)
		high := slices.Max(curve.Y)
		if low != 0 || high != 0 {
			row = append(row, Chart{
				Title: title, XLabel: "epoch", YLabel: unit, Series: []Series{curve},
				LogY: low > 0 && math.Log10(high/low) > 2, Short: true,
			})
		}
	}
	add("Training loss", "the method's own scale", func(c model.CurvePoint) float32 { return c.Loss })
	add("Validation cost", p.CostUnit, func(c model.CurvePoint) float32 { return c.ValidationCost })
	add("Limits broken", "scaled, unprojected", func(c model.CurvePoint) float32 { return c.Violation })
	return row
}
