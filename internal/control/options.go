package control

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// DefaultSocMaxAge is how long a state of charge counts, where Options leave it out.
const DefaultSocMaxAge = 5 * time.Minute

// Publisher takes a controller's messages. Publish must not block, and may be called from several goroutines.
type Publisher interface {
	Publish(message.Message)
}

// Options set up a controller. Model, StateDir and Publisher are required.
type Options struct {
	Model     *model.Model
	StateDir  string
	Publisher Publisher
	// Clock is the system's unless set.
	Clock Clock
	// Logger gets what an operator should know; nil discards it.
	Logger *slog.Logger
	// Log bounds the log of decisions.
	Log statedir.Options
	// Ranges holds the plausible values of a series by its name, in place of the bound that its history gives.
	Ranges map[string]Range

	// Site is the site's own limits, which no model or message can widen.
	Site message.SiteLimits
	// SocMaxAge is how long a state of charge counts while no gateway says that it is online.
	SocMaxAge time.Duration
	// DeadBandW and MinChangeInterval spare the inverter: a planned power replaces the last one only
	// if it differs by that much and that time has passed. Limits and overrides do not wait.
	DeadBandW         float64
	MinChangeInterval time.Duration
	// Shadow decides and logs, and publishes no setpoint.
	Shadow bool
}

// Range is the values from Min to Max.
type Range = input.Range

func (o *Options) complete() error {
	if o.Model == nil || o.StateDir == "" || o.Publisher == nil {
		return errors.New("a controller needs a model, a state directory and a publisher")
	}
	if o.Clock == nil {
		o.Clock = newSystemClock()
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.SocMaxAge = cmp.Or(o.SocMaxAge, DefaultSocMaxAge)
	return o.forDriver().Validate()
}

func (o *Options) forDriver() host.Options {
	return host.Options{Site: o.Site, SocMaxAge: o.SocMaxAge, DeadBandW: o.DeadBandW, MinChangeInterval: o.MinChangeInterval, Shadow: o.Shadow}
}
