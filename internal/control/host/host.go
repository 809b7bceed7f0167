// Package host is the contract between a driver, which decides when to decide, and
// what runs it: the controller on a device, or a backtest. Both run the same driver.
package host

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// Driver makes a model's decisions: on a schedule, or on request.
type Driver interface {
	// SetModel has m decide from history. It changes nothing if it fails.
	SetModel(m *model.Model, history *input.History) error
	// ReceiveSeries takes a message for one of the model's series.
	ReceiveSeries(name string, m message.Message) error
	// Tick makes the decisions that are due, and returns how long the next can wait.
	Tick() time.Duration
	// Announce publishes again what a new connection lacks.
	Announce()
	// State returns what is to survive a restart, and Restore takes back its JSON.
	State() any
	Restore(state []byte) error
	// Settings returns what the operator has set, or nil, and RestoreSettings takes back its JSON.
	// They have a file of their own, which is written whenever that changes.
	Settings() any
	RestoreSettings(settings []byte) error
	// Describe adds the driver's part to a status.
	Describe(*protocol.Status)
	// Stop makes the last decision of a clean stop.
	Stop()
}

// Host is what a Driver needs of its surroundings.
type Host interface {
	// Time returns the host's clock reading, which the host keeps up to date.
	Time() *input.Moment
	// Handle has handler take the messages on a topic.
	Handle(topic string, handler func(message.Message) error)
	// PublishJSON sends m with payload as JSON.
	PublishJSON(m message.Message, payload any)
	// SetAlarm raises the alarm key, or clears it if text is empty.
	SetAlarm(key, text string)
	// PublishStatus sends the status at once if it has changed, so that an alarm can precede a decision.
	PublishStatus()
	// SaveSoon asks for the driver's state and settings to be written, and for a new status.
	SaveSoon()

	// Log gives a decision its id and writes it, with the inputs that a replay needs.
	Log(record *protocol.Record, inputs any)
	// Amend has the next Log write an earlier record again.
	Amend(record *protocol.Record)
	// Logged reports whether a record is on the disk.
	Logged(record *protocol.Record) bool
	// Decided tells of a decision that has been published. Failure is the model's own, if it had its inputs and failed.
	Decided(record protocol.Record, failure error)
}

// Options are a site's settings for its driver. They mean what those of control.Options do.
type Options struct {
	Site              message.SiteLimits
	SocMaxAge         time.Duration
	DeadBandW         float64
	MinChangeInterval time.Duration
	Shadow            bool
}

// Validate refuses settings that no site can have.
func (o Options) Validate() error {
	low := spec.Or(o.Site.MinSocPercent, 0)
	high := spec.Or(o.Site.MaxSocPercent, 100)
	leastW := min(spec.Or(o.Site.ChargeW, 0), spec.Or(o.Site.DischargeW, 0), spec.Or(o.Site.ImportW, 0), spec.Or(o.Site.ExportW, 0))
	if !(leastW >= 0 && low >= 0 && low < high && high <= 100) {
		return errors.New("the site's power limits must be 0 or more, and its band of charge must lie within 0 to 100 %")
	}
	if o.SocMaxAge < 0 || !(o.DeadBandW >= 0) || o.MinChangeInterval < 0 {
		return errors.New("the age of a state of charge, the dead band and the time between changes must be 0 or more")
	}
	return nil
}

// Kind is how a kind that decides on a schedule is driven.
type Kind struct {
	NewDriver func(Host, Options) Driver
	// NewReplayer returns a function that makes a logged decision again, and says how it came out otherwise.
	NewReplayer func(*model.Model) (Replayer, error)
}

// Replayer returns "" if a record comes out the same, and an error if its inputs cannot be read.
type Replayer func(record protocol.Record, view series.View) (difference string, err error)

var kinds = map[string]Kind{}

// Register makes a kind's driver known. Its package calls this from init.
func Register(name string, kind Kind) { kinds[name] = kind }

// KindOf returns how a model is driven, or false for one that decides on request.
func KindOf(m *model.Model) (Kind, bool) {
	kind, ok := kinds[m.Parts().Problem.Shared().Kind]
	return kind, ok
}

// Recovered returns the panic of work as an error, so that a faulty model cannot end control.
func Recovered(work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("the model failed: %v", cause)
		}
	}()
	return work()
}

// Differs reports whether a replayed value is not the logged one. Processors round a float32 forward pass differently.
func Differs(a, b, scale float64) bool {
	const tolerance = 1e-4
	return !(math.Abs(a-b) <= tolerance*max(scale, 1e-6))
}
