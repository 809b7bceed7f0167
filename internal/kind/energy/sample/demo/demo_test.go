package demo

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

func get(t *testing.T, url string, reply any) {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(reply)
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a demo until the test ends, and returns its page's address.
func start(t *testing.T, days int) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	settings, err := web.Config{Address: ":0"}.Load()
	if err != nil {
		t.Fatal(err)
	}
	ready := make(chan string, 1)
	ended := make(chan error, 1)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		ended <- Run(ctx, Options{Page: settings, Days: days, Speed: 600, Ready: func(url string) { ready <- url }})
		close(ready)
	}()
	t.Cleanup(func() {
		cancel()
		err := <-ended
		left, _ := os.ReadDir(dir)
		if err != nil || len(left) > 0 {
			t.Errorf("the demo ended with %v, and left %v", err, left)
		}
	})
	url, _, _ := strings.Cut(<-ready, "#")
	return url
}

func TestTheHomeIsServedWithoutAFault(t *testing.T) {
	url := start(t, 1)
	var live struct{ Status protocol.Status }
	get(t, url+"api/live", &live)
	if len(live.Status.Alarms)+len(live.Status.Problems) > 0 {
		t.Errorf("alarms %v, and refusals %v", live.Status.Alarms, live.Status.Problems)
	}
	if live.Status.Setpoint.Measured.SolarW == nil {
		t.Error("on a fast clock, the solar power is stale")
	}

	var history struct {
		Slots []struct {
			Start  time.Time
			Assets map[string]message.AssetMeasured
		}
	}
	get(t, url+"api/history", &history)
	leftWith := 0.0
	for _, slot := range history.Slots {
		celsius := *slot.Assets[tankName].TemperatureC
		if celsius < 43 || celsius > 66 {
			t.Errorf("the water has %.1f °C at %v", celsius, slot.Start)
		}
		socPercent := slot.Assets[carName].SocPercent
		if socPercent != nil {
			leftWith = max(leftWith, *socPercent)
		}
	}
	if leftWith < 79 {
		t.Errorf("the car reached %.0f %%, and needs 80", leftWith)
	}
}
