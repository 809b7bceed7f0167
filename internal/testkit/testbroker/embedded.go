// Package testbroker runs MQTT brokers on loopback, for the tests and the demo.
package testbroker

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Embedded is a broker in this process.
type Embedded struct {
	server *server.Server
	Port   int
}

// StartEmbedded starts a broker on a loopback port, any free one if port is 0, with its files in dir.
func StartEmbedded(dir string, port int) (*Embedded, error) {
	if port == 0 {
		port = server.RANDOM_PORT
	}
	s, err := server.NewServer(&server.Options{
		ServerName: "edgerule", Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true,
		JetStream: true, StoreDir: dir, MaxPayload: 8 << 20, MQTT: server.MQTTOpts{Host: "127.0.0.1", Port: port},
	})
	if err != nil {
		return nil, err
	}
	s.Start()
	if !s.ReadyForConnections(30 * time.Second) {
		s.Shutdown()
		return nil, errors.New("the embedded broker did not start")
	}
	state, err := s.Varz(nil)
	if err != nil {
		s.Shutdown()
		return nil, err
	}
	return &Embedded{server: s, Port: state.MQTT.Port}, nil
}

// URL returns the broker's address.
func (e *Embedded) URL() string { return loopbackURL(e.Port) }

// Stop ends the broker.
func (e *Embedded) Stop() {
	e.server.Shutdown()
	e.server.WaitForShutdown()
}

func loopbackURL(port int) string { return fmt.Sprintf("mqtt://127.0.0.1:%d", port) }
