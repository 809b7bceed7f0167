package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/runtime/message"
	"github.com/edgerule/edgerule/trainer"
)

const (
	firmware = "../../firmware-config/"
	// head is the shortest configuration. Nothing connects to its broker.
	head = `id = "site1"
model = "model.edgerule"
state_dir = "state"
[broker]
url = "mqtt://127.0.0.1:1"
`
	gridSpec = simulate.PublishedPricesSpec
	homeSpec = gridSpec + `[series.load]
known = "live"
[series.solar]
known = "live"
[tariff.import]
spot_factor = 1
fixed_per_kwh = 0.02
[tariff.export]
spot_factor = 1
`
)

// midnight starts a day in the specs' zone.
var midnight = time.Date(2026, 1, 14, 23, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var firstModels sync.Map

// firstModel returns the model file that a spec gives without any history.
func firstModel(t testing.TB, specText string) []byte {
	if file, made := firstModels.Load(specText); made {
		return file.([]byte)
	}
	path := filepath.Join(t.TempDir(), "spec.toml")
	must(t, os.WriteFile(path, []byte(specText), 0o600))
	m, err := trainer.Train(t.Context(), path, nil, trainer.Options{})
	must(t, err)
	firstModels.Store(specText, m.Bytes())
	return m.Bytes()
}

// device is a daemon with its controller's options, which a test may change before the start.
type device struct {
	*daemon.Daemon
	options controller.Options
	// summary is what edgeruled check says of it.
	summary string
}

// prepared reads text as a configuration beside a model of specText. The device's clock stands at midnight.
func prepared(t testing.TB, text, specText string) (*device, *simulate.Clock) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "model.edgerule"), firstModel(t, specText), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "site.toml"), []byte(text), 0o600))
	config, err := daemon.Read(filepath.Join(dir, "site.toml"))
	must(t, err)
	d, err := daemon.New(config)
	must(t, err)
	var summary strings.Builder
	must(t, d.Describe(&summary))

	clock := simulate.NewClock(midnight)
	d.Mapping.Now = clock.Time
	options := controllerOptions(d)
	options.Clock = clock
	options.Logger = slog.New(slog.DiscardHandler)
	return &device{Daemon: d, options: options, summary: summary.String()}, clock
}

// hear returns the topic and the payload that the device's mapping makes of a message.
func hear(d *device, topic, payload string) string {
	mapped := d.Mapping.Inbound(message.Message{Topic: topic, Payload: []byte(payload)})
	return mapped[0].Topic + " " + string(mapped[0].Payload)
}

// profile returns a shipped profile as a user edits it, by pairs of old and new text.
func profile(t testing.TB, name, brokerURL string, edits ...string) string {
	t.Helper()
	text, err := os.ReadFile(firmware + "profiles/" + name + ".toml")
	must(t, err)
	edits = append(edits, "mqtt://127.0.0.1:1883", brokerURL, "/var/lib/edgerule", "state", "shadow = true", "shadow = false")
	return strings.NewReplacer(edits...).Replace(string(text))
}

// start runs a device until stop or the test's end.
func start(t *testing.T, d *device) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- serve(ctx, d.Daemon, d.options) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

// peer is the far side of a broker. It keeps all that it hears.
type peer struct {
	t       *testing.T
	session *mqtt.Session
	mutex   sync.Mutex
	heard   map[string][]message.Message
}

func connect(t *testing.T, broker mqtt.Broker, filters ...string) *peer {
	t.Helper()
	p := &peer{t: t, heard: map[string][]message.Message{}}
	var err error
	p.session, err = mqtt.Dial(t.Context(), broker, filters, func(m message.Message) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.heard[m.Topic] = append(p.heard[m.Topic], m)
	})
	must(t, err)
	t.Cleanup(p.session.Close)
	return p
}

func listenToAll(t *testing.T, b *testbroker.Broker) *peer {
	return connect(t, mqtt.Broker{URL: b.URL()}, "#")
}

func (p *peer) send(topic, payload string) {
	p.t.Helper()
	must(p.t, p.session.Publish(p.t.Context(), message.Message{Topic: topic, Payload: []byte(payload)}))
}

func (p *peer) all(topic string) []message.Message {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.heard[topic])
}

func (p *peer) last(topic string) string {
	if all := p.all(topic); len(all) > 0 {
		return string(all[len(all)-1].Payload)
	}
	return ""
}

func eventually(t *testing.T, holds func() bool, complaint func() string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(complaint())
		}
	}
}

var longDecimal = regexp.MustCompile(`\d+\.\d{7,}`)

func rounded(text string) string {
	return longDecimal.ReplaceAllStringFunc(text, func(digits string) string {
		value, _ := strconv.ParseFloat(digits, 64)
		return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
	})
}

// await waits until the last payload on a topic holds part, but for rounding, and returns it.
func (p *peer) await(topic, part string) (payload string) {
	p.t.Helper()
	eventually(p.t, func() bool { payload = rounded(p.last(topic)); return payload != "" && strings.Contains(payload, part) },
		func() string { return topic + " has " + payload + ", and not " + part })
	return payload
}

// status waits for a status that holds part.
func (p *peer) status(id, part string) (status protocol.Status) {
	p.t.Helper()
	must(p.t, json.Unmarshal([]byte(p.await("edgerule/"+id+"/status", part)), &status))
	return status
}

// slots returns a day of hourly prices from midnight, of which only the first is cheap.
func slots(valueKey string, cheap, dear float64) (list []map[string]any) {
	for hour := range 24 {
		start, price := midnight.Add(time.Duration(hour)*time.Hour), dear
		if hour == 0 {
			price = cheap
		}
		list = append(list, map[string]any{"start": start, "end": start.Add(time.Hour), valueKey: price})
	}
	return list
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

// sync waits until a controller has dealt with all that was sent.
func (p *peer) sync(id string) {
	p.t.Helper()
	token := rand.Text()
	p.send("edgerule/"+id+"/sync", `{"id":"`+token+`"}`)
	p.await("edgerule/"+id+"/synced", token)
}
