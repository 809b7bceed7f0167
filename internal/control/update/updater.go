// Package update installs models that arrive over the network. It verifies a signed file, checks that
// the model fits the site, tries it, swaps it in, and rolls back if it fails.
package update

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A model is on trial until it makes a decision this long after it was installed.
	trialTime = 24 * time.Hour
	// A model on trial is dropped after maxStarts starts in a row that crashed within stableAfter.
	maxStarts   = 3
	stableAfter = 10 * time.Minute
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

// Updater takes a controller's updates. Only the controller's goroutine touches its fields.
// Slow work goes through the channels to Run.
type Updater struct {
	Options
	controller *control.Controller
	configured *model.Model
	folder     folder
	ledger     ledger
	// previous is the model to go back to, once it has been needed.
	previous *model.Model
	// unsaved is true while the ledger has a change that is not on the disk.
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

// New attaches an updater to a controller that does not run yet, and swaps in the last update if there is one.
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
	u.updateStatus()
	return u, nil
}

// raiseMemoryLimit raises the process's soft memory limit, which was set for the configured model, so that a much larger one
// does not keep the garbage collector busy.
func raiseMemoryLimit(modelBytes int) {
	debug.SetMemoryLimit(max(debug.SetMemoryLimit(-1), 8<<20+6*int64(modelBytes)))
}

// commit writes next and makes it the ledger. It changes nothing if the write fails.
func (u *Updater) commit(next ledger) error {
	if err := u.folder.write(next); err != nil {
		return err
	}
	u.ledger = next
	u.unsaved = false
	return nil
}

// save writes the ledger, whose change already applies.
func (u *Updater) save() {
	u.unsaved = true
	u.savePending()
}

// savePending writes the ledger if it is unsaved. After a failure, the next call tries again.
func (u *Updater) savePending() {
	if !u.unsaved {
		return
	}
	if err := u.commit(u.ledger); err != nil {
		u.Logger.Error("the state of the updates cannot be saved", "cause", err)
	}
}

// Run does the slow work until ctx ends, so that it cannot delay a setpoint.
func (u *Updater) Run(ctx context.Context) {
	housekeeping := time.NewTicker(stableAfter)
	defer housekeeping.Stop()
	for {
		select {
		case t := <-u.arrivals:
			u.verifyAndInstall(ctx, t)
		case f := <-u.failures:
			u.rollBackIfAtFault(ctx, f)
		case <-housekeeping.C:
			_ = u.controller.Do(ctx, func() { // it fails only after a stop
				u.MarkStable()
				u.dropStaleTransfer()
			})
		case <-ctx.Done():
			return
		}
	}
}

// MarkStable records that this start did not crash. Call it after a clean stop.
func (u *Updater) MarkStable() {
	u.unsaved = u.unsaved || u.ledger.Starts > 0
	u.ledger.Starts = 0
	u.savePending()
}

func (u *Updater) result(id string, outcome protocol.UpdateOutcome, reason string) protocol.UpdateResult {
	return protocol.UpdateResult{ID: id, Outcome: outcome, Reason: reason, Model: u.controller.Model().ID(), Time: u.controller.Now().UTC().Truncate(time.Second)}
}

// report publishes the result that ends a transfer or a trial.
func (u *Updater) report(result protocol.UpdateResult) {
	u.last = result
	if result.Outcome != protocol.Refused { // anyone can cause refusals, so the controller rate-limits their log lines
		u.Logger.Info("update", "outcome", result.Outcome, "model", result.Model, "reason", result.Reason)
	}
	u.updateStatus()
	u.publish(result)
}

func (u *Updater) publish(result protocol.UpdateResult) {
	payload, err := json.Marshal(result)
	if err == nil {
		u.controller.Publish(message.Message{Topic: protocol.UpdateResultTopic, Payload: payload})
	}
}

// updateStatus shows the state of the updates in the controller's status.
func (u *Updater) updateStatus() {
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
