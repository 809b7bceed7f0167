package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

// maxUnsentValues of contexts and decisions share one write to the disk.
const maxUnsentValues = 10_000

// requests is the driver that decides on request.
type requests struct {
	*Controller
	rule     *model.Rule
	decision problem.Decision
	// items are the new ones as they were last added to, and added those of them that the running model lacks.
	// Both are kept, so that none is lost when a model that knows it is rolled back.
	items model.NewItems
	added []string
	// unsent answers wait for their commit. A repeated request is there twice.
	unsent []*protocol.Record
	values int
}

func newRequests(c *Controller) *requests {
	r := &requests{Controller: c}
	c.Handle(message.Request, r.receive)
	return r
}

func (r *requests) SetModel(m *model.Model, history *input.History) error {
	extended, added := r.items.AddTo(m)
	rule, err := extended.NewRule()
	if err != nil {
		return err
	}
	if !rule.OnRequest() {
		return errors.New("this model decides on a schedule, and the running one on request")
	}
	r.Tick()
	r.rule = rule
	r.decision = problem.Decision{}
	r.added = added
	history.Pack() // a chain of shops has thousands of series
	history.SetProblem(extended.Parts().Problem)
	return nil
}

func (r *requests) receive(m message.Message) error {
	if len(m.Payload) == 0 {
		return nil // a retained request is being cleared
	}
	err := r.answer(m)
	if err != nil {
		r.Tick() // replies keep the order of their requests
		r.Publish(errorReply(findID(m.Payload), err))
	}
	return err
}

func (r *requests) answer(m message.Message) error {
	if len(m.Payload) > message.MaxPayload {
		return input.ErrOversized
	}
	var request struct {
		ID      json.RawMessage `json:"id"`
		Context map[string]any  `json:"context"`
	}
	if err := input.ParseObject(m.Payload, &request, false); err != nil {
		return err
	}
	id, err := canonicalID(request.ID)
	if err != nil {
		return err
	}
	record, err := r.earlier(id)
	switch {
	case err != nil:
		return fmt.Errorf("the log cannot be read: %w", err)
	case record != nil:
		// Both were decoded, so the order of keys and the spelling of numbers do not count.
		if !maps.EqualFunc(record.Context, request.Context, reflect.DeepEqual) {
			return fmt.Errorf("this id was answered at %s for another context: give a new request a new id", record.Time.Format(time.RFC3339))
		}
	case m.Retained:
		return input.ErrRetained
	case r.now.Doubt != "" && len(r.history.Names) > 0:
		return fmt.Errorf("the history cannot be read now: %s", r.now.Doubt)
	default:
		record, err = r.decide(id, request.Context)
		if err != nil {
			return err
		}
	}
	r.unsent = append(r.unsent, record)
	r.values += len(record.Context) + len(record.Decision) + len(m.Payload)/64
	if r.values > maxUnsentValues {
		r.Tick()
	}
	return nil
}

func (r *requests) earlier(id json.RawMessage) (*protocol.Record, error) {
	i := slices.IndexFunc(r.unsent, func(record *protocol.Record) bool { return string(record.RequestID) == string(id) })
	if i >= 0 {
		return r.unsent[i], nil
	}
	record, err := r.journal.store.Answered(id)
	if err != nil {
		r.noteStore(err)
	}
	return record, err
}

func (r *requests) decide(id json.RawMessage, context map[string]any) (*protocol.Record, error) {
	if r.history.Metered() {
		r.Tick()
		r.history.Settle(r.now)
	}
	record := &protocol.Record{Time: r.now.UTC().Truncate(time.Millisecond), Model: r.model.ID(), Basis: json.RawMessage("{}")}
	undo, err := r.admitIntroduced(context)
	if err != nil {
		return nil, err
	}
	record.Answer, err = answer(r.rule, &r.decision, context, r.history.AsOf(record.Time))
	if err != nil {
		undo()
		record.Answer = &protocol.Answer{RequestID: id, Context: context}
		r.observe(*record, err)
		return nil, err
	}
	if r.added != nil {
		record.Notes = append(record.Notes, problem.NewItemsNote(r.added))
	}
	r.remember(record.Time)
	record.ID, record.RequestID = r.nextID(), id
	r.journal.add(record)
	return record, nil
}

