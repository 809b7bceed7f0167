package control_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var cournot struct {
	sync.Once
	model *model.Model
}

func requestRig(t *testing.T) *simulate.Rig {
	cournot.Do(func() {
		data, err := models.Sample(t.TempDir(), "cournot", 20)
		if err == nil {
			cournot.model, _, err = models.Train(t.Context(), "../../examples/cournot.toml", data, "game.utility=quadratic", "train.method=forecast")
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	return simulate.NewRig(t, control.Options{Model: cournot.model}, midnight)
}

func request(r *simulate.Rig, id string, scale float64) message.Message {
	context := map[string]any{}
	for name, value := range r.Model().Parts().Example {
		context[name] = value.(float64) * scale
	}
	text, _ := json.Marshal(context)
	return message.Message{Topic: message.Request, Payload: fmt.Appendf(nil, `{"context": %s, "id": %s}`, text, id)}
}

// replies returns the answers to requests that come together.
func replies(r *simulate.Rig, requests ...message.Message) (payloads []string) {
	r.OnPublish = func(m message.Message) {
		if m.Topic == message.Decision {
			payloads = append(payloads, string(m.Payload))
		}
	}
	r.SendAll(requests...)
	return payloads
}

func TestARequestIsLoggedAndAnswered(t *testing.T) {
	r := requestRig(t)
	r.SendAll(request(r, `"a"`, 1))
	var reply struct {
		ID       string
		Decision map[string]float64
		Gap      *float64 `json:"d_gap"`
	}
	r.Decode(message.Decision, &reply)
	log := r.Log()
	if reply.ID != "a" || len(reply.Decision) != 4 || reply.Gap == nil || math.Abs(*reply.Gap) > 1e-8 || len(log) != 1 || log[0].Decision["firm1_a"] != reply.Decision["firm1_a"] {
		t.Fatalf("the reply is %+v, and the log %+v", reply, log)
	}
	if simulate.Replay(t, r.Options.StateDir) != 1 {
		t.Fatal("it does not replay")
	}
}

func TestARepeatedIDGetsTheLoggedAnswer(t *testing.T) {
	r := requestRig(t)
	got := replies(r, request(r, `"A"`, 1), request(r, `"\u0041"`, 1), request(r, `1`, 1.1))
	r.Kill()
	r.Start()
	r.Clock.Advance(time.Hour)
	got = append(got, replies(r, request(r, `"A"`, 1))...)
	if len(got) != 4 || got[1] != got[0] || got[3] != got[0] || !strings.Contains(got[2], `"id":1`) || len(r.Log()) != 2 {
		t.Fatalf("the replies are %q", got)
	}
}

func TestARepeatedIDWithAnotherContextGetsAnError(t *testing.T) {
	r := requestRig(t)
	names := slices.Sorted(maps.Keys(r.Model().Parts().Example))
	spelt := func(field string) message.Message {
		var fields []string
		for _, name := range names {
			fields = append(fields, fmt.Sprintf(field, name))
		}
		slices.Reverse(names)
		return message.Message{Topic: message.Request, Payload: fmt.Appendf(nil, `{"id":7,"context":{%s}}`, strings.Join(fields, ","))}
	}
	first := replies(r, spelt(`%q:1`), spelt(`%q:2`))
	r.Kill()
	r.Start()
	later := replies(r, spelt(`%q:2`), spelt("\n %q : 1.0 "), spelt(`%q:10e-1`))
	if !strings.Contains(first[0], `"decision"`) || later[1] != first[0] || later[2] != first[0] || len(r.Log()) != 1 {
		t.Errorf("the same context gets %q, and then %q", first[0], later[1:])
	}
	for _, reply := range []string{first[1], later[0]} {
		if !strings.HasPrefix(reply, `{"id":7,"error"`) || !strings.Contains(reply, "another context") {
			t.Errorf("another context gets %s", reply)
		}
	}
}

func TestEveryRequestGetsAReply(t *testing.T) {
	r := requestRig(t)
	old := request(r, `"old"`, 1)
	old.Retained = true
	if got := replies(r, old); len(got) != 1 || !strings.HasPrefix(got[0], `{"id":"old","error":"a retained command`) {
		t.Errorf("a retained request got %q", got)
	}
	for payload, want := range map[string]string{
		`{"id": "a", "context": {}}`:                 `{"id":"a","error":`,
		`{"id": "b", "context": [1]}`:                `{"id":"b","error":"\"context\" cannot be a JSON array"}`,
		`{"id": "c", "context": {"fuel": 1`:          `{"id":"c","error":"malformed JSON: it is cut short"}`,
		`{"id": {}, "context": {}}`:                  `{"id":null,"error":"it needs an \"id\"`,
		`{"context": {}}`:                            `{"id":null,"error":"it needs an \"id\"`,
		`hello`:                                      `{"id":null,"error":"\"hello\" is not a JSON object"}`,
		`{"id": "` + strings.Repeat("x", 300) + `"}`: `{"id":null,"error":"the \"id\" is longer`,
		`{"id": 5, "context": "` + strings.Repeat("x", message.MaxPayload): `{"id":5,"error":"the payload is larger`,
	} {
		if got := replies(r, message.Message{Topic: message.Request, Payload: []byte(payload)}); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%.40q got %.200q, want %s", payload, got, want)
		}
	}
	if got := replies(r, request(r, `"a"`, 1)); !strings.Contains(got[0], `"decision":`) || len(r.Log()) != 1 {
		t.Fatalf("a corrected request got %q", got)
	}
}

func TestAModelOfTheOtherDriverIsRefused(t *testing.T) {
	asked, scheduled := requestRig(t), running(t, control.Options{}, cheapHour, 50)
	if asked.SetModel(scheduled.Model()) == nil || scheduled.SetModel(asked.Model()) == nil {
		t.Fatal("a model was accepted")
	}
	scheduled.Wait(5 * time.Second)
	wantSetpoint(t, scheduled, fillW, "plan", "")
}
