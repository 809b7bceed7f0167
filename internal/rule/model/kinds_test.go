package model_test

import (
	"github.com/edgerule/edgerule/internal/data/series"
	_ "github.com/edgerule/edgerule/internal/kind" // registers the kinds
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/model"
)

func init() {
	model.PlanValues = func(m *model.Model, view series.View) (values []float64, err error) {
		rule, err := energy.NewRule(m)
		if err != nil {
			return nil, err
		}
		var plan battery.Plan
		err = rule.Plan(&plan, view, battery.State{SocPercent: 40, Limits: battery.NoLimits()})
		for _, slot := range plan.Slots {
			values = append(values, slot.PowerW, slot.SocPercent)
		}
		return values, err
	}
}
