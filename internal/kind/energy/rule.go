package energy

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// Planner is a battery's decoder.
type Planner interface {
	problem.Decoder
	// Periods appends to dst what is planned at the view's moment: the period that
	// holds it, and the next one if that one's planning time has come.
	Periods(dst []battery.Period, view series.View) []battery.Period
	// Extend appends a period's slots to plan, from the plan's end or else from
	// the view's moment. State is as measured at that moment.
	Extend(plan *battery.Plan, period battery.Period, prediction []float64, view series.View, state battery.State) error
	// Follow overwrites plan with the feasible plan that is nearest to the powers
	// of wanted, from the view's moment, which wanted must hold.
	Follow(plan *battery.Plan, wanted []battery.Slot, view series.View, state battery.State) error
	// Clip returns the power nearest to powerW that keeps every limit for duration.
	Clip(powerW float64, duration time.Duration, state battery.State) float64
	// SocAfter returns the state of charge that powerW leads to after duration.
	SocAfter(socPercent, powerW float64, duration time.Duration) float64
}

// Rule makes a battery's plans. It reuses its memory, so it serves one goroutine at a time.
type Rule struct {
	Planner
	predictor problem.Rule
	periods   []battery.Period
}

// NewRule returns a rule with memory of its own.
func NewRule(m *model.Model) (*Rule, error) {
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	if rule.OnRequest() {
		return nil, errors.New("this model decides on request, not on a schedule")
	}
	return ruleOf(rule), nil
}

func ruleOf(rule problem.Rule) *Rule {
	return &Rule{Planner: rule.Decoder().(Planner), predictor: rule}
}

// Plan overwrites plan with the slots from the view's moment on, feasible for
// state. A period's prediction uses only what was known at its planning time, so a
// later plan in that period differs only by the measured charge and by data that came late.
func (r *Rule) Plan(plan *battery.Plan, view series.View, state battery.State) error {
	plan.Reset()
	r.periods = r.Periods(r.periods[:0], view)
	for i, period := range r.periods {
		prediction, lacks, err := r.predictor.Predict(recipe.Input{History: view.Earlier(period.AsOf), Start: period.Start})
		if err == nil {
			err = r.Extend(plan, period, prediction, view, state)
		}
		if i > 0 {
			break // tomorrow's gaps do not spoil today's plan
		}
		if err != nil {
			return err
		}
		for _, name := range lacks {
			if !slices.Contains(plan.Lacks, name) {
				plan.Lacks = append(plan.Lacks, name)
			}
		}
	}
	return nil
}

// NewTrial implements problem.Scheduled.
func (p *Problem) NewTrial(rule problem.Rule) func(series.View, int) ([]string, error) {
	planner := ruleOf(rule)
	var plan battery.Plan
	var sitePlan SitePlan
	site := SiteState{SolarW: math.NaN()}
	return func(view series.View, number int) ([]string, error) {
		state := battery.State{SocPercent: float64(30 + number%41), Limits: battery.NoLimits()}
		if p.site != nil && p.site.IsWhole() {
			site.Battery = state
			site.Assets = p.appendTrialStates(site.Assets[:0], view)
			if err := planner.PlanSite(&sitePlan, view, site); err != nil {
				return nil, err
			}
			state.Beside = &sitePlan.Beside
		}
		err := planner.Plan(&plan, view, state)
		return plan.Lacks, err
	}
}

// Typical implements problem.Scheduled.
func (p *Problem) Typical(name string) float64 {
	const spotPerMWh, importPerMWh = 60, 180
	if p.site != nil && p.site.Watts[name] > 0 {
		return p.site.RatingW() / 5 / p.site.Watts[name]
	}
	unit, err := battery.ParsePriceUnit(name, p.Series[name].Unit)
	switch {
	case err != nil:
		return 1
	case name == home.ImportSeries:
		return importPerMWh / unit.PerMWh
	}
	return spotPerMWh / unit.PerMWh
}
