package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/link"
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
	logger      *slog.Logger
	// share is drawn once, from 0 to 1, so that devices do not all ask at the same moment.
	share float64

	// These two attempts are retried on their own, so that a service without a past still gives the present.
	latest, past attempt
	// hasPast says that the past has been fetched since the last gap.
	hasPast bool
	terms   string

	// The mutex guards what connection reads.
	mutex sync.Mutex
	// covered holds the values that the controller has.
	covered series.Series
	// heard is the time of the last good reply, and failingSince that of the first failure after it.
	heard, failingSince time.Time
	failure             error
}

// attempt says when a request may next be made.
type attempt struct {
	notBefore time.Time
	failures  int
}

func (a *attempt) retry(err error, first time.Duration) {
	a.failures++
	longest := longestRetry
	if errors.As(err, &lasting{}) {
		first = patientRetry
		longest = time.Hour
	}
	a.notBefore = time.Now().Add(backOff(a.failures, first, longest))
}

func newPoller(name string, settings Settings, wanted Wanted, logger *slog.Logger) (*poller, error) {
	s, err := openFor(name, settings, wanted)
	if err != nil {
		return nil, err
	}
	p := &poller{name: name, source: s, column: s.series, wanted: wanted, logger: logger, share: rand.Float64()}
	p.about = s.String()
	column := s.feed.columns[p.column]
	if len(s.feed.columns) > 1 && column.Name != name {
		p.about += ", its " + column.Name
	}
	if column.Unit == "" && s.name == "json" && wanted.Unit != "" {
		return nil, spec.Invalid("unit", "is missing: give that of the service's values, which are converted to the model's %s", wanted.Unit)
	}
	if _, err := p.conversion(column.Unit); err != nil {
		return nil, spec.Invalid("", "cannot be used: %v", err)
	}
	return p, nil
}

// openFor opens the series that the settings name. By default that is the one that the model was trained on,
// or else the one with its name, or else the service's first.
func openFor(name string, settings Settings, wanted Wanted) (*Source, error) {
	if settings.Series != "" {
		return Open(settings)
	}
	trained, _, _ := strings.Cut(wanted.Column, " (")
	for _, guess := range []string{cmp.Or(trained, name), name} {
		named := settings
		named.Series = guess
		s, err := Open(named)
		if err == nil {
			return s, nil
		}
	}
	s, err := Open(settings)
	if err != nil {
		return nil, err
	}
	if len(s.feed.columns) > 1 {
		return nil, spec.Invalid("series", "is missing: %s has %s", s.service.title, strings.Join(s.columnNames(), " and "))
	}
	s.series = 0
	return s, nil
}

// conversion returns the factor from a unit of the source to the model's.
func (p *poller) conversion(from string) (float64, error) {
	if from == "" || p.wanted.Unit == "" {
		return 1, nil
	}
	factor, ok := unit.Convert(from, p.wanted.Unit)
	currency := p.source.feed.currency
	if currency != "" {
		_, ok = unit.Convert(currency+"/kWh", p.wanted.Unit)
		from += " of " + currency
	}
	if !ok {
		return 0, lasting{fmt.Errorf("%s gives %s, and the model has %s in %s", p.source.service.title, from, p.name, p.wanted.Unit)}
	}
	return factor, nil
}

func (p *poller) run(ctx context.Context, deliver func(message.Message)) {
	// It looks at the clock again and again, because a device's clock may be set at any moment.
	const tick = time.Second
	for {
		if p.isLatestDue(time.Now()) {
			p.poll(ctx, deliver)
		}
		if !p.hasPast && p.failure == nil && !time.Now().Before(p.past.notBefore) {
			p.backfill(ctx, deliver)
		}
		if sleep(ctx, tick) != nil {
			return
		}
	}
}

func (p *poller) isLatestDue(now time.Time) bool {
	schedule := p.source.feed.schedule
	switch {
	case now.Before(p.latest.notBefore):
		return false
	case p.heard.IsZero() || p.failure != nil || schedule.every > 0:
		return true
	}
	delay := time.Duration(p.share * float64(publicationSpread))
	return p.hasRunOut(now) || p.firstGap(now).Before(schedule.due(now.Add(-delay)))
}

