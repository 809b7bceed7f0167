package simulate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

const patience = 30 * time.Second

// Site is a battery and a market on the far side of a broker. It publishes each
// value when it becomes known, and does what the setpoints say.
type Site struct {
	SocPercent float64

	model     *model.Model
	physics   energy.Planner
	market    *Market
	clock     *Clock
	client    *mqtt.Client
	setpoints chan message.SetpointPayload
	// elapsed is the slot that has been run, and by which the clock is behind.
	elapsed time.Duration
}

// Slot is one slot as a Site ran it.
type Slot struct {
	Start time.Time
	message.SetpointPayload
	// SocPercent is the state of charge at its end.
	SocPercent float64
}

// NewSite connects to the controller id, which runs m on clock, and waits until that answers.
func NewSite(ctx context.Context, broker mqtt.Broker, id string, m *model.Model, history *series.History, clock *Clock) (*Site, error) {
	rule, err := m.NewRule()
	if err != nil {
		return nil, err
	}
	s := &Site{
		SocPercent: 50, model: m, physics: rule.Decoder().(energy.Planner), market: NewMarket(m, history, clock.Time().Add(-rule.Lookback()-48*time.Hour)), clock: clock,
		setpoints: make(chan message.SetpointPayload, 1024),
	}
	s.client, err = mqtt.Connect(ctx, broker, id, []string{message.Setpoint}, func(m message.Message) {
		var setpoint message.SetpointPayload
		if json.Unmarshal(m.Payload, &setpoint) == nil && len(s.setpoints) < cap(s.setpoints) {
			s.setpoints <- setpoint
		}
	})
	if err != nil {
		return nil, err
	}
	if _, err := s.client.Await(ctx, patience); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close disconnects.
func (s *Site) Close() { s.client.Close() }

// Step moves the clock to the next slot's start, takes the controller's setpoint, and runs the battery through the slot.
func (s *Site) Step(ctx context.Context) (Slot, error) {
	now := s.clock.Time().Add(s.elapsed)
	// The values go first, so that the controller meets the new slot with all of them at once.
	if err := s.send(ctx, s.market.Due(now)...); err != nil {
		return Slot{}, err
	}
	s.clock.Advance(s.elapsed)
	if err := s.send(ctx, Reading(message.Soc, min(max(s.SocPercent, 0), 100))); err != nil {
		return Slot{}, err
	}
	// The receipt came after the setpoint, though a broker may let it overtake.
	slot := Slot{Start: now}
	for len(s.setpoints) > 0 || !slot.ValidUntil.After(now) {
		select {
		case slot.SetpointPayload = <-s.setpoints:
		case <-time.After(patience):
			return slot, fmt.Errorf("no setpoint came for %v", now)
		}
	}
	s.elapsed = s.model.Parts().Problem.Step()
	s.SocPercent = s.physics.SocAfter(s.SocPercent, slot.PowerW, s.elapsed)
	slot.SocPercent = s.SocPercent
	return slot, s.client.Publish(ctx, Reading(message.BatteryPower, slot.PowerW))
}

func (s *Site) send(ctx context.Context, messages ...message.Message) error {
	for _, m := range messages {
		if err := s.client.Publish(ctx, m); err != nil {
			return err
		}
	}
	receipt, err := s.client.Sync(ctx, patience)
	if err == nil && len(receipt.Refused) > 0 {
		err = fmt.Errorf("the controller refused %q", receipt.Refused)
	}
	return err
}

// Reading returns a bare number on a topic.
func Reading(topic string, value float64) message.Message {
	return message.Message{Topic: topic, Payload: strconv.AppendFloat(nil, value, 'g', -1, 64)}
}
