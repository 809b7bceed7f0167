package source

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// The first wait after a failure is short if the present has no value, and longer if only the future lacks them.
	urgentRetry  = 10 * time.Second
	patientRetry = 2 * time.Minute
	longestRetry = 15 * time.Minute
	// A daily feed is asked at a random moment within publicationSpread after its publication.
	publicationSpread = 5 * time.Minute
	// A device's request covers at most liveDays, which keeps every service's reply under maxLiveBytes.
	liveDays = 32
	// pastMargin covers a plan that was made on the day before.
	pastMargin = 2 * day
	// A message of so many values is about a tenth of the largest payload.
	valuesPerMessage = 1500
)

// poller keeps one series up to date.
type poller struct {
	name, about string
	source      *Source
	column      int
	wanted      Wanted
	controller  Controller
	logger      *slog.Logger
	// share is drawn once, from 0 to 1, so that devices do not all ask at the same moment.
	share float64

	// These two attempts are retried on their own, so that a service without a past still gives the present.
	latest, past attempt
	// hasPast says that the past has been fetched since the last gap.
	hasPast bool
	terms   string
	looked  time.Time

	// The mutex guards what connection reads.
	mutex sync.Mutex
	// held is what the controller had at the last look, and sent what the last poll gave it.
	held, sent series.Series
	// isUnread says that an update has brought a model without the series.
	isUnread bool
	// heard is the time of the last good reply, and failingSince that of the first failure after it.
	heard, failingSince time.Time
	failure             error
}

// attempt says when a request may next be made. It goes by the wall clock, so that a wait ends when a wrong clock is set.
type attempt struct {
	made, notBefore time.Time
	failures        int
}

func (a *attempt) wait(duration time.Duration) {
	a.made = time.Now().Round(0)
	a.notBefore = a.made.Add(duration)
}

func (a *attempt) isWaiting(now time.Time) bool {
	return !now.Before(a.made) && now.Before(a.notBefore)
}

// succeed forgets the failures, and starts a wait.
func (a *attempt) succeed(wait time.Duration) {
	a.failures = 0
	a.wait(wait)
}

func (a *attempt) retry(err error, first time.Duration) {
	a.failures++
	longest := longestRetry
	if errors.As(err, &lasting{}) {
		first = patientRetry
		longest = time.Hour
	}
	a.wait(backOff(a.failures, first, longest))
}

func (p *poller) run(ctx context.Context) {
	// It looks at the clock again and again, because a device's clock may be set at any moment.
	const tick = time.Second
	for {
		if time.Since(p.looked) >= time.Minute {
			p.look(ctx)
		}
		if p.isLatestDue(time.Now()) {
			p.poll(ctx)
		}
		if !p.isUnread && !p.hasPast && p.failure == nil && !p.past.isWaiting(time.Now()) {
			p.backfill(ctx)
		}
		if sleep(ctx, tick) != nil {
			return
		}
	}
}

func (p *poller) isLatestDue(now time.Time) bool {
	schedule := p.source.feed.schedule
	switch {
	case p.isUnread || p.latest.isWaiting(now):
		return false
	case p.heard.IsZero() || p.failure != nil || schedule.every > 0:
		return true
	}
	delayed := now.Add(-time.Duration(p.share * float64(publicationSpread)))
	return p.hasRunOut(now) || p.firstGap(now).Before(schedule.due(delayed)) || schedule.mayHaveChanged(p.heard, delayed)
}

// poll fetches the present and the coming days, and sets the time of the next attempt.
func (p *poller) poll(ctx context.Context) {
	feed := p.source.feed
	now := time.Now()
	if p.hasRunOut(now) {
		p.hasPast = false // an outage may have left a gap
	}
	read := feed.history
	if feed.latest != nil {
		read = feed.latest
	}
	from, to := p.latestSpan(now)
	sent, err := p.fetch(ctx, read, from, to)
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	p.record(sent, err)

	now = time.Now()
	switch {
	case err == nil && feed.schedule.every > 0:
		p.latest.succeed(feed.schedule.nextRevision(now, p.share))
	case p.hasRunOut(now):
		p.latest.retry(err, urgentRetry)
	case err != nil || p.firstGap(now).Before(feed.schedule.due(now)):
		p.latest.retry(err, patientRetry)
	default:
		p.latest.succeed(0)
	}
}

// latestSpan returns the span of a poll: today, and as far ahead as the feed may have values.
func (p *poller) latestSpan(now time.Time) (from, to time.Time) {
	feed := p.source.feed
	from = midnight(now, feed.zone, 0)
	if feed.isForecast {
		from = now.Truncate(time.Hour)
	}
	if feed.schedule.every > 0 {
		return from, midnight(now, feed.zone, daysAhead)
	}
	return from, later(midnight(now, feed.zone, 2), midnight(now, feed.schedule.zone, 2))
}

func (p *poller) firstWanted(now time.Time) time.Time {
	return midnight(now.Add(-p.wanted.Lookback-pastMargin), p.source.feed.zone, 0)
}

// backfill fetches the past days that the model reads and the controller lacks. Their lack is no alarm.
func (p *poller) backfill(ctx context.Context) {
	now := time.Now()
	from := p.firstGap(p.firstWanted(now))
	to, _ := p.latestSpan(now)
	if p.source.feed.hasNoPast {
		from = to
	}
	_, err := p.fetch(ctx, p.source.feed.history, from, to)
	p.hasPast = err == nil
	if err == nil || ctx.Err() != nil {
		p.past.succeed(time.Hour) // a gap may be the service's own
		return
	}
	if p.past.failures == 0 {
		p.logger.Warn("a source does not give its past days", "series", p.name, "cause", err)
	}
	p.past.failures++
	p.past.wait(backOff(p.past.failures, time.Minute, 6*time.Hour))
}

// fetch gives the controller a span's values, and returns them.
func (p *poller) fetch(ctx context.Context, read reader, from, to time.Time) (sent []series.Point, err error) {
	err = p.source.readInParts(ctx, read, from, to, liveDays, func(t *Table) error {
		column := t.Columns[p.column]
		if len(column.Points) == 0 {
			return nil
		}
		factor, err := p.conversion(column.Unit)
		if err != nil {
			return err
		}
		for i := range column.Points {
			column.Points[i].Value = Rounded(column.Points[i].Value * factor)
		}
		for points := range slices.Chunk(column.Points, valuesPerMessage) {
			p.controller.Receive(ctx, p.listOf(points))
		}
		sent = append(sent, column.Points...)
		p.look(ctx)
		if t.Terms != p.terms {
			p.terms = t.Terms
			p.logger.Info("a source answers", "series", p.name, "terms", t.Terms)
		}
		return nil
	})
	return sent, err
}

func (p *poller) listOf(points []series.Point) message.Message {
	values := make([]message.Value, len(points))
	for i, point := range points {
		values[i] = message.Value{Start: time.Unix(point.Start, 0).UTC(), End: time.Unix(point.End, 0).UTC()}
		if !math.IsInf(point.Value, 0) {
			values[i].Value = &point.Value
		}
	}
	payload, _ := json.Marshal(values) // the values are finite
	return message.Message{Topic: message.Input + p.name, Payload: payload}
}
