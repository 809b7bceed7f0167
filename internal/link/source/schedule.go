package source

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// schedule says when a feed has new values.
type schedule struct {
	// A daily feed publishes the next day of zone at publishedAt. That day ends endsEarly before midnight.
	zone                   *time.Location
	publishedAt, endsEarly time.Duration
	// every is how often any other feed revises its values.
	every time.Duration
	// patience is how late a publication or a revision may be before that is an alarm.
	patience time.Duration
}

// auction is Europe's day-ahead market, whose days are those of Central Europe in every country.
var auction = schedule{zone: spec.KnownZone("Europe/Brussels"), publishedAt: 13 * time.Hour, patience: 2 * time.Hour}

// due returns the time up to which a daily feed should have values by now.
func (s schedule) due(now time.Time) time.Time {
	now = now.In(s.zone)
	days := 1
	if series.SinceMidnight(now) >= s.publishedAt {
		days = 2
	}
	return series.Midnight(now, days).Add(-s.endsEarly)
}

// mayHaveChanged reports whether a daily feed has published between two moments, or passed the end of its patience.
// Values that came early may be another auction's, and published ones may be corrected.
func (s schedule) mayHaveChanged(since, now time.Time) bool {
	return s.due(since).Before(s.due(now)) || s.due(since.Add(-s.patience)).Before(s.due(now.Add(-s.patience)))
}

// nextRevision returns how long it is until a feed that is revised at intervals should next be asked.
// Share, from 0 to 1, spreads the devices.
func (s schedule) nextRevision(now time.Time, share float64) time.Duration {
	const settling = 15 * time.Second // a service needs a moment after each interval's start
	delay := settling + time.Duration(share*float64(s.every)/8)
	return now.Add(-delay).Truncate(s.every).Add(s.every + delay).Sub(now)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// midnight returns the start of the day that lies days after t's, in zone.
func midnight(t time.Time, zone *time.Location, days int) time.Time {
	return series.Midnight(t.In(zone), days)
}

// dates returns the first and the last day of the table's span in zone.
func (t *Table) dates(zone *time.Location) (first, last string) {
	return t.From.In(zone).Format(time.DateOnly), t.To.Add(-time.Second).In(zone).Format(time.DateOnly)
}
