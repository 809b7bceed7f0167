package device

import "github.com/edgerule/edgerule/runtime/message"

// will is the mapping and the receiver of a connection that exists for its last will: an
// output's release. MQTT allows one to a connection, and the controller's own is its status.
type will struct {
	release message.Message
}

func (will) Filters([]string) []string { return nil }

func (will) Inbound(message.Message) []message.Message { return nil }

func (w will) Outbound(message.Message) []message.Message { return []message.Message{w.release} }

func (will) Deliver(message.Message) {}

func (will) Connected() {}
