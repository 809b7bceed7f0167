package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// token has characters that a URL escapes.
const token = "s3cret+/=token"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got the error %v, want one with %q and without the token", err, part)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func tokenFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// serve returns the address of a loopback server.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// inMemory serves all requests without a network, so that a test can run on a fake clock.
type inMemory http.HandlerFunc

func (handler inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handler(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func serveInMemory(t *testing.T, handler http.HandlerFunc) string {
	network := transport
	transport = inMemory(handler)
	t.Cleanup(func() { transport = network })
	return "http://127.0.0.1:1"
}

// history returns a source's values. It tries no request twice.
func history(t *testing.T, settings Settings, from, to string) (*Table, error) {
	t.Helper()
	if !strings.HasPrefix(settings.URL, "http://127.0.0.1:") {
		t.Fatal("a test must not ask a real service")
	}
	s, err := Open(settings)
	must(t, err)
	s.service.limit.requests = 1
	start, err := series.ParseDate(from, s.Zone())
	must(t, err)
	end, err := series.ParseDate(to, s.Zone())
	must(t, err)
	return s.History(t.Context(), start, end, t.Logf)
}

// slots returns a history as a line for each column, with each slot's start in UTC, its minutes and its value.
func slots(t *testing.T, settings Settings, from, to string) string {
	t.Helper()
	table, err := history(t, settings, from, to)
	must(t, err)
	var lines []string
	for _, c := range table.Columns {
		line := c.Header() + ":"
		for _, p := range c.Points {
			line += fmt.Sprintf(" %s+%d=%v", time.Unix(p.Start, 0).UTC().Format("15:04"), (p.End-p.Start)/60, p.Value)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func unix(text string) int64 {
	at, err := series.ParseDate(text, time.UTC)
	if err != nil {
		panic(err)
	}
	return at.Unix()
}

// chartsReply returns Energy-Charts' reply with the price 100 in each quarter of an hour.
func chartsReply(from, to time.Time) string {
	var starts, prices []string
	for at := from; at.Before(to); at = at.Add(15 * time.Minute) {
		starts = append(starts, fmt.Sprint(at.Unix()))
		prices = append(prices, "100")
	}
	return fmt.Sprintf(`{"license_info":"CC BY 4.0","unix_seconds":[%s],"price":[%s],"unit":"EUR / MWh"}`, strings.Join(starts, ","), strings.Join(prices, ","))
}
