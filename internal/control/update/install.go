package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// verifyAndInstall checks a whole signed file on Run's goroutine, and needs the controller's only for the swap.
func (u *Updater) verifyAndInstall(ctx context.Context, t *transfer) {
	var here site
	if u.controller.Do(ctx, func() { here = u.site() }) != nil {
		return
	}
	m, err := t.header.Open(t.file)
	if m != nil && m.ID() != here.running.ID() {
		err = here.accepts(m, t.header.SiteChanged)
		if err == nil {
			err = u.folder.put(modelFile(m.ID()), m.Bytes())
		}
	}
	_ = u.controller.Do(ctx, func() { // after a stop, the next start removes the file
		u.transfer = nil
		if err == nil {
			err = u.apply(t, m)
		}
		if err != nil {
			u.Logger.Warn("update refused", "cause", err)
			u.report(u.result(t.id, protocol.Refused, err.Error()))
		}
	})
	u.folder.removeUnused()
}

// apply carries out a signed order that has passed every check. The model is nil for a rollback.
func (u *Updater) apply(t *transfer, m *model.Model) (err error) {
	runsAlready := m != nil && m.ID() == u.controller.Model().ID()
	if !t.header.SignedAt.After(u.ledger.Newest) {
		if m != nil && !runsAlready {
			return errors.New("the file is a replay of a model that has just been rolled back")
		}
		u.report(u.result(t.id, protocol.Unchanged, ""))
		return nil
	}
	next := u.ledger
	next.Newest = t.header.SignedAt
	outcome := protocol.Installed
	switch {
	case runsAlready:
		next = next.withRunning(func(e *entry) { e.Key = t.header.Key })
		outcome = protocol.Unchanged
	case t.header.Rollback:
		m, err = u.loadPrevious()
		if err != nil {
			return err
		}
		next.Models = u.ledger.Models // loadPrevious drops a model whose file is lost
		next.dropRunning()
	default:
		next.push(entry{ID: m.ID(), Key: t.header.Key, Since: u.controller.Now().UTC()})
	}
	next.Last = u.result(t.id, outcome, "")
	next.Last.Model = m.ID()
	before := u.ledger
	if err := u.commit(next); err != nil {
		return err
	}
	if outcome == protocol.Installed {
		if err := u.controller.SetModel(m); err != nil {
			u.ledger = before
			u.save()
			return fmt.Errorf("the model cannot be started: %w", err)
		}
		u.previous = nil
	}
	u.report(next.Last)
	return nil
}
