package driver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var badInput = []struct{ topic, payload, cause string }{
	{"in/soc", "fifty", "not a bare number"},
	{"in/soc", "57,5", "not a bare number"},
	{"in/soc", `{"value": 57}`, "not a bare number"},
	{"in/soc", "NaN", "not a plausible value"},
	{"in/soc", "0x10", "not a bare number"},
	{"in/soc", "-3", "0 to 100"},
	{"in/price", `[{"start": "2026-06-10T03:00:00Z", "value": 1}`, "cut short"},
	{"in/price", `[{"start": "2026-06-10T03:00:00", "value": 1}]`, "entry 1 of the list: its start, \"2026-06-10T03:00:00\", is not a time with an offset"},
	{"in/price", `[{"start": 1781053200, "value": 1}]`, `"start" cannot be a JSON number`},
	{"in/price", `[{"start": "2026-06-10T03:00:00Z", "price": 1}]`, `no "value"`},
	{"in/price", `[{"start": "2026-06-10T03:00:00Z", "value": 1e999}]`, "1e999"},
	{"in/price", `[{"start": "2026-06-10T03:00:00Z", "end": "2026-06-10T02:00:00Z", "value": 1}]`, "its end"},
	{"in/price", `[{"start": "2062-06-10T03:00:00Z", "value": 1}]`, "days ahead"},
	{"in/price", `[1, 2]`, "where an object belongs"},
	{"in/price", `[] []`, "more follows"},
	{"in/price", `{"start": "2026-06-10T03:00:00Z", "value": 1}`, "or a list"},
	{"in/price", strings.Repeat("[", 20_000), "depth"},
	{"in/price", strings.Repeat(" ", message.MaxPayload+1), "limit of 1024 KiB"},
	{"in/prices", "1", "the nearest is price"},
	{"availability", "perhaps", `"online"`},
	{"limit/charge_w", "-3000", "0 W or more"},
	{"set/reserve_percent", "120", "0 to 100"},
	{"set/override", `{"power_w": 100}`, `"until" or "duration_s"`},
	{"set/override", `{"power_kw": 1, "duration_s": 60}`, `unknown field "power_kw"`},
	{"set/override", `{"power_w": 100, "duration_s": 1e30}`, "24 hours"},
	{"request", `{"id": 1, "context": {}}`, "on a schedule"},
	{"sync", `{}`, `needs an "id"`},
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	before := r.Setpoint()
	for _, c := range badInput {
		r.Send(c.topic, c.payload)
		wantProblem(t, r, c.topic, c.cause)
	}
	r.Wait(5 * time.Second)
	var status protocol.Status
	r.Decode(message.Status, &status)
	if r.Setpoint().DecisionID != before.DecisionID || status.Counts.Refused != uint64(len(badInput)) {
		t.Fatalf("the setpoint is %+v, and the counts %+v", r.Setpoint(), status.Counts)
	}
}

func TestPayloadsAsDevicesWriteThem(t *testing.T) {
	for _, payload := range []string{"50", "50.0\r\n", " +5e1", `"50"`, "\ufeff50"} {
		r := newRig(t, control.Options{}, cheapHour)
		r.SendSeries("price", midnight, time.Hour, dayPrices()...)
		r.Send(message.Soc, payload)
		wantSetpoint(t, r, fillW, "plan", "")
	}
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send("in/price", `[
		{"start": "2026-06-10 05:00:00+02:00", "value": null},
		{"start": "2026-06-10T01:00:00.000Z", "value": 1},
		{"start": "2026-06-10T04:00:00+02:00", "end": "2026-06-10T05:00:00+02:00", "value": "7.5", "currency": "EUR"},
		{"start": "2026-06-10T03:00:00+02:00", "value": 900}]`)
	if slots := r.Plan().Slots; *slots[0].Price != 900 || *slots[1].Price != 7.5 || *slots[2].Price != 80 || r.Status().Counts.Refused > 0 {
		t.Fatalf("the plan's prices are %v, %v, %v; %+v", *slots[0].Price, *slots[1].Price, *slots[2].Price, r.Status().Problems)
	}
}

