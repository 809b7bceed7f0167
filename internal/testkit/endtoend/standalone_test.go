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

// spotPrice is in EUR/MWh.
func spotPrice(at time.Time) float64 { return float64(40 + 7*at.UTC().Hour() + at.Minute()/15) }

// answerAsServices gives the days around now, as Energy-Charts does by quarter hours and Open-Meteo by hours.
func answerAsServices(w http.ResponseWriter, _ *http.Request) {
	var quarters, hours []int64
	var prices, sun []float64
	now := time.Now().UTC().Truncate(time.Hour)
	for at := now.AddDate(0, 0, -40); at.Before(now.AddDate(0, 0, 4)); at = at.Add(15 * time.Minute) {
		quarters = append(quarters, at.Unix())
		prices = append(prices, spotPrice(at))
		if at.Minute() == 0 {
			hours = append(hours, at.Unix())
			sun = append(sun, float64(max(0, 500-100*max(at.Hour()-12, 12-at.Hour()))))
		}
	}
	hourly := map[string]any{"time": hours, "global_tilted_irradiance": sun, "temperature_2m": make([]float64, len(hours))}
	_ = json.NewEncoder(w).Encode(map[string]any{"unix_seconds": quarters, "price": prices, "unit": "EUR/MWh", "hourly": hourly})
}

const homeSpecPath = "../../../examples/home-spot.toml"

func train(t *testing.T, specPath string, data []string, set ...string) *model.Model {
	trained, err := trainer.Train(t.Context(), specPath, data, trainer.Options{Set: set})
	must(t, err)
	return (*model.Model)(trained)
}

func newStandalone(t *testing.T, m *model.Model, config string) *standalone {
	s := &standalone{
		daemon:   newDaemon(t, runtime.GOARCH, m, "", nil),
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
	s := newStandalone(t, train(t, homeSpecPath, nil), block[1])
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
