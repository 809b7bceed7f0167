package model_test

import (
	_ "github.com/edgerule/edgerule/internal/kind" // the tests parse models of every kind
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/problem/battery"
	"github.com/edgerule/edgerule/internal/series"
)

func init() {
	model.PlanValues = func(m *model.Model, view series.View) (values []float64, err error) {
		rule, err := battery.NewRule(m)
		if err != nil {
			return nil, err
		}
		var plan problem.Plan
		err = rule.Plan(&plan, view, problem.State{SocPercent: 40, Limits: problem.NoLimits()})
		for _, slot := range plan.Slots {
			values = append(values, slot.PowerW, slot.SocPercent)
		}
		return values, err
	}
}
