// Package update gives a controller new models over the network: it verifies a signed
// file, holds the model against the site, tries it, swaps it in, and rolls back if it fails.
package update

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A model is on trial until it makes a decision this long after it came.
	trialTime = 24 * time.Hour
	// A model on trial is dropped after maxStarts in a row that lasted less than steadyAfter.
	maxStarts   = 3
	steadyAfter = 10 * time.Minute
)

// Options set up an Updater.
type Options struct {
	// ID and StateDir are the controller's.
	ID, StateDir string
	// Keys may be empty, and then every update is refused.
	Keys signed.Keys
	// Site is the site's own limits, if it has any.
	Site   message.SiteLimits
	Logger *slog.Logger
}

// Updater takes a controller's updates. Its fields belong to the controller's goroutine.
// Slow work goes through the channels to Run's.
type Updater struct {
	Options
	controller *control.Controller
	configured *model.Model
	folder     folder
	ledger     ledger
	// previous is the model to go back to, once it has been needed.
	previous *model.Model
	// unsaved says that a rollback is not on the disk yet.
	unsaved bool
	// last is the latest result. Unlike the ledger's, it may be a refusal.
	last     protocol.UpdateResult
	transfer *transfer

	arrivals chan *transfer
	failures chan failure
}

// failure is a decision that a model on trial could not make.
type failure struct {
	record protocol.Record
	cause  error
}

// New joins an updater to a controller that does not run yet, and swaps in the last update if there is one.
func New(c *control.Controller, options Options) (*Updater, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	u := &Updater{
		Options: options, controller: c, configured: c.Model(), folder: folder(filepath.Join(options.StateDir, folderName)),
		arrivals: make(chan *transfer, 1), failures: make(chan failure, 1),
	}
	if err := u.resume(); err != nil {
		return nil, err
	}
	c.Handle(protocol.UpdateModelTopic, u.receiveModel)
	c.Handle(protocol.UpdatePartTopic, u.receivePart)
	c.Observe(u.observe)
	u.describe()
	return u, nil
}

// resume picks the model to start with.
func (u *Updater) resume() (err error) {
	u.ledger, err = u.folder.read()
	if errors.Is(err, errLedgerNewer) {
		return err
	} else if err != nil {
		// Which orders were obeyed is lost, so none from before now may be.
		u.ledger = ledger{Configured: u.configured.ID(), Newest: u.controller.Now(), Last: u.result("", protocol.RolledBack, err.Error())}
		u.unsaved = true
	}
	l := &u.ledger
	if l.Configured != u.configured.ID() {
		u.unsaved = l.Configured != ""
		if len(l.Models) > 0 {
			u.Logger.Warn("the configured model has changed, and takes the place of the update", "update", l.Models[0].ID, "model", u.configured.ID())
		}
		*l = ledger{Configured: u.configured.ID(), Newest: l.Newest}
	}
	var dropped error
	for len(l.Models) > 0 {
		err := u.start(l.Models[0])
		if err == nil {
			break
		}
		dropped = cmp.Or(dropped, fmt.Errorf("model %s was dropped: %w", l.Models[0].ID, err))
		l.Models, l.Starts = l.Models[1:], 0
		u.unsaved = u.unsaved || !errors.Is(err, errUntrusted) // a start without the keys forgets nothing
	}
	if dropped != nil {
		l.Last = u.result(l.Last.ID, protocol.RolledBack, dropped.Error())
	}
	l.Models = slices.DeleteFunc(l.Models, func(e entry) bool { return !u.trusts(e) })
	u.last = l.Last
	u.catchUp()
	u.folder.sweep()
	return nil
}

var errUntrusted = errors.New("its key is not trusted any more")

func (u *Updater) trusts(e entry) bool { return slices.Contains(u.Keys.Fingerprints(), e.Key) }

func (u *Updater) start(e entry) error {
	switch {
	case !u.trusts(e):
		return errUntrusted
	case !e.Proven && u.ledger.Starts >= maxStarts:
		return fmt.Errorf("with it the controller ended abruptly %d times in a row, each within %d minutes", maxStarts, steadyAfter/time.Minute)
	case !e.Proven: // counted first, since loading it may be what ends the process
		u.ledger.Starts++
		u.unsaved = true
		u.catchUp()
	}
	m, err := u.folder.load(e.ID)
	if err != nil {
		return err
	}
	makeRoom(len(m.Bytes()))
	return u.controller.SetModel(m)
}

// makeRoom raises the process's soft memory limit, which was set for the configured model, so that a much larger one cannot keep the collector busy.
func makeRoom(modelBytes int) {
	debug.SetMemoryLimit(max(debug.SetMemoryLimit(-1), 8<<20+6*int64(modelBytes)))
}

// commit makes next the ledger, unless it cannot be written.
func (u *Updater) commit(next ledger) error {
	if err := u.folder.write(next); err != nil {
		return err
	}
	u.ledger, u.unsaved = next, false
	return nil
}

// catchUp writes a change that could not wait for the disk.
func (u *Updater) catchUp() {
	if !u.unsaved {
		return
	}
	if err := u.commit(u.ledger); err != nil {
		u.Logger.Error("the state of the updates cannot be saved", "cause", err)
	}
}

// Run does the slow work beside the controller's goroutine, until ctx ends.
func (u *Updater) Run(ctx context.Context) {
	chores := time.NewTicker(steadyAfter)
	defer chores.Stop()
	for {
		select {
		case t := <-u.arrivals:
			u.examine(ctx, t)
		case f := <-u.failures:
			u.judge(ctx, f)
		case <-chores.C:
			_ = u.controller.Do(ctx, func() { u.Steady(); u.dropStaleTransfer() }) // it fails only at the end
		case <-ctx.Done():
			return
		}
	}
}

// Steady notes that this start has not ended abruptly. Call it after a clean stop.
func (u *Updater) Steady() {
	u.unsaved = u.unsaved || u.ledger.Starts > 0
	u.ledger.Starts = 0
	u.catchUp()
}

func (u *Updater) result(id string, outcome protocol.UpdateOutcome, reason string) protocol.UpdateResult {
	return protocol.UpdateResult{ID: id, Outcome: outcome, Reason: reason, Model: u.controller.Model().ID(), Time: u.controller.Now().UTC().Truncate(time.Second)}
}

// report ends a transfer or a trial.
func (u *Updater) report(result protocol.UpdateResult) {
	u.last = result
	if result.Outcome != protocol.Refused { // anyone can cause refusals, and the controller logs those sparingly
		u.Logger.Info("update", "outcome", result.Outcome, "model", result.Model, "reason", result.Reason)
	}
	u.describe()
	u.publish(result)
}

func (u *Updater) publish(result protocol.UpdateResult) {
	if payload, err := json.Marshal(result); err == nil {
		u.controller.Publish(message.Message{Topic: protocol.UpdateResultTopic, Payload: payload})
	}
}

func (u *Updater) describe() {
	detail := protocol.UpdateDetail{TrustedKeys: u.Keys.Fingerprints(), Configured: u.configured.ID(), Previous: u.previousID(), OnTrial: u.ledger.onTrial()}
	if u.last.Outcome != "" {
		detail.Last = new(u.last)
	}
	alarm := ""
	if u.ledger.Last.Outcome == protocol.RolledBack {
		alarm = "rolled back: " + u.ledger.Last.Reason
	}
	u.controller.SetDetail(protocol.UpdateKey, detail)
	u.controller.SetAlarm(protocol.UpdateKey, alarm)
}
