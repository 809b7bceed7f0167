package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	inverterTopic = "inverter/set"
	statusTopic   = "edgerule/site1/status"
)

// commanding returns a device whose commands start with its name. An empty stateDir is a new one.
func commanding(t *testing.T, name, brokerURL, stateDir string, shadow bool) *device {
	text := strings.Replace(head, "mqtt://127.0.0.1:1", brokerURL, 1)
	if stateDir != "" {
		text = strings.Replace(text, `"state"`, "'"+stateDir+"'", 1)
	}
	if shadow {
		text = "shadow = true\n" + text
	}
	d, _ := prepared(t, text+"[[output]]\ntopic = 'inverter/set'\npayload = '"+name+" ${power_w}'\nrelease_payload = 'auto'", gridSpec)
	return d
}

func (p *peer) payloads(topic string) (payloads []string) {
	for _, m := range p.all(topic) {
		payloads = append(payloads, string(m.Payload))
	}
	return payloads
}

func TestAReleaseThatCouldNotBeSentGoesOutAtTheNextStart(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	state := t.TempDir()
	inverter := listenToAll(t, broker)
	stop := start(t, commanding(t, "first", broker.URL(), state, false))
	inverter.await(inverterTopic, "first")
	broker.Stop()
	stop()
	broker.Start()

	for _, want := range [][]string{{"auto", "auto"}, nil} {
		inverter = listenToAll(t, broker)
		stop = start(t, commanding(t, "shadow", broker.URL(), state, true))
		inverter.status("site1", "online")
		eventually(t, func() bool { return len(inverter.all(inverterTopic)) >= len(want) }, func() string { return "the release is not repeated" })
		stop()
		inverter.status("site1", "offline")
		if got := inverter.payloads(inverterTopic); !slices.Equal(got, want) {
			t.Errorf("the inverter got %q, want %q", got, want)
		}
	}
}

func TestACleanStopOwesNoRelease(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	inverter := listenToAll(t, broker)
	d := commanding(t, "first", broker.URL(), "", false)
	stop := start(t, d)
	inverter.await(inverterTopic, "first")
	stop()
	if text, err := os.ReadFile(filepath.Join(d.Config.StateDir, "unreleased.json")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the next start would send %s (%v)", text, err)
	}
}

func TestAHungControlLoopReleasesTheInverter(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	inverter := listenToAll(t, broker)
	d := commanding(t, "first", broker.URL(), "", false)
	mappingClock := simulate.NewClock(midnight)
	d.Mapping.Now = mappingClock.Time
	start(t, d) // the controller's clock stands, so it renews no setpoint
	inverter.status("site1", "online")
	inverter.sync("site1")
	mappingClock.Advance(31 * time.Second)
	inverter.await(inverterTopic, "auto")
}

func TestTheSecondControllerWithAnIdStandsByAndTakesOver(t *testing.T) {
	t.Parallel()
	testbroker.Each(t, func(t *testing.T, broker *testbroker.Broker) {
		t.Parallel()
		inverter := listenToAll(t, broker)
		stopFirst := start(t, commanding(t, "first", broker.URL(), "", false))
		inverter.status("site1", "online")
		start(t, commanding(t, "second", broker.URL(), "", false))
		inverter.status("site1", `"duplicate_id":"a second controller has the id site1`)
		got := inverter.payloads(inverterTopic)
		if !slices.Equal(slices.Compact(got), []string{"first 0"}) {
			t.Errorf("the inverter got %q", got)
		}
		stopFirst()
		inverter.await(inverterTopic, "second")
		eventually(t, func() bool {
			status := inverter.last(statusTopic)
			return strings.Contains(status, "online") && !strings.Contains(status, "duplicate_id")
		}, func() string { return "the alarm stays" })
	})
}

func TestAShadowYieldsToAControllerThatCommands(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	inverter := listenToAll(t, broker)
	start(t, commanding(t, "shadow", broker.URL(), "", true))
	inverter.status("site1", "online")
	start(t, commanding(t, "live", broker.URL(), "", false))
	if inverter.status("site1", "duplicate_id").Shadow {
		t.Error("the shadow is in charge")
	}
	inverter.await(inverterTopic, "live")
}

// After a power cut, a broker that stores its messages still has the status "online".
func TestAStatusFromBeforeAPowerCutIsNoSecondController(t *testing.T) {
	t.Parallel()
	for name, sameMachine := range map[string]bool{"restarted": true, "replaced": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := testbroker.Mosquitto(t)
			state := t.TempDir()
			inverter := listenToAll(t, broker)
			stop := start(t, commanding(t, "before", broker.URL(), state, false))
			stale := inverter.await(statusTopic, "online")
			stop()
			sender := connect(t, mqtt.Broker{URL: broker.URL()})
			must(t, sender.session.Publish(t.Context(), message.Message{Topic: statusTopic, Payload: []byte(stale), Retained: true}))
			if !sameMachine {
				state = ""
			}
			start(t, commanding(t, "after", broker.URL(), state, false))
			inverter.await(inverterTopic, "after")
			inverter.sync("site1")
			if stoodBy := len(inverter.all("edgerule/site1/standby")) > 0; stoodBy == sameMachine {
				t.Errorf("it stood by: %v", stoodBy)
			}
			for _, status := range inverter.payloads(statusTopic) {
				if gjson.Get(status, "alarms.duplicate_id").Exists() {
					t.Errorf("it raised the alarm: %s", status)
				}
			}
		})
	}
}
