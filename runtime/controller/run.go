// Package controller runs a model of any kind as edgeruled does: it keeps the
// history, decides on a schedule or on request, falls back, and logs each
// decision before it publishes it.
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
}

// Controller makes one model's decisions.
type Controller struct {
	core *control.Controller
}

// New opens the state directory, and takes up the history and the plan that it
// holds. The directory stays locked until [Controller.Run] returns.
func New(options Options) (*Controller, error) {
	c, err := control.New(control.Options{
		Model: (*coremodel.Model)(options.Model), StateDir: options.StateDir,
		Publisher: options.Publisher, Clock: options.Clock, Logger: options.Logger,
	})
	if err != nil {
		return nil, err
	}
	return &Controller{c}, nil
}

// Topics returns the MQTT filters for what the controller reads, without a prefix.
func (c *Controller) Topics() []string { return c.core.Topics() }

// Deliver hands the controller a message from any goroutine, and never blocks.
func (c *Controller) Deliver(m message.Message) { c.core.Deliver(m) }

// Connected has the controller publish its setpoint, plan and status again, for
// a new connection. It may be called from any goroutine, and never blocks.
func (c *Controller) Connected() { c.core.Connected() }

// Run serves until ctx ends. It then publishes a last setpoint that hands
// control back to the inverter, and closes the state directory. Call it once.
func (c *Controller) Run(ctx context.Context) error { return c.core.Run(ctx) }
