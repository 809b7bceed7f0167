package history

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// pageBytes take 2 s on a line of 64 kbit/s, and a setpoint waits behind one page at most.
	pageBytes       = 16 << 10
	maxRequestBytes = 4 << 10
	// maxWaiting requests are held. Whoever asks beyond that asks again.
	maxWaiting = 2
)

// Server answers requests for history. It reads the log beside the controller's goroutine.
type Server struct {
	controller *control.Controller
	log        statedir.Live
	waiting    chan job
}

type job struct {
	request
	model *model.Model
	now   time.Time
}

// NewServer joins a server to a controller that does not run yet.
func NewServer(c *control.Controller) *Server {
	s := &Server{controller: c, log: c.Store().Live(), waiting: make(chan job, maxWaiting)}
	c.Handle(RequestTopic, s.receive)
	return s
}

func (s *Server) receive(m message.Message) error {
	j := job{model: s.controller.Model(), now: s.controller.Now()}
	if m.Retained || len(m.Payload) > maxRequestBytes || json.Unmarshal(m.Payload, &j.request) != nil {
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
				s.controller.Publish(message.Message{Topic: PageTopic, Payload: payload})
			}
		case <-ctx.Done():
			return
		}
	}
}

// answer returns nil if it met damage. The controller repairs that, and the client asks again.
func (s *Server) answer(j job) []byte {
	p, err := readPage(s.log, j.model, j.Cursor, pageBytes)
	if errors.Is(err, statedir.ErrDamaged) {
		return nil
	}
	p.ID, p.Time = j.ID, j.now.UTC().Truncate(time.Second)
	var payload []byte
	if err == nil {
		payload, err = json.Marshal(p)
	}
	if err != nil {
		payload, _ = json.Marshal(page{ID: j.ID, Error: err.Error()})
	} else if len(payload) > message.MaxPayload { // a request that large has a page of its own
		p.Requests, p.Skipped = nil, len(p.Requests)
		payload, _ = json.Marshal(p)
	}
	return payload
}
