package backtest

import (
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// silentHost is a driver's host with a clock, and without a broker or a log.
type silentHost struct{ now input.Moment }

func (h *silentHost) Time() *input.Moment                      { return &h.now }
func (*silentHost) Handle(string, func(message.Message) error) {}
func (*silentHost) PublishJSON(message.Message, any)           {}
func (*silentHost) SetAlarm(_, _ string)                       {}
func (*silentHost) SaveSoon()                                  {}
func (*silentHost) Log(*protocol.Record, any)                  {}
func (*silentHost) Amend(*protocol.Record)                     {}
func (*silentHost) Logged(*protocol.Record) bool               { return true }
func (*silentHost) Decided(protocol.Record, error)             {}
