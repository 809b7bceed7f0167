package simulate

import (
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	_ "github.com/edgerule/edgerule/internal/kind" // registers the kinds
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// PublishedPricesSpec is a 10 kWh, 5 kW battery on day-ahead prices, which needs no training.
const PublishedPricesSpec = `kind = "battery"
[data]
timezone = "Europe/Berlin"
[series.price]
unit = "EUR/MWh"
known = "day-ahead"
published_at = "13:00"
[battery]
capacity_kwh = 10
charge_kw = 5
discharge_kw = 5
charge_efficiency = 0.95
discharge_efficiency = 0.95
soc_min_percent = 10
soc_max_percent = 90
wear_per_mwh = 2
`

// Solver returns the model that solves a spec on its published prices, with keys overridden as "section.key=value".
func Solver(t testing.TB, specText string, set ...string) *model.Model {
	t.Helper()
	document, err := spec.Parse("spec", []byte(specText))
	must(t, err)
	for _, assignment := range set {
		must(t, document.Set(assignment))
	}
	p, err := model.ParseProblem(document)
	must(t, err)
	m, err := model.New(model.Parts{Problem: p, Decoder: battery.Solve})
	must(t, err)
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Rig is a test's controller without a broker. It keeps the last message on each topic.
type Rig struct {
	*control.Controller
	Clock   *Clock
	Options control.Options
	// OnPublish, if set, sees every message.
	OnPublish func(message.Message)

	t     testing.TB
	mutex sync.Mutex
	last  map[string]message.Message
}

// NewRig starts a controller at a time. It fills in the options' clock, publisher and, if empty, state directory.
func NewRig(t testing.TB, options control.Options, at time.Time) *Rig {
	t.Helper()
	r := &Rig{Clock: NewClock(at), Options: options, t: t}
	r.Options.Clock = r.Clock
	r.Options.Publisher = publisher{r}
	if options.StateDir == "" {
		r.Options.StateDir = t.TempDir()
	}
	r.Start()
	t.Cleanup(r.Kill)
	return r
}

type publisher struct{ *Rig }

func (p publisher) Publish(m message.Message) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.last[m.Topic] = m
	if p.OnPublish != nil {
		p.OnPublish(m)
	}
}

// Start starts a controller after Kill or Close, on the same state directory.
func (r *Rig) Start() {
	r.t.Helper()
	var err error
	r.last = map[string]message.Message{}
	r.Controller, err = control.New(r.Options)
	must(r.t, err)
	r.Announce()
}

// Kill ends the controller as a power cut does.
func (r *Rig) Kill() {
	if r.Controller != nil {
		r.Store().Close()
	}
}

// Send delivers a payload, and has the controller act on it.
func (r *Rig) Send(topic, payload string) {
	r.SendAll(message.Message{Topic: topic, Payload: []byte(payload)})
}

// SendAll delivers messages, and then has the controller act on them.
func (r *Rig) SendAll(messages ...message.Message) {
	for _, m := range messages {
		r.Receive(m)
	}
	r.Tick()
}

// SendSeries sends values that last for step each, from start on.
func (r *Rig) SendSeries(name string, start time.Time, step time.Duration, values ...float64) {
	part := remote.Part{Name: name}
	for _, value := range values {
		part.Points = append(part.Points, series.Point{Start: start.Unix(), End: start.Add(step).Unix(), Value: value})
		start = start.Add(step)
	}
	r.SendAll(remote.Messages(part)...)
}

// Wait lets time pass, and then delivers messages and has the controller act.
func (r *Rig) Wait(d time.Duration, messages ...message.Message) {
	r.Clock.Advance(d)
	r.SendAll(messages...)
}

// Last returns the last message on a topic, if there was one.
func (r *Rig) Last(topic string) (m message.Message, ok bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	m, ok = r.last[topic]
	return m, ok
}

// Decode reads the last message on a topic into target.
func (r *Rig) Decode(topic string, target any) {
	r.t.Helper()
	m, ok := r.Last(topic)
	if !ok {
		r.t.Fatalf("nothing was published on %s", topic)
	}
	must(r.t, json.Unmarshal(m.Payload, target))
}

// Setpoint returns the last one that was published.
func (r *Rig) Setpoint() (setpoint message.SetpointPayload) {
	r.t.Helper()
	r.Decode(message.Setpoint, &setpoint)
	return setpoint
}

// Plan returns the last one that was published.
func (r *Rig) Plan() (plan message.PlanPayload) {
	r.t.Helper()
	r.Decode(message.Plan, &plan)
	return plan
}

// Log returns the log as it is exported.
func (r *Rig) Log() []protocol.Record {
	r.t.Helper()
	return Log(r.t, r.Options.StateDir)
}

// Log returns a state directory's log as it is exported.
func Log(t testing.TB, stateDir string) (records []protocol.Record) {
	t.Helper()
	reader, err := statedir.OpenReader(stateDir)
	must(t, err)
	defer reader.Close()
	must(t, reader.Export(func(record protocol.Record) error {
		records = append(records, record)
		return nil
	}))
	return records
}

// Replay fails the test if a decision in a state directory's log comes out differently, and returns how many match.
func Replay(t testing.TB, stateDir string) (matched int) {
	t.Helper()
	must(t, control.Replay(stateDir, func(r control.Replayed) {
		if r.Difference != "" {
			t.Errorf("the decision of %v differs in a replay: %s", r.Record.Time, r.Difference)
		} else if r.Skipped == "" {
			matched++
		}
	}))
	return matched
}
