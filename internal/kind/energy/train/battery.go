// Package train learns a battery's rule, on a market or behind a meter. It also
// compares the rule with baselines.
package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sample"
	"github.com/edgerule/edgerule/internal/kind/energy/train/starter"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
)

// Kind is the battery's entry in the list of kinds.
type Kind struct{}

func init() { train.RegisterKind("battery", Kind{}) }

// Start writes a first spec.
func (Kind) Start(draft *spec.Draft, options *train.InitOptions) error {
	return starter.Write(draft, options)
}

// Samples returns the generators of made-up data.
func (Kind) Samples() []train.Generator {
	return sample.Generators()
}

// market is a valid battery spec with the unit of its price.
type market struct {
	*energy.Problem
	unit battery.PriceUnit
}

func marketOf(p problem.Problem) market {
	unit, _ := battery.PriceUnitOf(p.Shared()) // the spec is valid
	site := home.Of(p)
	if site != nil {
		unit = site.PriceUnit()
	}
	return market{p.(*energy.Problem), unit}
}

func (m market) costUnit() string { return m.unit.Currency + "/day" }

func (m market) startState() battery.State {
	return battery.State{SocPercent: m.Battery.SocStartPercent, Limits: battery.NoLimits()}
}

// pricesArePublished reports whether a plan is made with its own day's prices in hand.
func (m market) pricesArePublished() bool {
	noon := time.Date(2001, 1, 1, 12, 0, 0, 0, time.UTC)
	view := series.NewHistory(time.UTC, m.Sources()).AsOf(m.Schedule.Period(noon).AsOf)
	return view.PublishedUntil(battery.PriceSeries).After(noon)
}

// span returns the first and the last moment that a series covers.
func span(s *series.Series, zone *time.Location) (from, to time.Time) {
	points := s.Points()
	if len(points) == 0 {
		return from, to
	}
	return time.Unix(points[0].Start, 0).In(zone), time.Unix(points[len(points)-1].End, 0).In(zone)
}

// nextMidnight returns t if a day starts there, or else the start of the next.
func nextMidnight(t time.Time) time.Time { return series.Midnight(t.Add(-time.Second), 1) }
