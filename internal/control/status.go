package control

import (
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/runtime/message"
)

// The keys of Status.Alarms. alarmLate and alarmUnit are followed by a series' name.
const (
	alarmClock     = "clock"
	alarmSoc       = "soc"
	alarmLog       = "log"
	alarmDamage    = "log_damaged"
	alarmModel     = "model"
	alarmDeparture = "power_departure"
	alarmSign      = "power_sign"
	alarmBalance   = "power_balance"
	alarmLate      = "late_"
	alarmUnit      = "unit_"
)

const (
	statusInterval = time.Minute
	keptProblems   = 10
)

var errRetained = errors.New("a retained command is not obeyed: publish it without the retain flag")

// Status is the payload of the status topic while the controller is online.
type Status struct {
	State  string    `json:"state"`
	Time   time.Time `json:"time"`
	Model  string    `json:"model"`
	Kind   string    `json:"kind"`
	Shadow bool      `json:"shadow,omitempty"`
	// Logging is false while the log cannot be written.
	Logging bool `json:"logging"`
	// Lacks names the inputs that the current decision had to do without.
	Lacks []string `json:"lacks"`
	// Alarms says what is wrong now, by a key that scripts can test for.
	Alarms map[string]string `json:"alarms"`
	// Problems is the latest input that was refused, oldest first.
	Problems []Problem `json:"problems"`
	Counts   Counts    `json:"counts"`

	// Setpoint, Inputs and Override are a battery's. In shadow mode, Setpoint is what would have been sent.
	Setpoint *message.SetpointPayload `json:"setpoint,omitempty"`
	Inputs   *statedir.Inputs         `json:"inputs,omitempty"`
	Override *Override                `json:"override,omitempty"`
	// Savings are those of a battery behind a meter.
	Savings *Savings `json:"savings,omitempty"`

	// Details holds what SetDetail was given.
	Details map[string]any `json:"details,omitempty"`
}

// Problem is a message that was refused, wholly or in part.
type Problem struct {
	Time  time.Time `json:"time"`
	Topic string    `json:"topic"`
	Cause string    `json:"cause"`
}

// Counts are totals since the start.
type Counts struct {
	// Received messages were read, and Refused ones of those had a problem. Dropped ones came too fast to be read.
	Received uint64 `json:"received"`
	Refused  uint64 `json:"refused"`
	Dropped  uint64 `json:"dropped"`
	// Fallbacks and Unlogged are among Decisions.
	Decisions uint64 `json:"decisions"`
	Fallbacks uint64 `json:"fallbacks"`
	Unlogged  uint64 `json:"unlogged"`
}

// health is what the status is made from, and when it was last sent.
type health struct {
	alarms   map[string]string
	details  map[string]any
	problems []Problem
	counts   Counts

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
func (c *Controller) Status() Status {
	h := &c.health
	status := Status{
		State: "online", Time: c.now.UTC().Truncate(time.Second), Model: c.model.ID(), Kind: c.model.Parts().Problem.Shared().Kind,
		Logging: c.journal.failure == nil, Lacks: []string{}, Alarms: maps.Clone(h.alarms),
		Problems: append([]Problem{}, h.problems...), Counts: h.counts, Details: maps.Clone(h.details),
	}
	status.Counts.Dropped = c.inbox.dropped.Load()
	c.driver.describe(&status)
	return status
}

// SetAlarm raises the alarm key in the status, or clears it if text is empty.
func (c *Controller) SetAlarm(key, text string) {
	h := &c.health
	if h.alarms[key] == text {
		return
	}
	h.changed = true
	mayLog := c.now.allows(h.warnings)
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
	problem := Problem{Time: c.now.UTC().Truncate(time.Second), Topic: shorten(topic), Cause: shorten(cause.Error())}
	h.counts.Refused++
	if len(h.refusedSinceSync) < keptProblems {
		h.refusedSinceSync = append(h.refusedSinceSync, problem.Topic+": "+problem.Cause)
	}
	// One sensor that keeps failing must not push the others out.
	h.problems = slices.DeleteFunc(h.problems, func(p Problem) bool { return p.Topic == problem.Topic && p.Cause == problem.Cause })
	h.problems = append(slices.Delete(h.problems, 0, max(0, len(h.problems)+1-keptProblems)), problem)
	h.changed = true
	if c.now.allows(h.warnings) {
		c.options.Logger.Warn("input refused", "topic", problem.Topic, "cause", problem.Cause)
	}
}

func (c *Controller) publishStatus() {
	h := &c.health
	if dropped := c.inbox.dropped.Load(); dropped != h.counts.Dropped {
		h.counts.Dropped, h.changed = dropped, true
	}
	if h.announce || c.now.uptime-h.sent >= statusInterval || h.changed && c.now.allows(h.updates) {
		h.announce = false
		h.changed = false
		h.sent = c.now.uptime
		c.publishJSON(message.Message{Topic: message.Status, Retained: true}, c.Status())
	}
}
