package daemon

import (
	"context"
	"time"
)

// alarmDuplicateID is the key of the alarm that two controllers have one id. Both raise it.
const alarmDuplicateID = "duplicate_id"

// reportConflicts keeps that alarm up to date until ctx ends.
func (d *Daemon) reportConflicts(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	raised := ""
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		conflict := d.Link.Conflict()
		if conflict != raised {
			raised = conflict
			_ = d.Controller.Do(ctx, func() { d.Controller.SetAlarm(alarmDuplicateID, conflict) }) // it fails only at the end
		}
	}
}
