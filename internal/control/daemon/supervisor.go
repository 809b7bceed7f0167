package daemon

import (
	"context"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/link/mqtt"
)

const (
	// alarmOutput is the alarm that an output cannot be computed.
	alarmOutput = "output"
	// alarmDuplicateID is the alarm that two controllers have one id. Both raise it.
	alarmDuplicateID = "duplicate_id"

	// A controller that takes longer than statusTimeout to give its status is stuck.
	statusTimeout = 3 * time.Second
)

// supervisor watches a running controller and its link from other goroutines.
type supervisor struct {
	controller *control.Controller
	link       *mqtt.Link
	mapping    *mapping.Mapping
	releases   *releases
}

// serveGateway sends the keepalives, and releases the inverters if the control loop hangs. It never waits for that loop.
func (s supervisor) serveGateway(ctx context.Context) {
	everySecond(ctx, func(second int) {
		due := s.mapping.KeepalivesAt(second)
		if s.mapping.Lapsed() {
			due = append(due, s.releases.Current()...)
		}
		for _, m := range due {
			s.link.PublishUnmapped(m)
		}
	})
}

// linkAlarms is what the link and the mapping add to the status.
type linkAlarms struct {
	output, conflict string
	// standbyHeard changes the status with each notice, which shows the controller on standby that this one is alive.
	standbyHeard time.Time
}

// reportAlarms copies the linkAlarms into the status whenever they change.
func (s supervisor) reportAlarms(ctx context.Context) {
	var shown linkAlarms
	everySecond(ctx, func(int) {
		alarms := linkAlarms{output: s.mapping.OutputFault(), conflict: s.link.Conflict(), standbyHeard: s.link.StandbyHeard()}
		if alarms != shown {
			shown = alarms
			_ = s.controller.Do(ctx, func() { alarms.show(s.controller) }) // it fails only after a stop
		}
	})
}

func (a linkAlarms) show(c *control.Controller) {
	c.SetAlarm(alarmOutput, a.output)
	c.SetAlarm(alarmDuplicateID, a.conflict)
	var heard any
	if !a.standbyHeard.IsZero() {
		heard = a.standbyHeard.UTC().Truncate(time.Second)
	}
	c.SetDetail("standby_heard", heard)
}

// health is a web.Probe.
func (s supervisor) health(ctx context.Context) (web.Health, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	health := web.Health{Connected: s.link.Online(), Conflict: s.link.Conflict()}
	err := s.controller.Do(ctx, func() { health.Status = s.controller.Status() })
	return health, err
}

// everySecond calls task with the number of seconds so far, until ctx ends.
func everySecond(ctx context.Context, task func(second int)) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second := 1; ; second++ {
		select {
		case <-ticker.C:
			task(second)
		case <-ctx.Done():
			return
		}
	}
}
