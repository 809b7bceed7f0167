package history

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A page of pageBytes takes 2 s on a line of 64 kbit/s, and a setpoint waits behind one page at most.
	pageBytes       = 16 << 10
	maxRequestBytes = 4 << 10
	// Requests beyond maxWaiting are dropped, and their clients ask again.
	maxWaiting = 2
)

// Server answers requests for history. It reads the log on a goroutine of its own, so that it cannot delay a setpoint.
type Server struct {
	controller *control.Controller
	log        statedir.Live
	waiting    chan job
}

type job struct {
	protocol.HistoryRequest
	model *model.Model
	now   time.Time
}

// NewServer attaches a server to a controller that does not run yet.
func NewServer(c *control.Controller) *Server {
	s := &Server{controller: c, log: c.Store().Live(), waiting: make(chan job, maxWaiting)}
	c.Handle(protocol.HistoryRequestTopic, s.receive)
	return s
}

func (s *Server) receive(m message.Message) error {
	j := job{model: s.controller.Model(), now: s.controller.Now()}
	if m.Retained || len(m.Payload) > maxRequestBytes || json.Unmarshal(m.Payload, &j.HistoryRequest) != nil {
		return errors.New(`the payload must be {"id": "...", "cursor": "..."}, and not retained`)
	}
	select {
	case s.waiting <- j:
	default:
	}
	return nil
}

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) {
	for {
		select {
		case j := <-s.waiting:
			payload := s.answer(j)
			if payload != nil {
				s.controller.Publish(message.Message{Topic: protocol.HistoryPageTopic, Payload: payload})
			}
		case <-ctx.Done():
			return
		}
	}
}

// answer returns nil if the log is damaged. The controller repairs it, and the client asks again.
func (s *Server) answer(j job) []byte {
	page, err := readPage(s.log, j.model, j.Cursor, pageBytes)
	if errors.Is(err, statedir.ErrDamaged) {
		return nil
	}
	var payload []byte
	if err == nil {
		page.ID = j.ID
		page.Time = j.now.UTC().Truncate(time.Second)
		payload, err = encodePage(page)
	}
	if err != nil {
		payload, _ = json.Marshal(protocol.HistoryPage{ID: j.ID, Error: err.Error()}) // strings cannot fail
	}
	return payload
}

// encodePage skips a request that is too large for a message. Such a request has a page of its own.
func encodePage(page protocol.HistoryPage) ([]byte, error) {
	payload, err := json.Marshal(page)
	if err != nil || len(payload) <= message.MaxPayload {
		return payload, err
	}
	page.Skipped = len(page.Requests)
	page.Requests = nil
	return json.Marshal(page)
}
