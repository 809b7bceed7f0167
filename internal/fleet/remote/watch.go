package remote

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// The broker has sent all the statuses that it holds once none has come for quietTime.
const quietTime = 2 * time.Second

// The states of a Status. A site is Unheard if the broker holds no status for it.
const (
	Online  = "online"
	Unheard = "unheard"
)

// Status is what a fleet needs of a controller's status.
type Status struct {
	State   string            `json:"state"`
	Time    time.Time         `json:"time,omitzero"`
	Model   string            `json:"model,omitempty"`
	Alarms  map[string]string `json:"alarms,omitempty"`
	Details struct {
		Update protocol.UpdateDetail `json:"update,omitzero"`
	} `json:"details,omitzero"`
}

// Watch follows the statuses of a fleet's controllers.
type Watch struct {
	session *mqtt.Session
	mutex   sync.Mutex
	latest  map[string]Status
	// changed is signalled by each status, and arrived by the first of each site.
	changed, arrived chan struct{}
}

// NewWatch returns once it has the status that the broker holds for each of ids.
func NewWatch(ctx context.Context, broker mqtt.Broker, ids []string) (*Watch, error) {
	w := &Watch{latest: map[string]Status{}, changed: make(chan struct{}, 1), arrived: make(chan struct{}, 1)}
	idOf := map[string]string{}
	filters := make([]string, len(ids))
	for i, id := range ids {
		plain, err := mqtt.NewPlain(id)
		if err != nil {
			return nil, err
		}
		filters[i] = plain.Topic(message.Status)
		idOf[filters[i]] = id
	}
	if len(filters) > 1 { // one filter, since brokers limit how many a client may have
		filters = []string{mqtt.AllStatuses}
	}
	var err error
	w.session, err = mqtt.Dial(ctx, broker, filters, func(m message.Message) {
		var status Status
		id, ours := idOf[m.Topic]
		if ours && json.Unmarshal(m.Payload, &status) == nil && status.State != "" {
			w.put(id, status)
		}
	})
	if err != nil {
		return nil, err
	}
	for w.heard() < len(ids) {
		select {
		case <-w.arrived:
		case <-time.After(quietTime):
			return w, nil
		case <-ctx.Done():
			w.Close()
			return nil, ctx.Err()
		}
	}
	return w, nil
}

func (w *Watch) put(id string, status Status) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_, known := w.latest[id]
	if !known {
		signal(w.arrived)
	}
	w.latest[id] = status
	signal(w.changed)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (w *Watch) heard() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return len(w.latest)
}

// Of returns a site's latest status.
func (w *Watch) Of(id string) Status {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	status, ok := w.latest[id]
	if ok {
		return status
	}
	return Status{State: Unheard}
}

// Close ends the connection.
func (w *Watch) Close() { w.session.Close() }
