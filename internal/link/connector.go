// Package link holds what all of a controller's connections to the outside world have in common.
package link

import (
	"context"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// Connector brings readings in and takes commands out. A daemon runs any number of them.
type Connector interface {
	// Run delivers messages until ctx ends. The daemon ends it after the controller's last setpoint.
	// An error stops the daemon, so it is not for what a later try can mend.
	Run(ctx context.Context, deliver func(message.Message)) error
	// Publish is given every message that the controller sends. It never blocks.
	Publish(message.Message)
	// Connections says how each of its connections is doing. Any goroutine may call it.
	Connections() []Connection
}

// Connection is the state of a broker, a device or a source.
type Connection struct {
	// Name is unique in a daemon, such as "broker", "modbus.inverter" or "source.price".
	Name   string `json:"name"`
	Online bool   `json:"online"`
	// Heard is when it last answered.
	Heard time.Time `json:"heard,omitzero"`
	// Detail says, in words for people, what it is or why it is not online. It holds no secret.
	Detail string `json:"detail,omitempty"`
	// Alarm says what is wrong, if that needs an operator.
	Alarm string `json:"alarm,omitempty"`
	// FlashWrites counts the writes, ever, that may have worn a device's flash memory.
	FlashWrites uint64 `json:"flash_writes,omitempty"`
}
