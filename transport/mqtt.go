// Package transport carries a controller's messages over MQTT 3.1.1, on the topics under edgerule/<id>/.
package transport

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/runtime/message"
)

// Broker says where a broker is and how to sign in. Its files are read at each
// connection, so a renewed password or certificate needs no restart.
type Broker struct {
	// URL is such as mqtt://host:1883, mqtts://host:8883 or wss://host/path. One with a password is refused.
	URL      string
	Username string
	// PasswordFile holds the password on one line.
	PasswordFile string
	// CAFile holds the certificates to trust in place of the system's. If it holds the broker's own,
	// that one need not name a host. CertFile and KeyFile are the client's own. All are PEM.
	CAFile, CertFile, KeyFile string
}

// Controller is what a [Link] serves, as the package runtime/controller makes it.
type Controller interface {
	Topics() []string
	Deliver(message.Message)
	Connected()
	Run(context.Context) error
}

// Link keeps a controller connected to its broker, and is its Publisher. Without
// a connection, what is published is dropped: an old setpoint is never sent late.
// While another controller has the same id, it logs that and stands by.
type Link mqtt.Link

// NewLink checks the broker's settings and the controller's id, and connects nothing yet. Logger may be nil.
func NewLink(broker Broker, id string, logger *slog.Logger) (*Link, error) {
	link, err := mqtt.NewLink(mqtt.Broker(broker), id, cmp.Or(logger, slog.New(slog.DiscardHandler)))
	return (*Link)(link), err
}

// Publish sends one of the controller's messages. It never blocks.
func (l *Link) Publish(m message.Message) { l.core().Publish(m) }

// Serve runs the controller until ctx ends, and returns its error. It connects
// again after each loss, and stays connected for the controller's last setpoint.
func (l *Link) Serve(ctx context.Context, c Controller) error { return l.core().Serve(ctx, c) }

func (l *Link) core() *mqtt.Link { return (*mqtt.Link)(l) }
