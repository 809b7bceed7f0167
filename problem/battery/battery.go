// Package battery is the kind of problem that charges and discharges a battery on electricity prices.
package battery

import (
	"cmp"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/safetensors"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/problem"
)

// Problem is a spec of kind "battery".
type Problem struct {
	spec.Common
	Battery  storage.Battery  `toml:"battery"`
	Schedule storage.Schedule `toml:"schedule"`
}

// New returns a spec that holds the defaults.
func New() problem.Problem {
	return &Problem{Battery: storage.DefaultBattery(), Schedule: storage.DefaultSchedule()}
}

// Validate checks the spec.
func (p *Problem) Validate() error {
	if err := p.Common.Validate(); err != nil {
		return err
	}
	if _, ok := p.Series[storage.PriceSeries]; !ok {
		return spec.Invalid("series.price", "is missing: a battery needs a [series.price] section")
	}
	for _, reading := range []string{"soc", "battery_power", "grid_power"} {
		if _, ok := p.Series[reading]; ok {
			return spec.Invalid("series."+reading, "has the name of a controller's own input: choose another")
		}
	}
	_, err := storage.PriceUnitOf(&p.Common)
	return cmp.Or(err, p.Battery.Validate(), p.Schedule.Validate())
}

// Step returns the length of a slot.
func (p *Problem) Step() time.Duration { return p.Schedule.Step() }

// NewDecoder returns the planner "project", which takes a level of charge for each
// cell of the horizon, or "solve", which takes a price for each or, where prices are published, nothing.
func (p *Problem) NewDecoder(name string, predicted int, _ map[string]safetensors.Tensor) (problem.Decoder, error) {
	unit, err := storage.PriceUnitOf(&p.Common)
	if err != nil {
		return nil, err
	}
	base := &planner{battery: &p.Battery, schedule: &p.Schedule, unit: unit, horizon: storage.NewHorizon(&p.Battery)}
	if predicted > 0 {
		minutes := 60 * p.Schedule.GridHours()
		if base.cell = time.Duration(minutes/predicted) * time.Minute; minutes%predicted != 0 {
			return nil, fmt.Errorf("%d predicted values do not divide %d hours", predicted, p.Schedule.GridHours())
		}
		base.cellEdges = make([]int64, predicted+1)
	}
	switch {
	case name == storage.Project && predicted > 0:
		return &levelPlanner{planner: base}, nil
	case name == storage.Solve:
		return &pricePlanner{planner: base}, nil
	}
	return nil, fmt.Errorf("a battery has no decoder %.40q for %d predicted values", name, predicted)
}
