package driver

import (
	"cmp"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

const alarmAward = "award"

// socResolution is the share of the capacity by which a reading may miss the room unnoticed. Many batteries report whole percent.
const socResolution = 0.01

// checkAwards sets the alarm, and has it published ahead of any setpoint that breaks an award.
func (d *Driver) checkAwards() {
	fault := d.awardFault()
	d.host.SetAlarm(alarmAward, fault)
	if fault != "" && !d.awardAlarmed && d.record != nil {
		d.host.PublishStatus()
	}
	d.awardAlarmed = fault != ""
}

// awardFault says which award cannot be kept, now or later, and why. It is empty if all can.
func (d *Driver) awardFault() string {
	if d.dispatcher.Site() != nil && len(d.owed()) > 0 {
		return "the awarded reserve cannot be kept: the model is now one for a battery behind a meter"
	}
	reserved := d.reserved()
	if reserved == nil {
		return ""
	}
	unknown := cmp.Or(d.now.Doubt, d.socFault())
	if unknown != "" {
		return "the room for the awarded reserve cannot be kept: " + unknown
	}
	b := d.dispatcher.Battery()
	state := battery.State{SocPercent: d.sensors.soc.value, Limits: d.lastingLimits(), Reserved: reserved}
	now := d.now.Unix()
	for _, tie := range reserved.Ties {
		from := max(tie.From, now)
		cause := shortfall(b, tie, state.Limits.At(from), b.Reach(now, from, state, true))
		if cause != "" {
			start := time.Unix(tie.From, 0).In(d.history.Problem.Shared().Zone())
			return fmt.Sprintf("the reserve awarded from %s cannot be kept: %s", start.Format("2006-01-02 15:04"), cause)
		}
	}
	return ""
}

// shortfall says what a battery lacks for a tie, if it can have the levels of reach at its start.
func shortfall(b *battery.Battery, tie battery.Tie, limits battery.Limits, reach battery.Band) string {
	const rounding = 1e-6
	chargeW, dischargeW := b.PowerLimits(limits)
	band := b.Band(limits)
	room := b.Room(tie, limits)
	switch {
	case tie.Up.TiedW > dischargeW*(1+rounding):
		return fmt.Sprintf("it needs %.0f W of discharge, and the limits allow %.0f W", tie.Up.TiedW, dischargeW)
	case tie.Down.TiedW > chargeW*(1+rounding):
		return fmt.Sprintf("it needs %.0f W of charge, and the limits allow %.0f W", tie.Down.TiedW, chargeW)
	case tie.Up.Level+tie.Down.Level > band.Width()+rounding:
		return fmt.Sprintf("it needs %.0f %% of the capacity, and the band has %.0f %%", 100*(tie.Up.Level+tie.Down.Level), 100*band.Width())
	case tie.Up.Level > 0 && reach.High < room.Low-socResolution:
		return fmt.Sprintf("it needs a charge of at least %.0f %%, which is out of reach in time", 100*room.Low)
	case tie.Down.Level > 0 && reach.Low > room.High+socResolution:
		return fmt.Sprintf("it needs a charge of at most %.0f %%, which is out of reach in time", 100*room.High)
	}
	return ""
}

// lastingLimits returns the site's and the live limits. Unlike a plan, it takes a limit without an end to stay.
func (d *Driver) lastingLimits() battery.Limits {
	limits := d.limits()
	limits.MinSocPercent = max(d.site.MinSocPercent, spec.Or(d.active.MinSocPercent, 0))
	d.expectLimitsToEnd(&limits)
	if d.active.LimitTimes[message.ChargeLimit].Until.IsZero() {
		limits.LaterCharge = battery.LaterLimit{}
	}
	if d.active.LimitTimes[message.DischargeLimit].Until.IsZero() {
		limits.LaterDischarge = battery.LaterLimit{}
	}
	return limits
}
