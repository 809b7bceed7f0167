package source

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link"
)

// look finds out what the controller holds. That is not always what it was sent, since it sets aside what it does not believe.
func (p *poller) look(ctx context.Context) {
	points, isRead := p.controller.Held(ctx, p.name, p.firstWanted(time.Now()))
	if ctx.Err() != nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.held = *series.New(points)
	p.isUnread = !isRead
	p.looked = time.Now()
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
	return len(p.held.Between(now.Add(-every).Unix(), math.MaxInt64)) == 0
}

// firstGap returns the first moment from from on for which the controller has no value.
func (p *poller) firstGap(from time.Time) time.Time {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	until := from.Unix()
	for _, point := range p.held.Between(until, math.MaxInt64) {
		if point.Start > until {
			break
		}
		until = point.End
	}
	return time.Unix(until, 0)
}

// record keeps the outcome of a poll, and logs where it differs from the last.
func (p *poller) record(sent []series.Point, err error) {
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
	p.sent = *series.New(sent)
}

func (p *poller) connection(now time.Time) link.Connection {
	gap := p.firstGap(now)
	hasRunOut := p.hasRunOut(now)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	c := link.Connection{Name: "source." + p.name, Online: p.failure == nil && !p.heard.IsZero(), Heard: p.heard, Detail: p.about}
	switch {
	case p.isUnread:
		c.Detail += ": the model in use does not read it"
		return c
	case p.failure == nil && p.heard.IsZero():
		c.Detail += ": no answer yet"
		return c
	}
	const layout = "2006-01-02 15:04 MST"
	state := "no value for the present"
	if gap.After(now) {
		state = "values up to " + gap.In(p.wanted.Zone).Format(layout)
	}
	cause := "the service has not published more"
	if len(p.sent.Between(gap.Unix(), gap.Unix()+1)) > 0 {
		cause = "the controller has set aside what came, and says why among the problems of its status"
	}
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