// poll fetches the present and the coming days, and sets the time of the next attempt.
func (p *poller) poll(ctx context.Context, deliver func(message.Message)) {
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
	err := p.fetch(ctx, read, from, to, deliver)
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	p.record(err)

	now = time.Now()
	switch {
	case err == nil && feed.schedule.every > 0:
		p.latest = attempt{notBefore: now.Add(feed.schedule.nextRevision(now, p.share))}
	case p.hasRunOut(now):
		p.latest.retry(err, urgentRetry)
	case err != nil || p.firstGap(now).Before(feed.schedule.due(now)):
		p.latest.retry(err, patientRetry)
	default:
		p.latest = attempt{}
	}
}

// hasRunOut reports whether the present lacks its value. A feed that is revised at intervals may give
// the present alone, or leave out the night, so it has run out only if its last value is an interval old.
func (p *poller) hasRunOut(now time.Time) bool {
	every := p.source.feed.schedule.every
	if every == 0 {
		return !p.firstGap(now).After(now)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.covered.Between(now.Add(-every).Unix(), math.MaxInt64)) == 0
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
func (p *poller) backfill(ctx context.Context, deliver func(message.Message)) {
	now := time.Now()
	from := p.firstGap(p.firstWanted(now))
	to, _ := p.latestSpan(now)
	if p.source.feed.hasNoPast {
		from = to
	}
	err := p.fetch(ctx, p.source.feed.history, from, to, deliver)
	p.hasPast = err == nil
	if err == nil || ctx.Err() != nil {
		p.past = attempt{notBefore: now.Add(time.Hour)} // a gap may be the service's own
		return
	}
	if p.past.failures == 0 {
		p.logger.Warn("a source does not give its past days", "series", p.name, "cause", err)
	}
	p.past.failures++
	p.past.notBefore = time.Now().Add(backOff(p.past.failures, time.Minute, 6*time.Hour))
}

func (p *poller) fetch(ctx context.Context, read reader, from, to time.Time, deliver func(message.Message)) error {
	return p.source.readInParts(ctx, read, from, to, liveDays, func(t *Table) error {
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
			deliver(p.listOf(points))
		}
		p.cover(column.Points)
		if t.Terms != p.terms {
			p.terms = t.Terms
			p.logger.Info("a source answers", "series", p.name, "terms", t.Terms)
		}
		return nil
	})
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

// cover notes that the controller has these values.
func (p *poller) cover(points []series.Point) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.covered.Put(points...)
	p.covered.DropBefore(p.firstWanted(time.Now()).Unix())
}

// firstGap returns the first moment from from on for which the controller has no value.
func (p *poller) firstGap(from time.Time) time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	until := from.Unix()
	for _, point := range p.covered.Between(until, math.MaxInt64) {
		if point.Start > until {
			break
		}
		until = point.End
	}
	return time.Unix(until, 0)
}

// record keeps the outcome of a poll, and logs where it differs from the last.
func (p *poller) record(err error) {
	switch {
	case err != nil && (p.failure == nil || p.failure.Error() != err.Error()):
		p.logger.Warn("a source fails", "series", p.name, "cause", err)
	case err == nil && p.failure != nil:
		p.logger.Info("a source works again", "series", p.name)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err == nil {
		p.heard = time.Now()
	} else if p.failure == nil {
		p.failingSince = time.Now()
	}
	p.failure = err
}

func (p *poller) connection(now time.Time) link.Connection {
	gap := p.firstGap(now)
	hasRunOut := p.hasRunOut(now)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	c := link.Connection{Name: "source." + p.name, Online: p.failure == nil && !p.heard.IsZero(), Heard: p.heard, Detail: p.about}
	if p.failure == nil && p.heard.IsZero() {
		c.Detail += ": not asked yet"
		return c
	}
	const layout = "2006-01-02 15:04 MST"
	state := "no value for the present"
	if gap.After(now) {
		state = "values up to " + gap.In(p.wanted.Zone).Format(layout)
	}
	cause := "the service has not published more"
	c.Detail += ": " + state
	if p.failure != nil {
		cause = p.failure.Error()
		c.Detail += "; " + cause
	}
	schedule := p.source.feed.schedule
	title := p.name + " from " + p.source.service.title
	switch {
	case hasRunOut || schedule.every == 0 && gap.Before(schedule.due(now.Add(-schedule.patience))):
		c.Alarm = fmt.Sprintf("%s is overdue, with %s: %s", title, state, cause)
	case schedule.every > 0 && p.failure != nil && now.Sub(p.failingSince) > schedule.patience:
		c.Alarm = fmt.Sprintf("%s has not been revised since %s: %s", title, p.failingSince.In(p.wanted.Zone).Format(layout), cause)
	}
	return c
}
