package train

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

// Decide implements train.Adviser. It runs the controller's driver through one day, and writes a row for each slot.
func (k Kind) Decide(w io.Writer, m *model.Model, job train.Job, question train.Question) error {
	if job.Files == nil {
		return cli.WrongCall("a battery decides from its series: give them with --data FILE")
	}
	cars, err := readSessions(job)
	if err != nil {
		return err
	}
	history, err := k.History(job)
	if err != nil {
		return err
	}
	market := marketOf(job.Problem)
	midnight := series.Midnight(question.For.In(market.Zone()), 0)
	if question.For.IsZero() {
		midnight = market.latestDay(history)
	}
	plant := backtest.Plant{Sessions: pluggedInFrom(cars, midnight)}
	start, err := market.readStart(question, midnight, &plant)
	if err != nil {
		return err
	}
	decided, err := plant.RunDay(m, history, market.Schedule.Edges(nil, midnight, series.Midnight(midnight, 1)), start)
	if err != nil {
		return err
	}
	if err := market.checkDay(decided, day(midnight), job.Warn); err != nil {
		return err
	}
	return market.writeDay(w, decided)
}

// pluggedInFrom has the sessions that are under way at midnight start then, with all of their need.
func pluggedInFrom(cars map[string][]sessions.Session, midnight time.Time) map[string][]sessions.Session {
	for _, list := range cars {
		for i, session := range list {
			if session.PlugIn.Before(midnight) && session.Leave.After(midnight) {
				list[i].PlugIn = midnight
			}
		}
	}
	return cars
}

// latestDay returns the last day that the history lets a rule decide.
func (m market) latestDay(history *series.History) time.Time {
	var latest time.Time
	for _, source := range m.Sources() {
		_, end := span(history.Series(source.Name), m.Zone())
		if source.Optional || source.Sparse || end.IsZero() || m.isReservePrice(source.Name) {
			continue
		}
		var last time.Time
		switch {
		case source.Known == series.DayAhead:
			last = series.Midnight(end.Add(-12*time.Hour), 0) // a file in another zone ends a few hours into a day
		case m.Schedule.PlanAt != "" && !end.Before(m.Schedule.Period(series.Midnight(end, 1)).AsOf):
			last = series.Midnight(end, 1)
		case source.Known == series.Live && m.Schedule.Rolling:
			last = series.Midnight(end.Add(-time.Second), 0)
		default:
			last = series.Midnight(end, 0)
		}
		if latest.IsZero() || last.Before(latest) {
			latest = last
		}
	}
	return cmp.Or(latest, series.Midnight(time.Now().In(m.Zone()), 0))
}

func (m market) isReservePrice(name string) bool {
	return slices.ContainsFunc(m.Reserve.Names(), func(product string) bool { return m.Reserve[product].Price == name })
}

// checkDay refuses a day for which nothing could be decided, and warns of what else was missing.
func (m market) checkDay(decided backtest.Day, date string, warn warner) error {
	first := decided.Slots[0].Command
	planned := slices.ContainsFunc(decided.Slots, func(slot backtest.DaySlot) bool { return slot.Command != nil && slot.Command.Planned })
	offered := slices.ContainsFunc(decided.Slots, func(slot backtest.DaySlot) bool { return slot.AwardsW != nil })
	if !planned && !offered {
		return train.TooLittleData("there is no plan for %s (%s). Give the data that it needs, or another day with --for", date, first.Reason)
	}
	if decided.OfferFault != "" {
		warn("the offers for %s are incomplete: %s", date, decided.OfferFault)
	}
	if !planned {
		warn("there is no schedule for %s yet, only the reserve (%s)", date, first.Reason)
		return nil
	}
	var lacks []string
	for _, slot := range decided.Slots {
		if slot.Command != nil {
			lacks = append(lacks, slot.Command.Lacks...)
		}
	}
	if len(lacks) > 0 {
		slices.Sort(lacks)
		warn("the schedule for %s had to do without some of %s", date, strings.Join(slices.Compact(lacks), ", "))
	}
	return nil
}
