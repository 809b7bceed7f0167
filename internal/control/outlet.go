package control

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/dispatch"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	heartbeat = 5 * time.Second
	// lease is how long a setpoint is valid, unless its slot ends sooner.
	lease = 30 * time.Second
)

// outlet is what a schedule has published.
type outlet struct {
	// sent is the uptime of the last setpoint.
	sent      time.Duration
	published []battery.Slot
	released  bool
}

func (s *schedule) setpoint() message.SetpointPayload {
	// The next slot's setpoint needs a moment to arrive. This one may bridge it if that breaks no limit.
	end, powerW := s.command.Until, s.record.PowerW
	if powerW == 0 {
		end = s.now.Add(lease)
	} else if bridge := end.Add(heartbeat); s.command.Planned && s.basis.clip(s.dispatcher, s.dispatcher.Memory.Since, bridge, powerW) == powerW {
		end = bridge
	}
	if s.released {
		end = s.now.Time
	}
	return message.SetpointPayload{
		PowerW: powerW, ValidUntil: series.Earliest(s.now.Add(lease), end).UTC().Truncate(time.Second),
		Source: s.record.Source, Reason: s.record.Reason, DecisionID: s.record.ID, Logged: !s.journal.holds(s.record), Release: s.released,
		Mode: s.record.Mode, GridTargetW: s.record.GridTargetW,
		Limits: s.powerLimits(), Measured: s.believed(),
	}
}

// powerLimits returns how far the battery and the grid may go until the setpoint lapses.
func (s *schedule) powerLimits() message.PowerLimits {
	state := s.measured()
	limits := s.room(state)
	// The command was checked for its own, shorter time, or tests a charge that is not known.
	limits.ChargeW = max(limits.ChargeW, -s.checkedPowerW())
	limits.DischargeW = max(limits.DischargeW, s.checkedPowerW())
	site := s.dispatcher.Site()
	if site != nil {
		grid := site.Within(state.Limits.Grid)
		limits.ImportW = finite(grid.ImportLimitW)
		limits.ExportW = finite(grid.ExportLimitW)
	}
	return limits
}

// room returns the battery's power limits for as long as a setpoint lasts.
func (s *schedule) room(state battery.State) message.PowerLimits {
	until := s.now.Add(lease)
	chargeW, dischargeW := s.dispatcher.Battery().PowerLimits(state.Limits)
	return message.PowerLimits{
		ChargeW:    math.Abs(s.dispatcher.Clip(s.now.Time, until, -chargeW, state)),
		DischargeW: s.dispatcher.Clip(s.now.Time, until, dischargeW, state),
	}
}

// checkedPowerW returns the fixed power in force, or 0 while the battery follows the load.
func (s *schedule) checkedPowerW() float64 {
	if s.followsLoad() {
		return 0
	}
	return s.record.PowerW
}

// planMoved reports whether the latest plan differs from the published one by more than a reading's noise.
func (s *schedule) planMoved() bool {
	return !slices.EqualFunc(s.dispatcher.Memory.Plan.Slots, s.published, func(now, was battery.Slot) bool {
		samePrices := now.Price == was.Price && now.ExportPrice == was.ExportPrice
		return samePrices && now.End().Equal(was.End()) && math.Abs(now.SocPercent-was.SocPercent) <= socSurprise
	})
}

func finite(value float64) *float64 {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return nil
	}
	return &value
}

func (s *schedule) believed() (measured message.Measured) {
	if s.fresh(&s.plant.grid) {
		measured.GridW = new(s.plant.grid.value)
	}
	if s.fresh(&s.plant.battery) {
		measured.BatteryW = new(s.plant.battery.value)
	}
	if s.meter.known {
		measured.NetLoadW = new(s.meter.netLoadW)
	} else if measured.GridW != nil && measured.BatteryW != nil {
		measured.NetLoadW = new(*measured.GridW + *measured.BatteryW)
	}
	if s.meter.known && !s.loadSilent() {
		measured.LoadW = s.latestW(home.LoadSeries)
		measured.SolarW = s.latestW(home.SolarSeries)
	}
	if s.socFault() == "" {
		measured.SocPercent = new(s.plant.soc.value)
	}
	return measured
}

func (s *schedule) publishSetpoint() {
	s.sent = s.now.uptime
	if !s.options.Shadow {
		s.publishJSON(message.Message{Topic: message.Setpoint, Perishable: true}, s.setpoint())
	}
}

// renew sends the setpoint again when that is due, and returns the time until it next is.
func (s *schedule) renew() time.Duration {
	if s.now.uptime-s.sent >= heartbeat {
		s.publishSetpoint()
	}
	return s.sent + heartbeat - s.now.uptime
}

func (s *schedule) publishPlan() {
	plan := &s.dispatcher.Memory.Plan
	s.published = append(s.published[:0], plan.Slots...)
	payload := message.PlanPayload{
		Model: s.model.ID(), DecisionID: s.record.ID, Active: s.command.Planned && !s.options.Shadow,
		Reason: s.record.Reason, PriceUnit: s.priceUnit(), Slots: make([]message.PlanSlot, 0, len(plan.Slots)),
	}
	if plan.Priced && s.command.Planned {
		payload.ExpectedGain = &plan.ExpectedGain
	}
	for i, slot := range plan.Slots {
		if !slot.End().After(s.now.Time) {
			continue
		}
		shown := message.PlanSlot{Start: slot.Start, End: slot.End(), PowerW: slot.PowerW, SocPercent: slot.SocPercent}
		if plan.Priced {
			shown.Price = &plan.Slots[i].Price
		}
		if s.dispatcher.Site() != nil {
			shown.ExportPrice = &plan.Slots[i].ExportPrice
			shown.NetLoadW = &plan.Slots[i].NetLoadW
		}
		payload.Slots = append(payload.Slots, shown)
	}
	s.publishJSON(message.Message{Topic: message.Plan, Retained: true}, payload)
}

func (s *schedule) announce() {
	s.publishSetpoint()
	s.publishPlan()
}

// withLacks has an idle command name all that is missing, so that an installer need not find it one at a time.
func (s *schedule) withLacks(command dispatch.Command, view series.View) dispatch.Command {
	if s.now.doubt != "" {
		return command
	}
	now := view.Moment().Unix()
	command.Lacks = nil
	for _, source := range s.history.problem.Sources() {
		if !source.Optional && len(view.Points(source.Name, now-int64(2*day/time.Second), now+1)) == 0 {
			command.Lacks = append(command.Lacks, source.Name)
		}
	}
	if len(command.Lacks) > 0 {
		command.Reason += "; also lacks " + strings.Join(command.Lacks, ", ")
	}
	if s.socFault() != "" {
		command.Lacks = slices.Insert(command.Lacks, 0, "soc")
	}
	return command
}
