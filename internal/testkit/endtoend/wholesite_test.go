//go:build linux

package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
)

const chargerSection = `
[modbus.charger]
url = '%s'
asset = "car"
device_timeout_seconds = 60
register.state = { address = 1 }
register.power = { address = 2 }
register.limit = { address = 3, flash = false }
input.plugged = { add = "state" }
input.power = { add = "power" }
write = { on = { limit = "power_w" }, off = { limit = 0 }, release = { limit = 11000 } }
`

const chargerLimit, releasedChargerW = 3, 11000

// wholeSite has every connector. Its inverter and its charger are on Modbus, and its tank and its panels on the broker.
type wholeSite struct {
	*standalone
	broker  *testbroker.Broker
	peer    *peer
	charger *testmodbus.Server
}

// wholeSiteSpec returns the path of a spec with the home of the shipped profiles, and the whole site's assets.
func wholeSiteSpec(t *testing.T) string {
	_, assets, found := strings.Cut(readFile(t, "../../../examples/whole-site.toml"), "\n[inverter]")
	if !found {
		t.Fatal("the example's assets no longer start with its inverter")
	}
	path := filepath.Join(t.TempDir(), "site.toml")
	text := readFile(t, homeSpecPath) + "[series.hot_water]\nunit = 'kW'\nknown = 'live'\n[inverter]" + assets
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func newWholeSite(t *testing.T, m *model.Model) *wholeSite {
	s := &wholeSite{broker: testbroker.Mosquitto(t), charger: testmodbus.Start(t, testmodbus.Registers{1: 1, 2: 0, chargerLimit: releasedChargerW})}
	config := strings.Replace(readFile(t, "../../../firmware-config/profiles/standalone.toml"), "shadow = true", "shadow = false", 1)
	s.standalone = newStandalone(t, m, config+fmt.Sprintf(chargerSection, s.charger.URL))
	s.args = append(s.args, "--broker", s.broker.URL(), "--id", id)
	s.peer = newPeer(t, s.broker.URL(), message.Status)
	return s
}

func carNeed(now time.Time) message.Message {
	return text(message.AssetNeed.Of("car"), fmt.Sprintf(`{"energy_kwh": 20, "leave": %q}`, now.Add(12*time.Hour).Format(time.RFC3339)))
}

// run starts the daemon, and has it plan and command every asset while its page is watched.
func (s *wholeSite) run() {
	s.start()
	s.peer.await()
	s.peer.send(text(message.Availability, "online"), text(message.AssetTemperature.Of("tank"), "50"))
	s.awaitPlan()
	receipt := s.peer.send(carNeed(time.Now()), text(message.Override, `{"power_w": -1500, "duration_s": 600}`),
		text(message.AssetOverride.Of("car"), `{"power_w": 3000, "duration_s": 600}`))
	if len(receipt.Refused) > 0 {
		s.t.Fatal(receipt.Refused)
	}
	s.await("the battery and the car charge", func() bool { return s.batteryW(0) == -1500 && s.charger.Registers()[chargerLimit] == 3000 })
	for range 20 {
		for path, start := range map[string]string{"/": "<", "/api/live": "{", "/api/history": "{"} {
			if !strings.HasPrefix(s.get(path), start) {
				s.t.Fatalf("%s is %.200s", path, s.get(path))
			}
		}
	}
	s.wantWithin(standaloneMemoryLimit)
}

func TestAWholeSiteWithEveryConnectorStaysSmallAndIsReleasedAfterACrash(t *testing.T) {
	s := newWholeSite(t, train(t, wholeSiteSpec(t), nil))
	s.run()

	s.broker.Stop()
	s.await("the broker is lost", func() bool { return strings.Contains(s.get("/api/live"), `"online":false`) })
	requests := s.inverter.Requests()
	s.await("the inverter is read again", func() bool { return s.inverter.Requests() > requests })
	if strings.Contains(s.tool("log"), "gateway is offline") || s.batteryW(0) != -1500 || !strings.Contains(s.get("/api/live"), `"source":"override"`) {
		t.Errorf("without its broker, it gives %v W and has logged\n%s", s.batteryW(0), s.tool("log"))
	}

	release := []string{"release", "--config", s.path("home.toml")}
	complaint, err := s.command(release...).CombinedOutput()
	if err == nil || !strings.Contains(string(complaint), "a controller is running") {
		t.Errorf("beside a running controller, release gives %v: %s", err, complaint)
	}
	s.kill()
	if s.batteryW(0) != -1500 {
		t.Fatal("the crash left nothing to release")
	}
	said := outputOf(t, s.command(release...))
	if !strings.Contains(said, "released modbus.inverter\n") || s.batteryW(4900) != 4900 || s.batteryW(-4900) != -4900 {
		t.Errorf("release says %q, and leaves the inverter at %v", said, s.inverter.Registers())
	}
	if !strings.Contains(said, "released modbus.charger\n") || s.charger.Registers()[chargerLimit] != releasedChargerW {
		t.Errorf("release says %q, and leaves the charger at %v", said, s.charger.Registers())
	}
}
