package driver

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	heartbeat = 5 * time.Second
	// lease is how long a setpoint is valid, unless its slot ends sooner.
	lease = 30 * time.Second
)

// outbox is what a driver has published.
type outbox struct {
	// sent is the uptime of the last setpoint.
	sent      time.Duration
	published []battery.Slot
	released  bool
}

func (d *Driver) setpoint() message.SetpointPayload {
	// The next slot's setpoint needs a moment to arrive. This one may bridge it if that breaks no limit.
	end, powerW := d.command.Until, d.record.PowerW
	if powerW == 0 {
		end = d.now.Add(lease)
	} else if bridge := end.Add(heartbeat); d.command.Planned && d.basis.clip(d.dispatcher, d.dispatcher.Memory.Since, bridge, powerW) == powerW {
		end = bridge
	}
	if d.released {
		end = d.now.Time
	}
	return message.SetpointPayload{
		PowerW: powerW, ValidUntil: series.Earliest(d.now.Add(lease), end).UTC().Truncate(time.Second),
		Source: d.record.Source, Reason: d.record.Reason, DecisionID: d.record.ID, Logged: d.host.Logged(d.record), Release: d.released,
		Mode: d.record.Mode, GridTargetW: d.record.GridTargetW,
		Limits: d.powerLimits(), Measured: d.believed(), Reserve: d.held(),
	}
}

// powerLimits returns how far the battery and the grid may go until the setpoint lapses.
func (d *Driver) powerLimits() message.PowerLimits {
	state := d.measured()
	limits := d.room(state)
	// The command was checked for its own, shorter time, or tests a charge that is not known.
	limits.ChargeW = max(limits.ChargeW, -d.checkedPowerW())
	limits.DischargeW = max(limits.DischargeW, d.checkedPowerW())
	limits.DischargeW = max(limits.DischargeW, d.callableW(state.SocPercent))
	site := d.dispatcher.Site()
	if site != nil {
		grid := site.Within(state.Limits.Grid)
		limits.ImportW = finite(grid.ImportLimitW)
		limits.ExportW = finite(grid.ExportLimitW)
	}
	return limits
}

// room returns the battery's power limits for as long as a setpoint lasts.
func (d *Driver) room(state battery.State) message.PowerLimits {
	until := d.now.Add(lease)
	state.Reserved = nil // a call must be free to use what is kept for it
	chargeW, dischargeW := d.dispatcher.Battery().PowerLimits(state.Limits)
	return message.PowerLimits{
		ChargeW:    math.Abs(d.dispatcher.Clip(d.now.Time, until, -chargeW, state)),
		DischargeW: d.dispatcher.Clip(d.now.Time, until, dischargeW, state),
	}
}

// checkedPowerW returns the fixed power in force, or 0 while the battery follows the load.
func (d *Driver) checkedPowerW() float64 {
	if d.followsLoad() {
		return 0
	}
	return d.record.PowerW
}

// planMoved reports whether the latest plan differs from the published one by more than a reading's noise.
func (d *Driver) planMoved() bool {
	return !slices.EqualFunc(d.dispatcher.Memory.Plan.Slots, d.published, func(now, was battery.Slot) bool {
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

func (d *Driver) believed() (measured message.Measured) {
	if d.fresh(&d.sensors.grid) {
		measured.GridW = new(d.sensors.grid.value)
	}
	if d.fresh(&d.sensors.battery) {
		measured.BatteryW = new(d.sensors.battery.value)
	}
	if d.meter.known {
		measured.NetLoadW = new(d.meter.netLoadW)
	} else if measured.GridW != nil && measured.BatteryW != nil {
		measured.NetLoadW = new(*measured.GridW + *measured.BatteryW)
	}
	if d.meter.known && !d.loadSilent() {
		measured.LoadW = d.latestW(home.LoadSeries)
		measured.SolarW = d.latestW(home.SolarSeries)
	}
	if d.socFault() == "" && !d.dispatcher.Battery().Absent {
		measured.SocPercent = new(d.sensors.soc.value)
	}
	return measured
}

func (d *Driver) publishSetpoint() {
	if d.simulated {
		return
	}
	d.sent = d.now.Uptime
	if !d.options.Shadow {
		d.host.PublishJSON(message.Message{Topic: message.Setpoint, Perishable: true}, d.setpoint())
		d.publishAssetSetpoints()
	}
}

// renew sends the setpoint again when that is due, and returns the time until it next is.
func (d *Driver) renew() time.Duration {
	if d.now.Uptime-d.sent >= heartbeat {
		d.publishSetpoint()
	}
	return d.sent + heartbeat - d.now.Uptime
}

func (d *Driver) publishPlan() {
	plan := &d.dispatcher.Memory.Plan
	d.published = append(d.published[:0], plan.Slots...)
	if d.simulated {
		return
	}
	d.publishAssetPlans()
	payload := message.PlanPayload{
		Model: d.model.ID(), DecisionID: d.record.ID, Active: d.command.Planned && !d.options.Shadow,
		Reason: d.record.Reason, PriceUnit: d.priceUnit(), Slots: make([]message.PlanSlot, 0, len(plan.Slots)),
	}
	if plan.Priced && d.command.Planned {
		payload.ExpectedGain = &plan.ExpectedGain
	}
	for i, slot := range plan.Slots {
		if !slot.End().After(d.now.Time) {
			continue
		}
		shown := message.PlanSlot{Start: slot.Start, End: slot.End(), PowerW: slot.PowerW, SocPercent: slot.SocPercent}
		if plan.Priced {
			shown.Price = &plan.Slots[i].Price
		}
		if d.dispatcher.Site() != nil {
			shown.ExportPrice = &plan.Slots[i].ExportPrice
			shown.NetLoadW = &plan.Slots[i].NetLoadW
		}
		payload.Slots = append(payload.Slots, shown)
	}
	d.host.PublishJSON(message.Message{Topic: message.Plan, Retained: true}, payload)
}

// Announce implements host.Driver.
func (d *Driver) Announce() {
	d.publishSetpoint()
	d.publishPlan()
	d.publishBid()
	d.publishOffers()
}

// withMissing has an idle command name all that is missing, so that an installer need not find it one at a time.
func (d *Driver) withMissing(command Command, view series.View) Command {
	if d.now.Doubt != "" {
		return command
	}
	now := view.Moment().Unix()
	command.Lacks = nil
	for _, source := range d.history.Problem.Sources() {
		if !source.Optional && len(view.Points(source.Name, now-2*24*3600, now+1)) == 0 {
			command.Lacks = append(command.Lacks, source.Name)
		}
	}
	if len(command.Lacks) > 0 {
		command.Reason += "; also lacks " + strings.Join(command.Lacks, ", ")
	}
	if d.socFault() != "" {
		command.Lacks = slices.Insert(command.Lacks, 0, "soc")
	}
	return command
}
