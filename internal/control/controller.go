// Package control runs a model in the field: it keeps the history, decides on
// a schedule or on request, falls back, and logs each decision before it publishes it.
//
// A Controller serves one goroutine. Run is that goroutine in a daemon, and others reach it
// through Deliver, Connected and Do. A simulation can call Receive and Tick instead.
package control

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// Controller makes one model's decisions.
type Controller struct {
	options Options
	model   *model.Model
	watch   clockWatch
	now     input.Moment

	history *input.History
	journal journal
	driver  host.Driver
	health  health
	inbox   inbox

	handlers  map[string]func(message.Message) error
	observers []func(protocol.Record, error)
	receipts  []message.Receipt
	// swept is the second in which the slow chores were last done.
	swept int64
}

// New opens the state directory, and takes up the history and the plan that it holds.
func New(options Options) (*Controller, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	rule, err := options.Model.NewRule()
	if err != nil {
		return nil, err
	}
	log, err := statedir.Open(options.StateDir, options.Log)
	if err != nil {
		return nil, err
	}
	c := &Controller{
		options: options, watch: clockWatch{clock: options.Clock}, health: newHealth(), inbox: newInbox(),
		journal:  journal{store: log, flushes: rate.NewLimiter(rate.Every(time.Minute), 10)},
		handlers: map[string]func(message.Message) error{},
	}
	c.handlers[message.Sync] = c.receiveSync
	kind, scheduled := host.KindOf(options.Model)
	if scheduled {
		c.driver = kind.NewDriver(hosting{c}, options.forDriver())
		c.handlers[message.Request] = c.refuseRequest
	} else {
		c.driver = newRequests(c)
	}
	saved := c.loadJournal()
	c.now = c.watch.read()
	if err := c.adopt(options.Model, rule); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	c.inbox.urgent.admit(c.handlers)
	c.restoreDriver(saved)
	c.followLeap()
	return c, nil
}

// Model returns the model that decides.
func (c *Controller) Model() *model.Model { return c.model }

// Store returns the state directory, for reading on the controller's goroutine.
func (c *Controller) Store() *statedir.Store { return c.journal.store }

// Held returns a copy of a series' values from from on, and whether the model reads the series.
func (c *Controller) Held(name string, from time.Time) (points []series.Point, isRead bool) {
	held := c.history.Series(name)
	if held == nil {
		return nil, false
	}
	return slices.Clone(held.Between(from.Unix(), math.MaxInt64)), true
}

// Now returns the controller's time.
func (c *Controller) Now() time.Time { return c.now.Time }

// SetModel makes m decide from the next Tick on, with the history so far. It
// refuses a model of the other driver, and then the running one stays.
func (c *Controller) SetModel(m *model.Model) error {
	rule, err := m.NewRule()
	if err != nil {
		return err
	}
	return c.adopt(m, rule)
}

func (c *Controller) adopt(m *model.Model, rule *model.Rule) error {
	history := input.NewHistory(m.Parts().Problem, rule.Lookback(), c.options.Ranges)
	if err := c.driver.SetModel(m, history); err != nil {
		return err
	}
	previous := c.history
	if previous != nil && previous.Unsaved() {
		_ = c.commit() // it raises its own alarm, and the values go on in memory
	}
	c.model = m
	c.history = history
	c.journal.modelKept = false
	c.loadHistory()
	c.history.Inherit(previous)
	c.health.changed = true
	c.options.Logger.Info("model in use", "model", m.ID(), "kind", m.Parts().Problem.Shared().Kind)
	return nil
}

// Handle has handler take the messages on topic, on the controller's goroutine. Its
// error is reported in the status. Call it before Topics and Run.
func (c *Controller) Handle(topic string, handler func(message.Message) error) {
	c.handlers[topic] = handler
}

// Observe has observer called after each new decision, on the controller's goroutine.
// Failure is the model's own: it had its inputs and made no decision from them. A
// request that fails leaves no decision, and so its record has no ID.
func (c *Controller) Observe(observer func(record protocol.Record, failure error)) {
	c.observers = append(c.observers, observer)
}

// Publish sends a message through the controller's publisher.
func (c *Controller) Publish(m message.Message) { c.options.Publisher.Publish(m) }

// Topics returns the MQTT filters for what the controller reads, without a prefix.
func (c *Controller) Topics() []string {
	topics := slices.DeleteFunc(slices.Sorted(maps.Keys(c.handlers)), func(topic string) bool {
		name, isInput := strings.CutPrefix(topic, message.Input)
		return isInput && !strings.Contains(name, "/")
	})
	return append(topics, message.Input+"+")
}

// Receive takes one message. The next Tick acts on it.
func (c *Controller) Receive(m message.Message) {
	c.readClock()
	c.health.counts.Received++
	if err := c.route(m); err != nil {
		c.refuse(m.Topic, err)
	}
}

func (c *Controller) route(m message.Message) error {
	if len(m.Payload) > message.MaxPayload && m.Topic != message.Request {
		return input.ErrOversized
	}
	handler := c.handlers[m.Topic]
	if handler != nil {
		return handler(m)
	}
	name, _ := strings.CutPrefix(m.Topic, message.Input)
	if strings.Contains(name, "/") {
		return fmt.Errorf("the model reads no such topic; the nearest is %s", spec.Nearest(input.Shorten(m.Topic), slices.Sorted(maps.Keys(c.handlers))))
	}
	r, onRequest := c.driver.(*requests)
	if onRequest && name != m.Topic && c.history.Series(name) == nil {
		if err := r.admitSeries(name, m); err != nil {
			return err
		}
	}
	if c.history.Series(name) == nil || name == m.Topic {
		if len(c.history.Names) == 0 {
			return errors.New("the model reads no series")
		}
		return fmt.Errorf("the model reads no such series; the nearest is %s", spec.Nearest(input.Shorten(name), c.history.Names))
	}
	return c.driver.ReceiveSeries(name, m)
}

func (c *Controller) readClock() {
	doubted := c.now.Doubt != ""
	c.now = c.watch.read()
	c.followLeap()
	if doubted && c.now.Doubt == "" {
		c.history.ForgetReadings()
		c.loadHistory() // a wrong time may have aged it
	}
}

// Tick does what is due: it decides, logs and publishes. It returns how long the next Tick can wait.
func (c *Controller) Tick() time.Duration {
	c.readClock()
	c.SetAlarm(alarmClock, c.now.Doubt)
	second := c.now.Unix()
	if second != c.swept && c.now.Doubt == "" {
		c.swept = second
		c.history.Sweep(c.now.Time)
	}
	wait := c.driver.Tick()
	c.flush()
	c.sendReceipts()
	c.PublishStatus()
	return min(wait, time.Second)
}

// Announce publishes the setpoint, the plan and the status again, for a new connection.
func (c *Controller) Announce() {
	c.Tick()
	c.driver.Announce()
	c.health.announce = true
	c.PublishStatus()
}

// Close hands control back to the inverter, saves the history and releases the state directory.
func (c *Controller) Close() error {
	c.readClock()
	c.history.Settle(c.now)
	c.driver.Stop()
	var err error
	if c.history.Unsaved() {
		err = c.commit()
	}
	c.Publish(message.Offline())
	if err != nil {
		c.options.Logger.Error("the history could not be saved", "cause", err)
	}
	return c.journal.store.Close()
}

func (c *Controller) observe(record protocol.Record, failure error) {
	for _, observer := range c.observers {
		observer(record, failure)
	}
}
