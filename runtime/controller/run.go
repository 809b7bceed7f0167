// Package controller runs a model of any kind, and is the core of edgeruled. It
// keeps the history, decides on a schedule or on request, falls back, and logs
// each decision before it publishes it.
//
// It exchanges the messages of the package runtime/message, over MQTT through
// the package transport, or over anything else through a [Publisher] and
// [Controller.Deliver].
package controller

import (
	"context"
	"log/slog"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	coremodel "github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// Publisher takes a controller's messages. Publish must not block, and may be called from several goroutines.
type Publisher interface {
	Publish(message.Message)
}

// Clock tells a controller the time.
type Clock interface {
	// Now returns the wall clock's time, which may jump, and whether the clock has been set.
	Now() (now time.Time, set bool)
	// Uptime never jumps.
	Uptime() time.Duration
	// After is [time.After].
	After(time.Duration) <-chan time.Time
}

// Options set up a controller. Model, StateDir and Publisher are required.
type Options struct {
	Model *model.Model
	// StateDir holds the history and the log, which "edgeruled log" prints.
	StateDir  string
	Publisher Publisher
	// Clock is the system's unless set.
	Clock Clock
	// Logger gets what an operator should know; nil discards it.
	Logger *slog.Logger

	// Shadow makes the controller decide and log, but publish no setpoint.
	Shadow bool
	// Site holds the site's own limits on a battery. No model, override or message can widen them.
	Site message.SiteLimits
	// DeadBandW and MinChangeInterval spare the inverter: a planned power replaces the last one only if it
	// differs by that much and that time has passed. Limits and overrides do not wait.
	DeadBandW         float64
	MinChangeInterval time.Duration
	// SocMaxAge is how long a state of charge stays valid without an availability message. The default is 5 minutes.
	SocMaxAge time.Duration
	// Ranges holds the plausible values of a series, by its name. By default they follow from its history.
	Ranges map[string]Range
	// LogMaxAge and LogMaxBytes bound the log, whose oldest decisions go first. The defaults are 400 days and 64 MiB.
	LogMaxAge   time.Duration
	LogMaxBytes int
}

// Range is the values from Min to Max, in the unit of the model's series.
type Range struct {
	Min, Max float64
}

// Controller makes one model's decisions.
type Controller control.Controller

// New opens the state directory, and restores the history and the plan from
// it. The directory stays locked until [Controller.Run] returns.
func New(options Options) (*Controller, error) {
	ranges := map[string]control.Range{}
	for name, r := range options.Ranges {
		ranges[name] = control.Range(r)
	}
	c, err := control.New(control.Options{
		Model:             (*coremodel.Model)(options.Model),
		StateDir:          options.StateDir,
		Publisher:         options.Publisher,
		Clock:             options.Clock,
		Logger:            options.Logger,
		Shadow:            options.Shadow,
		Site:              options.Site,
		DeadBandW:         options.DeadBandW,
		MinChangeInterval: options.MinChangeInterval,
		SocMaxAge:         options.SocMaxAge,
		Ranges:            ranges,
		Log:               statedir.Options{MaxAge: options.LogMaxAge, MaxBytes: options.LogMaxBytes},
	})
	return (*Controller)(c), err
}

// Topics returns the MQTT filters for what the controller reads, without a prefix.
func (c *Controller) Topics() []string { return c.core().Topics() }

// Deliver hands the controller a message from any goroutine, and never blocks.
func (c *Controller) Deliver(m message.Message) { c.core().Deliver(m) }

// Connected makes the controller publish its setpoint, plan and status again, for
// a new connection. It may be called from any goroutine, and never blocks.
func (c *Controller) Connected() { c.core().Connected() }

// Run serves until ctx ends. It then publishes a last setpoint that hands
// control back to the inverter, and closes the state directory. Call it once.
func (c *Controller) Run(ctx context.Context) error { return c.core().Run(ctx) }

func (c *Controller) core() *control.Controller { return (*control.Controller)(c) }
