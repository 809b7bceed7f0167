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
	var shown time.Time
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		conflict := d.Link.Conflict()
		heard := d.Link.StandbyHeard()
		if conflict == raised && heard.Equal(shown) {
			continue
		}
		raised = conflict
		shown = heard
		_ = d.Controller.Do(ctx, func() { d.showConflict(conflict, heard) }) // it fails only at the end
	}
}

// showConflict changes the status with each notice, which tells the one that stands by that this one is alive.
func (d *Daemon) showConflict(conflict string, heard time.Time) {
	d.Controller.SetAlarm(alarmDuplicateID, conflict)
	var detail any
	if !heard.IsZero() {
		detail = heard.UTC().Truncate(time.Second)
	}
	d.Controller.SetDetail("standby_heard", detail)
}
