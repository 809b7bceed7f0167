//go:build linux

package endtoend

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
	"github.com/edgerule/edgerule/trainer"
)

// standalone is a daemon with a file as the manual shows it, and with stand-ins on loopback for all that the file names.
type standalone struct {
	*daemon
	inverter *testmodbus.Server
	page     string
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// answerAsServices gives hourly values for the days around now, as both Energy-Charts and Open-Meteo do.
func answerAsServices(w http.ResponseWriter, _ *http.Request) {
	var times []int64
	var prices, sun []float64
	for hour := -24 * 40; hour < 24*4; hour++ {
		at := time.Now().Truncate(time.Hour).Add(time.Duration(hour) * time.Hour)
		times = append(times, at.Unix())
		prices = append(prices, float64(40+7*at.Hour()))
		sun = append(sun, float64(max(0, 500-100*max(at.Hour()-12, 12-at.Hour()))))
	}
	hourly := map[string]any{"time": times, "global_tilted_irradiance": sun, "temperature_2m": make([]float64, len(times))}
	_ = json.NewEncoder(w).Encode(map[string]any{"unix_seconds": times, "price": prices, "unit": "EUR/MWh", "hourly": hourly})
}

func newStandalone(t *testing.T, config string) *standalone {
	trained, err := trainer.Train(t.Context(), "../../../examples/home-spot.toml", nil, trainer.Options{})
	must(t, err)
	s := &standalone{
		daemon:   newDaemon(t, runtime.GOARCH, (*model.Model)(trained), "", nil),
		inverter: testmodbus.Start(t, testmodbus.Inverters()["sungrow"].Registers),
		page:     fmt.Sprint("127.0.0.1:", testbroker.FreePort(t)),
	}
	services := httptest.NewTLSServer(http.HandlerFunc(answerAsServices))
	t.Cleanup(services.Close)
	// The system's own certificates stay trusted beside this one, and so count in the memory.
	must(t, os.WriteFile(s.path("services.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: services.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", s.path("services.pem"))

	for pattern, replacement := range map[string]string{
		`model = ".*"`:     `model = "model"`,
		`state_dir = ".*"`: `state_dir = "state"`,
		`url = "tcp:.*"`:   fmt.Sprintf("url = %q", s.inverter.URL),
		`address = ".*"`:   fmt.Sprintf("address = %q", s.page),
		`service = .*`:     fmt.Sprintf("$0\nurl = %q", services.URL),
	} {
		key := regexp.MustCompile("(?m)^" + pattern)
		if !key.MatchString(config) {
			t.Fatalf("the file lacks %s:\n%s", pattern, config)
		}
		config = key.ReplaceAllString(config, replacement)
	}
	must(t, os.WriteFile(s.path("home.toml"), []byte(config), 0o600))
	s.args = []string{"--config", s.path("home.toml")}
	return s
}

// get returns one of the live page's answers, or nothing while it is not served.
func (s *standalone) get(path string) string {
	response, err := http.Get("http://" + s.page + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func (s *standalone) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain until %s; the page has %.3000s", what, s.get("/api/live"))
		}
	}
}

func (s *standalone) awaitPlan() {
	s.t.Helper()
	s.await("it plans, with every connection online", func() bool {
		live := s.get("/api/live")
		return strings.Contains(live, `"source":"plan"`) && strings.Contains(live, `"soc_percent":57`) && !strings.Contains(live, `"online":false`)
	})
}

func (s *standalone) batteryW(netW float64) float64 {
	return testmodbus.Inverters()["sungrow"].PowerW(s.inverter.Registers(), netW)
}

func TestTheReadmeLeadsToAHomeInShadowMode(t *testing.T) {
	block := regexp.MustCompile("(?s)```toml\n([^`]*\\[modbus\\.[^`]*)```").FindStringSubmatch(readFile(t, "../../../README.md"))
	if block == nil {
		t.Fatal("the README has no configuration with a Modbus device")
	}
	s := newStandalone(t, block[1])
	checked := outputOf(t, s.command(append([]string{"check"}, s.args...)...))
	t.Log(checked)
	for _, want := range []string{"no setpoint is published", "has not run on hardware", "the battery is charging", "EUR/MWh"} {
		if !strings.Contains(checked, want) {
			t.Errorf("the check lacks %q", want)
		}
	}
	s.start()
	s.awaitPlan()
	s.stop()
	if len(s.inverter.Writes()) > 0 {
		t.Errorf("it wrote to the registers %v", s.inverter.Writes())
	}
}

func TestADaemonWithEveryConnectorStaysSmallAndIsReleasedAfterACrash(t *testing.T) {
	broker := testbroker.Mosquitto(t)
	config := readFile(t, "../../../firmware-config/profiles/standalone.toml")
	s := newStandalone(t, strings.Replace(config, "shadow = true", "shadow = false", 1))
	s.args = append(s.args, "--broker", broker.URL(), "--id", id)
	p := newPeer(t, broker.URL(), message.Status)
	s.start()
	s.awaitPlan()
	p.send(text(message.Availability, "online"), text(message.Override, `{"power_w": -1500, "duration_s": 600}`))
	s.await("the battery charges", func() bool { return s.batteryW(0) == -1500 })
	for range 20 {
		for _, path := range []string{"/", "/api/live", "/api/history"} {
			s.get(path)
		}
	}
	s.wantWithin(standaloneMemoryLimit)

	broker.Stop()
	s.await("the broker is lost", func() bool { return strings.Contains(s.get("/api/live"), `"online":false`) })
	requests := s.inverter.Requests()
	s.await("the inverter is read again", func() bool { return s.inverter.Requests() > requests })
	if strings.Contains(s.tool("log"), "gateway is offline") || s.batteryW(0) != -1500 || !strings.Contains(s.get("/api/live"), `"source":"override"`) {
		t.Errorf("without its broker, it gives %v W and has logged\n%s", s.batteryW(0), s.tool("log"))
	}

	release := []string{"release", "--config", s.path("home.toml")}
	if complaint, err := s.command(release...).CombinedOutput(); err == nil || !strings.Contains(string(complaint), "a controller is running") {
		t.Errorf("beside a running controller, release gives %v: %s", err, complaint)
	}
	s.kill()
	if s.batteryW(0) != -1500 {
		t.Fatal("the crash left nothing to release")
	}
	if said := outputOf(t, s.command(release...)); said != "released modbus.inverter\n" || s.batteryW(4900) != 4900 || s.batteryW(-4900) != -4900 {
		t.Errorf("release says %q, and leaves %v", said, s.inverter.Registers())
	}
}
