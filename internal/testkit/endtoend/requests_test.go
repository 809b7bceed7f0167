//go:build linux

package endtoend

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// startRestaurant starts a daemon that orders on request, and returns what makes a request with an id.
func startRestaurant(t *testing.T, broker *testbroker.Broker) (*daemon, func(id int) message.Message) {
	data, err := models.Sample(t.TempDir(), "restaurant", 200)
	must(t, err)
	m, _, err := models.Train(t.Context(), "../../../examples/restaurant.toml", data, "train.method=alm-sgda", "train.epochs=3")
	must(t, err)
	context, err := json.Marshal(m.Parts().Example)
	must(t, err)
	d := newDaemon(t, runtime.GOARCH, m, broker.URL(), nil)
	d.start()
	return d, func(id int) message.Message {
		return text(message.Request, fmt.Sprintf(`{"id": %d, "context": %s}`, id, context))
	}
}

func TestARequestIsSafeToRepeatAfterAKill(t *testing.T) {
	broker := testbroker.Mosquitto(t)
	p := newPeer(t, broker.URL(), message.Decision)
	d, request := startRestaurant(t, broker)
	p.await()
	p.send(request(1))
	first := string(p.next(message.Decision).Payload)
	d.kill()
	d.start()
	p.await()
	p.send(request(1), text(message.Request, `{"id": 2, "context": {"room.limit": -1}}`))
	again := string(p.next(message.Decision).Payload)
	refusal := string(p.next(message.Decision).Payload)
	if !strings.Contains(first, `"lamb":`) || again != first || !strings.HasPrefix(refusal, `{"id":2,"error":"room.limit`) || len(simulate.Log(t, d.stateDir)) != 1 {
		t.Fatalf("the replies are\n%s\n%s\n%s", first, again, refusal)
	}
	d.wantReplay()
	d.wantSmall()
}
