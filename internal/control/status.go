package control

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/runtime/message"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// The controller's own keys of Status.Alarms.
const (
	alarmClock  = "clock"
	alarmLog    = "log"
	alarmDamage = "log_damaged"
)

const (
	statusInterval = time.Minute
	keptProblems   = 10
)

// health is what the status is made from, and when it was last sent.
type health struct {
	alarms   map[string]string
	details  map[string]any
	problems []protocol.Problem
	counts   protocol.Counts

	connections connections

	refusedSinceSync []string
	droppedAtSync    uint64

	// changed asks for a status when updates has room, and announce for one at once.
	changed, announce bool
	sent              time.Duration
	updates, warnings *rate.Limiter
}

func newHealth() health {
	return health{
		alarms: map[string]string{}, details: map[string]any{},
		updates: rate.NewLimiter(1, 10), warnings: rate.NewLimiter(rate.Every(10*time.Second), 50),
	}
}

// Status returns the controller's state now.
func (c *Controller) Status() protocol.Status {
	h := &c.health
	status := protocol.Status{
		State: "online", Time: c.now.UTC().Truncate(time.Second), Model: c.model.ID(), Kind: c.model.Parts().Problem.Shared().Kind,
		Logging: c.journal.failure == nil, Lacks: []string{}, Alarms: maps.Clone(h.alarms),
		Problems: append([]protocol.Problem{}, h.problems...), Counts: h.counts, Details: maps.Clone(h.details),
	}
	status.Counts.Dropped = c.inbox.dropped.Load()
	status.Connections = h.connections.now()
	c.driver.Describe(&status)
	return status
}

// SetAlarm raises the alarm key in the status, or clears it if text is empty.
func (c *Controller) SetAlarm(key, text string) {
	h := &c.health
	if h.alarms[key] == text {
		return
	}
	h.changed = true
	mayLog := c.now.Allows(h.warnings)
	if text == "" {
		delete(h.alarms, key)
		if mayLog {
			c.options.Logger.Info("alarm cleared", "alarm", key)
		}
		return
	}
	h.alarms[key] = text
	if mayLog {
		c.options.Logger.Warn("alarm", "alarm", key, "cause", text)
	}
}

// SetDetail shows value as JSON under the status' details, or removes key if value is nil. The caller must not change value afterwards.
func (c *Controller) SetDetail(key string, value any) {
	c.health.details[key] = value
	c.health.changed = true
	if value == nil {
		delete(c.health.details, key)
	}
}

func (c *Controller) refuse(topic string, cause error) {
	h := &c.health
	problem := protocol.Problem{Time: c.now.UTC().Truncate(time.Second), Topic: input.Shorten(topic), Cause: input.Shorten(cause.Error())}
	h.counts.Refused++
	if len(h.refusedSinceSync) < keptProblems {
		h.refusedSinceSync = append(h.refusedSinceSync, problem.Topic+": "+problem.Cause)
	}
	// One sensor that keeps failing must not push the others out.
	h.problems = slices.DeleteFunc(h.problems, func(p protocol.Problem) bool { return p.Topic == problem.Topic && p.Cause == problem.Cause })
	h.problems = append(slices.Delete(h.problems, 0, max(0, len(h.problems)+1-keptProblems)), problem)
	h.changed = true
	if c.now.Allows(h.warnings) {
		c.options.Logger.Warn("input refused", "topic", problem.Topic, "cause", problem.Cause)
	}
}

// PublishStatus implements host.Host.
func (c *Controller) PublishStatus() {
	h := &c.health
	c.watchConnections()
	dropped := c.inbox.dropped.Load()
	if dropped != h.counts.Dropped {
		h.counts.Dropped, h.changed = dropped, true
	}
	if h.announce || c.now.Uptime-h.sent >= statusInterval || h.changed && c.now.Allows(h.updates) {
		h.announce = false
		h.changed = false
		h.sent = c.now.Uptime
		c.PublishJSON(message.Message{Topic: message.Status, Retained: true}, c.Status())
	}
}
