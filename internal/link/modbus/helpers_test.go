package modbus

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
)

var homeSeries = map[string]string{"load": "kW", "solar": "kW", "price": "EUR/MWh"}

var homeAssets = map[string]mapping.Asset{
	"car":    {Sort: message.CarAsset, Controlled: true},
	"tank":   {Sort: message.TankAsset, Controlled: true},
	"garage": {Sort: message.BatteryAsset, Controlled: true},
	"roof":   {Sort: message.SolarAsset, Controlled: true},
	"van":    {Sort: message.CarAsset},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load reads text as a live controller's configuration in dir.
func load(text, dir string, series map[string]string) (Devices, error) {
	document, err := spec.Parse("site.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	var config struct {
		Modbus map[string]Config `toml:"modbus"`
	}
	if err := document.Decode(&config); err != nil {
		return nil, err
	}
	devices, err := Load(config.Modbus, dir, true)
	if err == nil {
		err = devices.SetUnits(series, homeAssets)
	}
	return devices, document.Locate(err)
}

// section returns a configuration with a device that is polled quickly.
func section(profile, url, more string) string {
	return fmt.Sprintf("[modbus.inverter]\nprofile = %q\nurl = %q\npoll_seconds = 0.05\n%s\n", profile, url, more)
}

// rig is a connector, and what it has delivered.
type rig struct {
	*Connector
	t          *testing.T
	standingBy atomic.Bool

	mutex sync.Mutex
	// heard holds each topic's payloads, without repeats.
	heard map[string][]string
}

func newRig(t *testing.T, text, stateDir string) *rig {
	t.Helper()
	devices, err := load(text, "", homeSeries)
	must(t, err)
	for _, d := range devices {
		d.settings.ConnectDelay = 0
	}
	r := &rig{t: t, heard: map[string][]string{}}
	r.Connector = NewConnector(devices, Options{
		StateDir: stateDir,
		Logger:   slog.New(slog.DiscardHandler),
		Now:      time.Now,
		InCharge: func() bool { return !r.standingBy.Load() },
	})
	return r
}

// inverterRig connects a shipped profile to its stand-in.
func inverterRig(t *testing.T, profile, more string) (*rig, *testmodbus.Server) {
	server := testmodbus.Start(t, testmodbus.Inverters()[profile].Registers)
	return newRig(t, section(profile, server.URL, more), t.TempDir()), server
}

// start runs the connector until stop or the test's end.
func (r *rig) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx, r.deliver) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(r.t, <-done)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) deliver(m message.Message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	before := r.heard[m.Topic]
	if len(before) == 0 || before[len(before)-1] != string(m.Payload) {
		r.heard[m.Topic] = append(before, string(m.Payload))
	}
}

// latest returns the last payload on each topic.
func (r *rig) latest() map[string]string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	latest := map[string]string{}
	for topic, payloads := range r.heard {
		latest[topic] = payloads[len(payloads)-1]
	}
	return latest
}

func (r *rig) publish(topic string, setpoint any) {
	payload, err := json.Marshal(setpoint)
	must(r.t, err)
	r.Publish(message.Message{Topic: topic, Payload: payload})
}

// steer carries out a setpoint in a connector that does not run.
func (r *rig) steer(topic string, setpoint any) {
	r.publish(topic, setpoint)
	for _, w := range r.workers {
		w.steer(w.inForce())
	}
}

func (r *rig) alarm() string { return r.Connections()[0].Alarm }

// fixed returns a setpoint for a power, within wide limits.
func fixed(powerW float64) message.SetpointPayload {
	return message.SetpointPayload{PowerW: powerW, ValidUntil: time.Now().Add(time.Minute), Limits: message.PowerLimits{ChargeW: 4000, DischargeW: 4000}}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func wantEqual[V comparable](t *testing.T, what string, got, want map[string]V) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Errorf("%s are %v, want %v", what, got, want)
	}
}

func ownPowerW(server *testmodbus.Server, profile string, netW float64) float64 {
	return testmodbus.Inverters()[profile].PowerW(server.Registers(), netW)
}

// isReleased reports whether a stand-in follows the load up to its rating, as it does by itself.
func isReleased(server *testmodbus.Server, profile string) bool {
	return ownPowerW(server, profile, 9000) == 5000 && ownPowerW(server, profile, -9000) == -5000 && ownPowerW(server, profile, 123) == 123
}
