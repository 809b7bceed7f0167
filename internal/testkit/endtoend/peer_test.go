//go:build linux

package endtoend

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/runtime/message"
)

const patience = time.Minute

// peer is the site's side of the broker.
type peer struct {
	*mqtt.Client
	t     *testing.T
	heard chan arrival
}

type arrival struct {
	message.Message
	at time.Time
}

func newPeer(t *testing.T, brokerURL string, topics ...string) *peer {
	p := &peer{t: t, heard: make(chan arrival, 1<<16)}
	var err error
	p.Client, err = mqtt.Connect(t.Context(), mqtt.Broker{URL: brokerURL}, id, topics, func(m message.Message) {
		select {
		case p.heard <- arrival{m, time.Now()}:
		case <-t.Context().Done():
		}
	})
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func (p *peer) await() {
	p.t.Helper()
	_, err := p.Await(p.t.Context(), patience)
	must(p.t, err)
}

// send returns when the controller has dealt with the messages.
func (p *peer) send(messages ...message.Message) message.Receipt {
	p.t.Helper()
	for _, m := range messages {
		must(p.t, p.Publish(p.t.Context(), m))
	}
	receipt, err := p.Sync(p.t.Context(), patience)
	must(p.t, err)
	return receipt
}

func (p *peer) next(topic string) arrival {
	p.t.Helper()
	for timeout := time.After(patience); ; {
		select {
		case a := <-p.heard:
			if a.Topic == topic {
				return a
			}
		case <-timeout:
			p.t.Fatalf("nothing came on %s", topic)
		}
	}
}

func (p *peer) nextStatusWith(text string) []byte {
	p.t.Helper()
	for range 100 {
		if payload := p.next(message.Status).Payload; strings.Contains(string(payload), text) {
			return payload
		}
	}
	p.t.Fatalf("no status holds %s", text)
	return nil
}

func (p *peer) nextSetpoint() (message.SetpointPayload, time.Time) {
	p.t.Helper()
	a := p.next(message.Setpoint)
	if a.Retained {
		p.t.Fatalf("a setpoint is retained: %s", a.Payload)
	}
	return decode[message.SetpointPayload](p.t, a.Payload), a.at
}

func text(topic, payload string) message.Message {
	return message.Message{Topic: topic, Payload: []byte(payload)}
}

// pricesAroundNow returns hourly prices from two days ago up to two days ahead.
func pricesAroundNow() []message.Message {
	part, hour := remote.Part{Name: "price"}, time.Now().Truncate(time.Hour).Unix()
	for i := int64(-48); i < 48; i++ {
		part.Points = append(part.Points, series.Point{Start: hour + 3600*i, End: hour + 3600*(i+1), Value: 100 + 80*math.Cos(float64(i))})
	}
	return remote.Messages(part)
}
