package driver

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// decide takes a step, and logs and publishes it unless it leaves all as it was.
func (d *Driver) decide(idle string) {
	d.history.Settle(*d.now)
	d.due = false
	d.unchecked = false
	view := d.history.AsOf(d.now.Truncate(time.Second))
	d.findPriceScales(view)
	d.history.Revised = false
	d.seriesChecked = time.Time{}
	sameSlot := d.record != nil && d.now.Before(d.command.Until) && d.record.Model == d.model.ID()
	if !sameSlot {
		d.closeRecord(view) // the slot may have set a peak that the next plan must know
	}
	if idle == "" {
		d.priceCycles(view)
	}
	basis := decisionInputs{Idle: idle, fallback: d.fallback(idle), Memory: d.dispatcher.Memory, Site: d.siteInputs(), PriceScales: d.priceScales}
	if basis.ProbeW != 0 {
		basis.State.NetLoadW = d.meter.netLoadW
	}
	if idle == "" {
		basis.State = d.measured()
		d.commit(&basis.State, view.Moment())
		basis.Override = d.active.Override
		basis.Drift = d.sensors.drift
	}
	if idle == "" && d.command.Planned {
		basis.DeadBandW = d.options.DeadBandW
		if sameSlot && len(d.command.Lacks) == 0 {
			basis.DeadBandW = max(basis.DeadBandW, noiseShare*d.ratingW)
		}
		if d.options.MinChangeInterval > 0 {
			basis.HoldUntil = d.changed.Add(d.options.MinChangeInterval)
		}
	}
	command, failure := basis.take(d.dispatcher, view)
	command.Lacks = slices.Clone(command.Lacks)
	if idle != "" {
		command = d.withMissing(command, view)
	} else if failure == nil && len(command.Lacks) == 0 && command.Source == FromFallback {
		failure = errors.New(command.Reason)
	}
	unchanged := sameSlot && d.repeats(command)
	d.basis, d.expectedSoc = basis, d.sensors.soc.value+basis.Drift
	d.basisAt = d.now.Uptime
	d.host.SetAlarm(alarmModel, errorText(failure))
	if !unchanged {
		d.commitDecision(command, view)
	}
	if d.whole {
		d.basisGridW = d.expectedGridW()
	}
	if unchanged {
		d.noteShortfalls(command.Assets)
		if command.Planned && d.planMoved() || d.assetPlansMoved() {
			d.publishPlan()
		}
		d.renewBid(view)
		d.renewOffers(view)
		return
	}
	d.publishSetpoint()
	d.publishPlan()
	d.renewBid(view)
	d.renewOffers(view)
	d.host.Decided(*d.record, failure)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// repeats reports whether command and its plan are those in force, but for noise.
func (d *Driver) repeats(command Command) bool {
	last := d.command
	if command.PowerW != last.PowerW || command.Source != last.Source || command.Reason != last.Reason || !command.Until.Equal(last.Until) || !command.Steering.Same(last.Steering) {
		return false
	}
	if !d.sameAssetCommands(command.Assets) {
		return false
	}
	if len(d.asked.Awards) > 0 && !maps.Equal(d.AwardedW(), d.record.AwardsW) {
		return false
	}
	// Behind a meter each reading moves the plan a little.
	return !command.Planned || d.dispatcher.Site() != nil || slices.EqualFunc(d.dispatcher.Memory.Plan.Slots, d.published, func(a, b battery.Slot) bool {
		return a.End().Equal(b.End()) && math.Abs(a.PowerW-b.PowerW) <= noiseShare*d.ratingW
	})
}

// closeRecord adds its outcome to the decision in force, once.
func (d *Driver) closeRecord(view series.View) {
	last := d.record
	if last != nil && last == d.closed {
		return
	}
	battery := d.sensors.battery.mean(d.now.Uptime, d.sensors.gatewayOnline)
	grid := d.sensors.grid.mean(d.now.Uptime, d.sensors.gatewayOnline)
	d.closed = last
	if last != nil {
		last.MeasuredPowerW, last.GridPowerW, last.EndSocPercent = battery, grid, d.inputs().SocPercent
		d.settle(last, view)
		d.host.Amend(last)
	}
}

// commitDecision makes command the decision in force, and writes it to the log with the outcome of the last.
func (d *Driver) commitDecision(command Command, view series.View) {
	d.closeRecord(view)
	at := view.Moment()
	if d.record == nil || !command.Steering.Same(d.command.Steering) || math.Abs(command.PowerW-d.record.PowerW) > roundingShare*d.ratingW && !d.followsLoad() {
		d.changed = at
	}
	changeW := command.PowerW - d.command.PowerW
	d.command = command
	d.notePowerChange(changeW)
	d.record = &protocol.Record{Time: at, Model: d.model.ID(), Command: &protocol.Command{
		Until: command.Until, PowerW: command.PowerW, RawPowerW: command.RawPowerW, Source: string(command.Source), Reason: command.Reason,
		Lacks: command.Lacks, Shadow: d.options.Shadow, Inputs: d.inputs(), PriceUnit: d.priceUnit(), AwardsW: d.AwardedW(),
	}}
	d.record.Assets = d.adoptAssets(command.Assets, at)
	steering := command.Steering
	if steering.Mode != "" {
		d.record.Mode = string(steering.Mode)
		d.record.GridTargetW = &steering.GridTargetW
	}
	plan := &d.dispatcher.Memory.Plan
	if command.Planned && plan.Priced {
		d.record.PlannedPrice = new(plan.Slots[0].Price)
	}
	logged := d.basis
	logged.Memory.Bids = nil // what they cleared for is in the state
	logged.Memory.Offers = nil
	logged.Memory.Year.Demand = nil
	if !command.Followed {
		logged.Memory.Plan = battery.Plan{}
	}
	d.host.Log(d.record, &logged)
}

func (d *Driver) priceUnit() string {
	site := d.dispatcher.Site()
	if site != nil {
		return site.Currency + "/kWh"
	}
	return d.model.Parts().Problem.Shared().Series[battery.PriceSeries].Unit
}
