package control_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var restaurant struct {
	sync.Once
	model *model.Model
}

func restaurantModel(t testing.TB) *model.Model {
	restaurant.Do(func() {
		data, err := models.Sample(t.TempDir(), "restaurant", 200)
		if err == nil {
			restaurant.model, _, err = models.Train(t.Context(), "../../examples/restaurant.toml", data, "train.method=alm-sgda", "train.epochs=5", "train.hidden=4")
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	return restaurant.model
}

type orderReply struct {
	Decision map[string]float64
	Notes    []string
	Error    string
}

func order(t *testing.T, r *simulate.Rig, payload string) (reply orderReply) {
	t.Helper()
	got := replies(r, message.Message{Topic: message.Request, Payload: []byte(payload)})
	if len(got) != 1 || json.Unmarshal([]byte(got[0]), &reply) != nil || (reply.Error == "") == (reply.Decision == nil) {
		t.Fatalf("the replies are %q", got)
	}
	return reply
}

func TestRealisedDemandEntersTheNextDecision(t *testing.T) {
	m, morning := restaurantModel(t), midnight.Add(7*time.Hour)
	r := simulate.NewRig(t, control.Options{Model: m}, morning)
	tomorrow := maps.Clone(m.Parts().Example)
	tomorrow["date"] = "2026-06-11"
	context, _ := json.Marshal(tomorrow)
	ask := func(id int) orderReply { return order(t, r, fmt.Sprintf(`{"id": %d, "context": %s}`, id, context)) }
	blind := ask(1)
	if len(blind.Notes) == 0 {
		t.Fatalf("without history, the reply is %+v", blind)
	}

	history := series.NewHistory(berlin, m.Parts().Problem.Sources())
	sold := func(name string, day int, value float64) {
		history.Series(name).Put(series.Point{Start: series.Midnight(morning, day).Unix(), End: series.Midnight(morning, day+1).Unix(), Value: value})
	}
	for i, source := range m.Parts().Problem.Sources() {
		for day := -40; day < 0; day++ {
			value := float64(5 + i - day%3)
			r.Receive(message.Message{Topic: message.Input + source.Name, Payload: fmt.Appendf(nil, `[{"start": %q, "value": %v}]`, series.Midnight(morning, day).Format(time.RFC3339), value)})
			sold(source.Name, day, value)
		}
		// Today's sales come as a running total.
		r.SendAll(simulate.Reading(message.Input+source.Name, 3), simulate.Reading(message.Input+source.Name, 12))
		sold(source.Name, 0, 12)
	}
	r.Wait(time.Minute)
	r.Kill()
	r.Clock.Advance(24 * time.Hour)
	r.Start()

	rule, err := m.NewRule()
	var want problem.Decision
	if err == nil {
		err = rule.Decide(&want, problem.Request{Context: tomorrow, History: history.AsOf(r.Clock.Time())})
	}
	got := ask(2)
	if err != nil || len(got.Notes) > 0 || maps.Equal(got.Decision, blind.Decision) {
		t.Fatalf("the reply is %+v, %v", got, err)
	}
	for i, name := range want.Names {
		if got.Decision[name] != want.Values[i] {
			t.Errorf("the reply is %+v, want %v", got, want.Values)
		}
	}
	if simulate.Replay(t, r.Options.StateDir) != 2 {
		t.Fatal("the decisions do not replay")
	}
}

// FuzzPayloadOfARequest checks that each request gets one reply, and that an order fits the room.
func FuzzPayloadOfARequest(f *testing.F) {
	m := restaurantModel(f)
	context, _ := json.Marshal(m.Parts().Example)
	for _, seed := range []string{string(context), `{}`, `{"weekday": "Blursday", "temperature": 1e300, "is_closed": true}`, `{"room": -5}`, `{"room.limit": 20, "lamb.on_hand": 3, "fish.max_order": 2, "date": "2026-06-11"}`} {
		f.Add(`{"id": "a", "context": ` + seed + `}`)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		if payload == "" {
			return // it clears a retained request
		}
		reply, total := order(t, simulate.NewRig(t, control.Options{Model: m}, midnight), payload), 0.0
		for _, value := range reply.Decision {
			total += math.Abs(value)
		}
		if total > 150+1e-6 {
			t.Fatalf("the reply is %+v", reply)
		}
	})
}