// remember puts what the rule keeps of its last decision into the history, for later ones to read.
func (r *requests) remember(at time.Time) {
	rememberer, ok := r.rule.Decoder().(problem.Rememberer)
	if !ok {
		return
	}
	rememberer.Remember(&r.decision, r.history.AsOf(at), func(name string, point series.Point) {
		if len(r.unsent) > 0 && !slices.Contains(r.history.Series(name).Between(point.Start, point.End), point) {
			r.Tick() // the log must show that the earlier requests did not see this value
		}
		r.history.Put(name, point)
	})
}

// answer is the step that a request and its replay share.
func answer(rule *model.Rule, decision *problem.Decision, context map[string]any, view series.View) (*protocol.Answer, error) {
	decision.Notes = decision.Notes[:0]
	if err := host.Recovered(func() error { return rule.Decide(decision, problem.Request{Context: context, History: view}) }); err != nil {
		return nil, err
	}
	notFinite := func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }
	if len(decision.Values) != len(decision.Names) || slices.ContainsFunc(decision.Values, notFinite) {
		return nil, errors.New("the model gave values that are not usable numbers")
	}
	a := &protocol.Answer{
		Context: context, Decision: make(map[string]float64, len(decision.Names)),
		Binding: slices.Clone(decision.Binding), Notes: slices.Clone(decision.Notes), Measures: maps.Clone(decision.Measures),
	}
	for i, name := range decision.Names {
		a.Decision[name] = decision.Values[i]
	}
	// JSON has no NaN.
	maps.DeleteFunc(a.Measures, func(_ string, value float64) bool { return notFinite(value) })
	if !slices.ContainsFunc(decision.Raw, notFinite) {
		a.Raw = slices.Clone(decision.Raw)
	}
	return a, nil
}

// tick logs the new answers in one write, and then sends them.
func (r *requests) Tick() time.Duration {
	unsent := r.unsent
	fresh := slices.Clone(r.journal.waiting)
	r.unsent, r.values = nil, 0
	var err error
	if len(fresh) > 0 {
		err = r.commit()
		r.journal.waiting = nil // an answer that was not sent was not decided
	}
	for _, record := range unsent {
		if err != nil && slices.Contains(fresh, record) {
			r.Publish(errorReply(record.RequestID, fmt.Errorf("the log cannot be written: %w", err)))
			continue
		}
		r.PublishJSON(message.Message{Topic: message.Decision}, reply(record))
	}
	for _, record := range fresh {
		if err == nil {
			r.health.counts.Decisions++
			r.observe(*record, nil)
		}
	}
	return time.Second
}

func reply(record *protocol.Record) map[string]any {
	fields := map[string]any{}
	for name, value := range record.Measures {
		fields[name] = value
	}
	fields["id"] = record.RequestID
	fields["decision"] = record.Decision
	fields["decision_id"] = record.ID
	fields["model"] = record.Model
	for name, texts := range map[string][]string{"binding": record.Binding, "notes": record.Notes} {
		if len(texts) > 0 {
			fields[name] = texts
		}
	}
	return fields
}

func errorReply(id json.RawMessage, cause error) message.Message {
	payload, _ := json.Marshal(struct { // id is valid JSON or nil
		ID    json.RawMessage `json:"id"`
		Error string          `json:"error"`
	}{id, fmt.Sprintf("%.1000s", cause.Error())})
	return message.Message{Topic: message.Decision, Payload: payload}
}

func (r *requests) Settings() any                { return nil }
func (r *requests) RestoreSettings([]byte) error { return nil }
func (r *requests) Announce()                    {}
func (r *requests) Describe(*protocol.Status)    {}
func (r *requests) Stop()                        { r.Tick() }

func (r *requests) ReceiveSeries(name string, m message.Message) error {
	r.Tick() // the log must show that the requests so far did not see these values
	return r.history.Receive(name, m, r.now, input.SeriesRules{})
}