func TestASeriesHoldsNoMoreThanItsLimit(t *testing.T) {
	var set []string
	for i := range 199 {
		set = append(set, fmt.Sprintf(`series.s%d.known="live"`, i))
	}
	r := newRig(t, control.Options{}, cheapHour, set...)
	r.SendSeries("price", midnight, time.Second, slices.Repeat([]float64{1}, 1001)...)
	wantProblem(t, r, "in/price", "limit of 1000 values")
}

func TestAReceiptTellsWhatWasRefusedSinceTheLast(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	r.Send("in/price", "x")
	for _, refused := range []int{1, 0} {
		r.Send(message.Sync, `{"id": "a"}`)
		var receipt message.Receipt
		r.Decode(message.Synced, &receipt)
		if string(receipt.ID) != `"a"` || !receipt.Stored || len(receipt.Refused) != refused || !slices.Contains(receipt.Lacks, "price") {
			t.Fatalf("the receipt is %+v", receipt)
		}
	}
}

func TestInputPastTheLimitsIsDroppedAndCounted(t *testing.T) {
	r := newRig(t, control.Options{}, cheapHour)
	for range 4 { // two fill the room for long messages, and leave that for readings
		r.Deliver(message.Message{Topic: "in/price", Payload: make([]byte, message.MaxPayload-len("in/price"))})
	}
	for range 4996 {
		r.Deliver(soc(50))
	}
	r.Deliver(message.Message{Topic: message.Request, Payload: []byte(`{"id": 7}`)})
	if reply, _ := r.Last(message.Decision); !strings.HasPrefix(string(reply.Payload), `{"id":7,"error":"the controller is busy`) {
		t.Fatalf("a dropped request got %q", reply.Payload)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- r.Run(ctx) }()
	var counts protocol.Counts
	for deadline := time.Now().Add(time.Minute); counts.Received < 4096 && time.Now().Before(deadline); {
		if err := r.Do(ctx, func() { counts = r.Status().Counts }); err != nil {
			t.Fatal(err)
		}
	}
	stop()
	if err := <-stopped; err != nil || counts.Received != 4096 || counts.Dropped != 905 {
		t.Fatalf("the counts are %+v, %v", counts, err)
	}
	if r.Do(t.Context(), func() {}) == nil {
		t.Fatal("a stopped controller seems alive")
	}
}

// FuzzPayloads checks that no payload on any topic breaks a limit or a message's JSON.
func FuzzPayloads(f *testing.F) {
	topics := []string{
		"in/price", "in/soc", "in/battery_power", "in/grid_power", "availability", "limit/charge_w", "limit/discharge_w",
		"set/reserve_percent", "set/override", "request", "sync", "in/prices",
	}
	for _, c := range badInput {
		f.Add(uint8(slices.Index(topics, c.topic)), c.payload[:min(len(c.payload), 200)])
	}
	f.Add(uint8(0), `[{"start": "2026-06-10T03:00:00+02:00", "end": "2026-06-10T03:07:01+02:00", "value": -5}, {"start": "2026-06-10T05:00:00Z", "value": null}]`)
	f.Add(uint8(8), `{"power_w": -7000, "duration_s": 90}`)
	m := simulate.Solver(f, simulate.PublishedPricesSpec)
	f.Fuzz(func(t *testing.T, topic uint8, payload string) {
		r := simulate.NewRig(t, control.Options{Model: m}, cheapHour)
		r.OnPublish = func(m message.Message) {
			if !json.Valid(m.Payload) {
				t.Errorf("%s is not JSON: %s", m.Topic, m.Payload)
			}
		}
		r.Receive(soc(50))
		r.SendSeries("price", midnight, time.Hour, dayPrices()...)
		r.Send(topics[int(topic)%len(topics)], payload)
		status, setpoint := r.Status(), r.Setpoint()
		if percent := status.Inputs.SocPercent; !(math.Abs(setpoint.PowerW) <= 5000) || !setpoint.Logged || status.Alarms["model"] != "" ||
			percent != nil && math.Abs(socAfter(*percent, setpoint.PowerW, setpoint.ValidUntil.Sub(cheapHour))-50) > max(40, math.Abs(*percent-50))+1e-6 {
			t.Fatalf("the setpoint is %+v, with %+v", setpoint, status)
		}
	})
}
