package control

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// hosting is a Controller as the host of a driver that decides on a schedule.
type hosting struct{ *Controller }

func (h hosting) Time() *input.Moment { return &h.now }

func (h hosting) SaveSoon() {
	h.journal.stateChanged = true
	h.health.changed = true
}

func (h hosting) Log(record *protocol.Record, inputs any) {
	record.ID = h.nextID()
	record.Basis, _ = json.Marshal(inputs) // without it, a replay skips the decision
	h.journal.add(record)
	err := h.commit()

	counts := &h.health.counts
	counts.Decisions++
	if record.Source == "fallback" {
		counts.Fallbacks++
	}
	if err != nil {
		counts.Unlogged++
	}
	h.health.changed = true
	h.options.Logger.Info("decision", "decision_id", record.ID, "power_w", math.Round(record.PowerW), "source", record.Source, "reason", record.Reason)
}

func (h hosting) Amend(record *protocol.Record) { h.journal.add(record) }

func (h hosting) Logged(record *protocol.Record) bool { return !h.journal.holds(record) }

func (h hosting) Decided(record protocol.Record, failure error) { h.observe(record, failure) }

func (c *Controller) refuseRequest(m message.Message) error {
	err := errors.New("this model decides on a schedule, not on request")
	c.Publish(errorReply(findID(m.Payload), err))
	return err
}
