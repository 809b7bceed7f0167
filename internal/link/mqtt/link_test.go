package mqtt_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func next[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

// linked is a running link for the controller "a", with what it has delivered and logged.
type linked struct {
	*mqtt.Link
	messages    chan message.Message
	connections chan struct{}
	logged      chan string
}

func (l linked) Deliver(m message.Message) { l.messages <- m }
func (l linked) Connected()                { l.connections <- struct{}{} }
func (l linked) Write(line []byte) (int, error) {
	l.logged <- string(line)
	return len(line), nil
}

func link(t *testing.T, broker mqtt.Broker) linked {
	l := linked{messages: make(chan message.Message, 100), connections: make(chan struct{}, 100), logged: make(chan string, 100)}
	var err error
	l.Link, err = mqtt.NewLink(broker, "a", slog.New(slog.NewTextHandler(l, nil)))
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { l.Run(t.Context(), []string{"in/+", message.Availability}, l) })
	t.Cleanup(running.Wait)
	return l
}

func peer(t *testing.T, url string, topics ...string) (*mqtt.Client, chan message.Message) {
	heard := make(chan message.Message, 100)
	client, err := mqtt.Connect(context.Background(), mqtt.Broker{URL: url}, "a", topics, func(m message.Message) { heard <- m })
	must(t, err)
	t.Cleanup(client.Close)
	return client, heard
}

func TestStartsWithoutTheBrokerAndSendsNothingOld(t *testing.T) {
	t.Parallel()
	testbroker.Each(t, func(t *testing.T, broker *testbroker.Broker) {
		broker.Stop()
		l := link(t, mqtt.Broker{URL: broker.URL()})
		for round := range 2 {
			for line := ""; !strings.Contains(line, "no connection"); {
				line = next(t, l.logged)
			}
			// Retained, so that the peer would see it however late it subscribes.
			l.Publish(message.Message{Topic: message.Setpoint, Payload: []byte("old"), Retained: true})
			broker.Start()
			next(t, l.connections)
			if round > 0 && next(t, l.messages).Topic != message.ConnectionLost().Topic {
				t.Fatal("the loss was not delivered")
			}
			client, heard := peer(t, broker.URL(), message.Setpoint)
			l.Publish(message.Message{Topic: message.Setpoint, Payload: []byte("new"), Perishable: true})
			must(t, client.Publish(t.Context(), message.Message{Topic: message.Soc, Payload: []byte("50")}))
			if out, in := next(t, heard), next(t, l.messages); string(out.Payload) != "new" || in.Topic != message.Soc || in.Retained {
				t.Fatalf("out went %q, and in came %+v", out.Payload, in)
			}
			broker.Stop()
		}
	})
}

func TestAnOversizedRetainedPayloadIsCutAndTheLineHolds(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	client, _ := peer(t, broker.URL())
	must(t, client.Publish(t.Context(), message.Message{Topic: "in/price", Payload: bytes.Repeat([]byte("x"), 5*message.MaxPayload), Retained: true}))
	l := link(t, mqtt.Broker{URL: broker.URL()})
	if m := next(t, l.messages); !m.Retained || len(m.Payload) <= message.MaxPayload || len(m.Payload) > message.MaxPayload*11/10 {
		t.Fatalf("%d bytes came", len(m.Payload))
	}
	must(t, client.Publish(t.Context(), message.Message{Topic: message.Soc, Payload: []byte("50")}))
	if m := next(t, l.messages); string(m.Payload) != "50" {
		t.Fatalf("then came %.40q on %s", m.Payload, m.Topic)
	}
}

func TestATornMessageIsNotDeliveredAndTheWillIsSent(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	proxy := testbroker.NewProxy(t, broker)
	client, heard := peer(t, broker.URL(), message.Status)
	l := link(t, mqtt.Broker{URL: proxy.URL()})
	next(t, l.connections)
	proxy.Tear()
	must(t, client.Publish(t.Context(), message.Message{Topic: message.Soc, Payload: []byte("5" + strings.Repeat("0", 100))}))
	if will, in := next(t, heard), next(t, l.messages); !bytes.Equal(will.Payload, message.Offline().Payload) || in.Topic == message.Soc {
		t.Fatalf("the will is %q, and in came %+v", will.Payload, in)
	}
	next(t, l.connections)
}

func TestAStalledWriteDoesNotDelayTheNextConnection(t *testing.T) {
	t.Parallel()
	proxy := testbroker.NewProxy(t, testbroker.Mosquitto(t))
	l := link(t, mqtt.Broker{URL: proxy.URL()})
	next(t, l.connections)
	proxy.Silence()
	proxy.Restore()
	for range 40 { // more than the kernel's buffers take
		l.Publish(message.Message{Topic: message.Plan, Payload: make([]byte, message.MaxPayload)})
		time.Sleep(10 * time.Millisecond)
	}
	select {
	case <-l.connections:
	case <-time.After(25 * time.Second): // a write is given 30 s
		t.Fatal("it did not connect again")
	}
}

func TestSyncSaysWhenNoControllerAnswers(t *testing.T) {
	t.Parallel()
	client, _ := peer(t, testbroker.Mosquitto(t).URL())
	if _, err := client.Sync(t.Context(), 50*time.Millisecond); err == nil || !strings.Contains(err.Error(), "no controller answered on edgerule/a/#") {
		t.Fatal(err)
	}
}
