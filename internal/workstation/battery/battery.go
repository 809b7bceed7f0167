// Package battery is the workstation half of the battery kind: how a rule is
// learnt on a market and behind a meter, the baselines that it is held against, and sample data.
package battery

import (
	"time"

	"github.com/edgerule/edgerule/internal/home"
	"github.com/edgerule/edgerule/internal/problem"
	batteryspec "github.com/edgerule/edgerule/internal/problem/battery"
	"github.com/edgerule/edgerule/internal/sample"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/internal/workstation"
)

// Kind is the battery's entry in the list of kinds.
type Kind struct{}

func init() { workstation.RegisterKind("battery", Kind{}) }

// History returns the series for a controller.
func (Kind) History(job workstation.Job) (*series.History, error) { return readSeries(job, true) }

// Samples returns the generators of made-up data.
func (Kind) Samples() []sample.Generator { return []sample.Generator{marketSample, homeSample} }

// market is a valid battery spec with the unit of its price.
type market struct {
	*batteryspec.Problem
	unit storage.PriceUnit
}

func marketOf(p problem.Problem) market {
	unit, _ := storage.PriceUnitOf(p.Shared()) // the spec is valid
	if site := home.Of(p); site != nil {
		unit = site.PriceUnit()
	}
	return market{p.(*batteryspec.Problem), unit}
}

func (m market) costUnit() string { return m.unit.Currency + "/day" }

func (m market) startState() problem.State {
	return problem.State{SocPercent: m.Battery.SocStartPercent, Limits: problem.NoLimits()}
}

// pricesArePublished reports whether a plan is made with its own day's prices in hand.
func (m market) pricesArePublished() bool {
	noon := time.Date(2001, 1, 1, 12, 0, 0, 0, time.UTC)
	view := series.NewHistory(time.UTC, m.Sources()).AsOf(m.Schedule.Period(noon).AsOf)
	return view.PublishedUntil(storage.PriceSeries).After(noon)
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
