package publicapi

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/runtime/message"
	"github.com/edgerule/edgerule/trainer"
	"github.com/edgerule/edgerule/transport"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAProgramTrainsAndDecides(t *testing.T) {
	data := must(models.Sample(t.TempDir(), "portfolio", 100))
	learnt := must(trainer.Train(t.Context(), "../../../examples/portfolio.toml", []string{data}, trainer.Options{Set: []string{"train.method=alm-sgda", "train.epochs=2"}}))
	m := must(model.Parse(learnt.Bytes()))
	if m.ID() != learnt.ID() || !strings.Contains(m.Spec(), "epochs = 2") {
		t.Errorf("the model %s came back as %s, with the spec\n%s", learnt.ID(), m.ID(), m.Spec())
	}
	var decision problem.Decision
	if err := must(m.NewRule()).Decide(&decision, problem.Request{Context: map[string]any{"risk_cap": 0.7}}); err != nil {
		t.Fatal(err)
	}
	invested := 0.0
	for _, share := range decision.Values {
		invested += share
	}
	if len(decision.Names) != 5 || math.Abs(invested-1) > 1e-6 {
		t.Errorf("it decides %v = %v", decision.Names, decision.Values)
	}
}

func TestAProgramRunsABatteryOverMQTT(t *testing.T) {
	specPath := filepath.Join(t.TempDir(), "battery.toml")
	if err := os.WriteFile(specPath, []byte(simulate.PublishedPricesSpec), 0o600); err != nil {
		t.Fatal(err)
	}
	m := must(trainer.Train(t.Context(), specPath, nil, trainer.Options{}))
	broker := transport.Broker{URL: testbroker.NATS(t).URL()}
	link := must(transport.NewLink(broker, "site", nil))
	c := must(controller.New(controller.Options{Model: m, StateDir: t.TempDir(), Publisher: link}))

	setpoints := make(chan message.SetpointPayload, 100)
	client := must(mqtt.Connect(t.Context(), mqtt.Broker(broker), "site", []string{message.Setpoint}, func(m message.Message) {
		var setpoint message.SetpointPayload
		if json.Unmarshal(m.Payload, &setpoint) == nil {
			setpoints <- setpoint
		}
	}))
	defer client.Close()
	await := func(what string, matches func(message.SetpointPayload) bool) {
		for deadline := time.After(30 * time.Second); ; {
			select {
			case setpoint := <-setpoints:
				if matches(setpoint) {
					return
				}
			case <-deadline:
				t.Fatalf("no setpoint %s", what)
			}
		}
	}

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- link.Serve(ctx, c) }()
	must(client.Await(ctx, 30*time.Second))
	var prices []message.Value
	for hour := -1; hour < 48; hour++ {
		prices = append(prices, message.Value{Start: time.Now().Truncate(time.Hour).Add(time.Duration(hour) * time.Hour), Value: new(80.0)})
	}
	for topic, payload := range map[string][]byte{message.Input + "price": must(json.Marshal(prices)), message.Soc: []byte("50")} {
		if err := client.Publish(ctx, message.Message{Topic: topic, Payload: payload}); err != nil {
			t.Fatal(err)
		}
	}
	await("follows a plan", func(s message.SetpointPayload) bool { return s.Source == "plan" })
	stop()
	await("hands control back", func(s message.SetpointPayload) bool { return s.Release })
	if err := <-served; err != nil {
		t.Error(err)
	}
}

// These types are defined on internal structs, whose exported fields would become public without showing in the listing.
func TestOpaqueTypesShowNoField(t *testing.T) {
	for _, opaque := range []reflect.Type{reflect.TypeFor[model.Model](), reflect.TypeFor[controller.Controller](), reflect.TypeFor[transport.Link]()} {
		for field := range opaque.Fields() {
			if field.IsExported() || field.Anonymous {
				t.Errorf("%v shows its field %s", opaque, field.Name)
			}
		}
	}
}
