package drift

import (
	"context"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// The keys in a controller's status.
const (
	DetailKey    = "drift"
	InputsAlarm  = "drift_inputs"
	ResultsAlarm = "drift_results"
)

// interval is how often the days are assessed. Their values can come late, or be revised.
const interval = 6 * time.Hour

// Monitor keeps a controller's status up to date. It works beside the controller's goroutine.
type Monitor struct {
	controller *control.Controller
	log        statedir.Live
	due        chan job
	// last is the controller's goroutine's.
	last job
}

type job struct {
	model *model.Model
	now   time.Time
}

// NewMonitor joins a monitor to a controller that does not run yet.
func NewMonitor(c *control.Controller) *Monitor {
	m := &Monitor{controller: c, log: c.Store().Live(), due: make(chan job, 1)}
	c.Observe(func(protocol.Record, error) {
		next := (job{c.Model(), c.Now()})
		if next.model != m.last.model || next.now.Sub(m.last.now).Abs() >= interval {
			select {
			case m.due <- next:
				m.last = next
			default:
			}
		}
	})
	return m
}

// Run assesses after a decision, if the model is new or the interval has passed, until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for c := m.controller; ; {
		select {
		case j := <-m.due:
			report, ok := m.assess(j)
			_ = c.Do(ctx, func() { // it fails only at the end
				if !ok || c.Model() != j.model {
					return
				}
				c.SetDetail(DetailKey, report)
				c.SetAlarm(InputsAlarm, report.InputsAlarm())
				c.SetAlarm(ResultsAlarm, report.ResultsAlarm())
			})
		case <-ctx.Done():
			return
		}
	}
}

// assess fails quietly: a log that cannot be read and a model that panics have alarms of their own.
func (m *Monitor) assess(j job) (report Report, ok bool) {
	defer func() { _ = recover() }()
	report, err := Assess(j.model, m.log, j.now)
	return report, err == nil
}
