package update

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
)

// resume reads the ledger, and starts the newest of its models that can run.
func (u *Updater) resume() (err error) {
	u.ledger, err = u.folder.read()
	if errors.Is(err, errLedgerNewer) {
		return err
	}
	if err != nil {
		// The time of the last update is lost, so anything signed before now could be a replay.
		u.ledger = ledger{Configured: u.configured.ID(), Newest: u.controller.Now(), Last: u.result("", protocol.RolledBack, err.Error())}
		u.unsaved = true
	}
	if u.ledger.Configured != u.configured.ID() {
		u.forgetUpdates()
	}
	u.startNewest()
	u.ledger.Models = slices.DeleteFunc(u.ledger.Models, func(e entry) bool { return !u.trusts(e) })
	u.last = u.ledger.Last
	u.savePending()
	u.folder.removeUnused()
	return nil
}

// forgetUpdates makes a newly configured model the running one. The guard against replays stays.
func (u *Updater) forgetUpdates() {
	old := u.ledger
	if len(old.Models) > 0 {
		u.Logger.Warn("the configured model has changed, and replaces the update", "update", old.Models[0].ID, "model", u.configured.ID())
	}
	u.unsaved = old.Configured != ""
	u.ledger = ledger{Configured: u.configured.ID(), Newest: old.Newest}
}

// startNewest drops models from the ledger until one starts, or only the configured one is left.
func (u *Updater) startNewest() {
	var dropped error
	for len(u.ledger.Models) > 0 {
		newest := u.ledger.Models[0]
		err := u.start(newest)
		if err == nil {
			break
		}
		dropped = cmp.Or(dropped, fmt.Errorf("model %s was dropped: %w", newest.ID, err))
		u.ledger.dropRunning()
		// A start without the keys must not forget the model on the disk.
		if !errors.Is(err, errUntrusted) {
			u.unsaved = true
		}
	}
	if dropped != nil {
		u.ledger.Last = u.result(u.ledger.Last.ID, protocol.RolledBack, dropped.Error())
	}
}

var errUntrusted = errors.New("its key is not trusted any more")

func (u *Updater) trusts(e entry) bool { return slices.Contains(u.Keys.Fingerprints(), e.Key) }

func (u *Updater) start(e entry) error {
	switch {
	case !u.trusts(e):
		return errUntrusted
	case !e.Proven && u.ledger.Starts >= maxStarts:
		return fmt.Errorf("with it the controller ended abruptly %d times in a row, each within %d minutes", maxStarts, stableAfter/time.Minute)
	case !e.Proven: // counted first, since loading the model may crash the process
		u.ledger.Starts++
		u.save()
	}
	m, err := u.folder.load(e.ID)
	if err != nil {
		return err
	}
	raiseMemoryLimit(len(m.Bytes()))
	return u.controller.SetModel(m)
}
