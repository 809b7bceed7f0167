package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/runtime/message"
)

// PlanRequest asks for a battery's plan.
type PlanRequest struct {
	// Time is the moment of the decision. A value that the spec says is not known by then is not read.
	Time       time.Time
	SocPercent float64
	// Series holds the values of the model's series by name, as a controller takes them on its input topics.
	Series map[string][]message.Value
	Limits message.SiteLimits
}

// Plan returns the plan that a newly started controller would publish for request.
// It fails if a value would be refused, or if too much is missing for a plan.
func (r *Rule) Plan(request PlanRequest) (message.PlanPayload, error) {
	var none message.PlanPayload
	kind, scheduled := host.KindOf(r.model)
	if !scheduled {
		return none, errors.New("this model decides on request, not on a schedule")
	}
	options := host.Options{Site: request.Limits}
	if err := options.Validate(); err != nil {
		return none, err
	}
	offline := host.NewOffline()
	offline.Now = input.Moment{Time: request.Time}
	driver := kind.NewDriver(offline, options)
	history := input.NewHistory(r.model.Parts().Problem, r.rule.Lookback(), nil)
	if err := driver.SetModel(r.model, history); err != nil {
		return none, err
	}
	for _, name := range slices.Sorted(maps.Keys(request.Series)) {
		if err := giveSeries(driver, history, name, request.Series[name]); err != nil {
			return none, fmt.Errorf("series %s: %w", name, err)
		}
	}
	err := offline.Handlers[message.Soc](message.Message{Payload: fmt.Append(nil, request.SocPercent)})
	if err != nil {
		return none, fmt.Errorf("the state of charge: %w", err)
	}
	driver.Tick()
	plan := offline.Published[message.Plan].(message.PlanPayload)
	if !plan.Active {
		return none, errors.New(plan.Reason)
	}
	return plan, nil
}

func giveSeries(driver host.Driver, history *input.History, name string, values []message.Value) error {
	if history.Series(name) == nil {
		return errors.New("the model does not read it")
	}
	if len(values) == 0 {
		return nil
	}
	list, err := json.Marshal(values)
	if err != nil {
		return err
	}
	return driver.ReceiveSeries(name, message.Message{Payload: list})
}
