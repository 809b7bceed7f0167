package update

import (
	"context"
	"errors"
	"fmt"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

func (u *Updater) previousID() string {
	models := u.ledger.Models
	switch len(models) {
	case 0:
		return ""
	case 1:
		return u.configured.ID()
	default:
		return models[1].ID
	}
}

// loadPrevious returns the model before the running one. If its file is lost, the configured model takes its place.
func (u *Updater) loadPrevious() (*model.Model, error) {
	models := u.ledger.Models
	if len(models) == 0 {
		return nil, errors.New("the controller runs its configured model, and has none before it")
	}
	if len(models) > 1 && u.previous == nil {
		var err error
		u.previous, err = u.folder.load(models[1].ID)
		if err != nil {
			u.Logger.Warn("the previous model is lost", "cause", err)
			u.ledger.Models = models[:1]
		}
	}
	if len(u.ledger.Models) == 1 {
		return u.configured, nil
	}
	return u.previous, nil
}

// observe follows a model on trial. It runs during a decision, so it leaves a rollback to Run.
func (u *Updater) observe(record protocol.Record, cause error) {
	if !u.ledger.onTrial() || record.Model != u.ledger.Models[0].ID {
		return
	}
	planned := record.Command == nil || record.Source == "plan"
	switch {
	case cause != nil:
		select {
		case u.failures <- failure{record, cause}:
		default:
		}
	case planned && record.Time.Sub(u.ledger.Models[0].Since) >= trialTime:
		u.ledger = u.ledger.withRunning(func(e *entry) { e.Proven = true })
		u.ledger.Starts = 0
		u.previous = nil
		u.save()
		u.updateStatus()
	}
}

// rollBackIfAtFault rolls back if the previous model can make the decision that failed. If it cannot either, the input is at fault.
func (u *Updater) rollBackIfAtFault(ctx context.Context, f failure) {
	var (
		here     site
		previous *model.Model
	)
	_ = u.controller.Do(ctx, func() { // it fails only after a stop
		if u.ledger.onTrial() && f.record.Model == u.ledger.Models[0].ID {
			previous, _ = u.loadPrevious()
			here = u.site()
		}
	})
	if previous == nil || here.try(previous, []protocol.Record{f.record})[0].err != nil {
		return
	}
	_ = u.controller.Do(ctx, func() {
		if err := u.controller.SetModel(previous); err != nil {
			u.Logger.Error("the previous model cannot be started", "cause", err)
			return
		}
		// The swap comes before the write. After a power cut between them, the model fails and is dropped again.
		u.ledger.Last = u.result(u.ledger.Last.ID, protocol.RolledBack, fmt.Sprintf("model %s could not decide: %.300s", f.record.Model, f.cause))
		u.ledger.dropRunning()
		u.previous = nil
		u.save()
		u.report(u.ledger.Last)
	})
	u.folder.removeUnused()
}
