package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// examine runs beside the controller's goroutine, which it needs only for the swap.
func (u *Updater) examine(ctx context.Context, t *transfer) {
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
	_ = u.controller.Do(ctx, func() { // after a stop, the next start sweeps the file away
		u.transfer = nil
		if err == nil {
			err = u.obey(t, m)
		}
		if err != nil {
			u.Logger.Warn("update refused", "cause", err)
			u.report(u.result(t.id, protocol.Refused, err.Error()))
		}
	})
	u.folder.sweep()
}

// obey carries out an order that has passed every check.
func (u *Updater) obey(t *transfer, m *model.Model) (err error) {
	c := u.controller
	next := u.ledger
	outcome := protocol.Installed
	next.Newest = t.header.SignedAt
	unchanged := m != nil && m.ID() == c.Model().ID()
	switch {
	case !t.header.SignedAt.After(u.ledger.Newest):
		if m != nil && !unchanged {
			return errors.New("the file is a replay of a model that has just been rolled back")
		}
		u.report(u.result(t.id, protocol.Unchanged, ""))
		return nil
	case unchanged:
		next, outcome = next.withRunning(func(e *entry) { e.Key = t.header.Key }), protocol.Unchanged
	case t.header.Rollback:
		m, err = u.loadPrevious()
		if err != nil {
			return err
		}
		next.Models, next.Starts = next.Models[1:], 0
	default:
		next.Models = append([]entry{{ID: m.ID(), Key: t.header.Key, Since: c.Now().UTC()}}, next.Models[:min(len(next.Models), 1)]...)
		next.Starts = 0
	}
	before := u.ledger
	next.Last = u.result(t.id, outcome, "")
	next.Last.Model = m.ID()
	if err := u.commit(next); err != nil {
		return err
	}
	if outcome == protocol.Installed {
		if err := c.SetModel(m); err != nil {
			u.ledger, u.unsaved = before, true
			u.catchUp()
			return fmt.Errorf("the model cannot be started: %w", err)
		}
		u.previous = nil
	}
	u.report(next.Last)
	return nil
}
