package web

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

const password = "correct horse"

// firstDay is a midnight in the market's zone.
var firstDay = time.Date(2026, 1, 29, 23, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// newMarket returns a battery's controller that has prices for a week.
func newMarket(t *testing.T) *simulate.Rig {
	rig := simulate.NewRig(t, control.Options{Model: simulate.Solver(t, simulate.PublishedPricesSpec, "schedule.step_minutes=60")}, firstDay)
	prices := make([]float64, 7*24)
	for hour := range prices {
		prices[hour] = priceAt(hour)
	}
	rig.SendSeries("price", firstDay, time.Hour, prices...)
	rig.Send(message.Soc, "50")
	return rig
}

func priceAt(hour int) float64 { return float64(20 + 7*(hour%24) + hour/24) }

// served is a running controller with its page.
type served struct {
	*Page
	t      *testing.T
	client *http.Client
	token  string
	stop   func()
}

func serve(t *testing.T, rig *simulate.Rig, config Config) *served {
	config.Address = ":0"
	settings, err := config.Load()
	must(t, err)
	dir := rig.Options.StateDir
	page, err := Listen(rig.Controller, Options{Settings: settings, StateDir: dir, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	rig.OnPublish = page.Publish
	rig.Announce()
	token, err := os.ReadFile(statedir.TokenPath(dir))
	must(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = rig.Run(ctx) })
	running.Go(func() { _ = page.Run(ctx, rig.Deliver) })
	s := &served{Page: page, t: t, client: &http.Client{}, token: strings.TrimSpace(string(token))}
	s.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(s.stop)
	return s
}

// ask sends a request with headers given as name and value in turn, and returns the reply's status and text.
func (s *served) ask(method, path, body string, headers ...string) (int, string) {
	s.t.Helper()
	request, err := http.NewRequest(method, s.URL()+path, strings.NewReader(body))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, string(text)
}

func (s *served) expect(want int, method, path, body string, headers ...string) string {
	s.t.Helper()
	status, text := s.ask(method, path, body, headers...)
	if status != want {
		s.t.Fatalf("%s %s with %q: got %d %.200q, want %d", method, path, headers, status, text, want)
	}
	return text
}

func (s *served) get(path string, reply any) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.expect(http.StatusOK, "GET", path, "", bearer(s.token)...)), reply))
}

func bearer(secret string) []string { return []string{"Authorization", "Bearer " + secret} }
