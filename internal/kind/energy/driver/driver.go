// Package driver runs a battery's rule: it takes the readings and the operator's settings, decides
// when to decide, and falls back when it must. The device and the backtest both run it.
package driver

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// Within a slot, a change of less than noiseShare of the rating is no new decision.
	noiseShare = 0.01
	// roundingShare of the rating is no change at all.
	roundingShare = 1e-9
	// A charge this far from the expected one, in percent, gets a new plan. Many batteries report whole percent.
	socSurprise = 2
)

// The driver's keys of Status.Alarms. alarmLate and alarmUnit are followed by a series' name.
const (
	alarmSoc       = "soc"
	alarmModel     = "model"
	alarmDeparture = "power_departure"
	alarmSign      = "power_sign"
	alarmBalance   = "power_balance"
	alarmLate      = "late_"
	alarmUnit      = "unit_"
)

// Driver decides at each slot, and within it when something has changed.
type Driver struct {
	host    host.Host
	now     *input.Moment
	options host.Options
	model   *model.Model
	history *input.History
	// simulated says that nobody listens, so alarms and messages need not be made.
	simulated bool

	dispatcher *Dispatcher
	// ratingW is the larger of the model's two power limits.
	ratingW float64
	site    battery.Limits
	sensors sensors
	meter   meter
	// whole says that the site has more than a lone battery, and assets holds the rest.
	whole  bool
	assets []*drivenAsset
	// asked is the operator's settings as they came, and active those of them that are in force.
	asked, active operatorSettings
	// overrideEnds is the uptime by which the override is surely over.
	overrideEnds time.Duration
	// saved is the limits as they were last written.
	saved battery.Limits

	// record is the decision in force, and command and basis are what it came from.
	record  *protocol.Record
	command Command
	basis   decisionInputs
	// basisAt is the uptime of the basis, and basisGridW the import that a whole site expected then.
	basisAt    time.Duration
	basisGridW float64
	// closed is the last record that has its outcome.
	closed *protocol.Record
	// expectedSoc is where that decision should have taken the charge by the uptime reckoned.
	expectedSoc float64
	reckoned    time.Duration
	// changed is when the power last changed.
	changed time.Time

	// due asks for a decision as soon as replans has room. Unchecked says that a new reading may call for one.
	due, unchecked bool
	replans        *rate.Limiter
	seriesChecked  time.Time
	// livePrices holds the latest bare number of each price series.
	livePrices map[string]livePrice
	// priceScales were found for the day and the publications that pricesScaled stands for.
	priceScales  []priceScale
	pricesScaled int64
	outbox
	bidding
	offering
}

func init() {
	host.Register("battery", host.Kind{
		NewDriver:   func(h host.Host, options host.Options) host.Driver { return New(h, options) },
		NewReplayer: newReplayer,
	})
}

// New returns a driver without a model.
func New(h host.Host, options host.Options) *Driver {
	d := &Driver{
		host: h, now: h.Time(), options: options, site: battery.LimitsOf(options.Site),
		replans: rate.NewLimiter(1, 20), livePrices: map[string]livePrice{},
	}
	h.Handle(message.Soc, func(m message.Message) error { return d.receiveCharge(&d.sensors.chargeSensor, m) })
	h.Handle(message.BatteryPower, d.receivePower(plausible.Battery, &d.sensors.battery, func() float64 { return absurdPower * d.ratingW }))
	h.Handle(message.GridPower, d.receivePower(plausible.Grid, &d.sensors.grid, d.largestGridW))
	h.Handle(message.Availability, d.receiveAvailability)
	h.Handle(message.ChargeLimit, d.receiveLimit)
	h.Handle(message.DischargeLimit, d.receiveLimit)
	h.Handle(message.MinSocLimit, d.receiveLimit)
	h.Handle(message.Reserve, d.receiveReserve)
	h.Handle(message.Override, d.receiveOverride)
	h.Handle(message.Dispatch, d.receiveDispatch)
	h.Handle(message.Award, d.receiveAward)
	return d
}

// SetModel implements host.Driver.
func (d *Driver) SetModel(m *model.Model, history *input.History) error {
	next, err := newDispatcher(m)
	if err != nil {
		return err
	}
	if err := m.Parts().Problem.(problem.Plant).CheckSite(d.options.Site); err != nil {
		return err
	}
	if d.dispatcher != nil {
		next.Memory = d.dispatcher.Memory
		for _, name := range d.history.Names {
			d.host.SetAlarm(alarmLate+name, "")
			d.host.SetAlarm(alarmUnit+name, "")
		}
	}
	d.model = m
	d.history = history
	d.dispatcher = next
	d.setBidder(m.Parts().Problem.(*energy.Problem))
	d.setOfferer(m.Parts().Problem.(*energy.Problem))
	d.due = true
	d.priceScales = nil
	d.pricesScaled = 0
	chargeW, dischargeW := next.Battery().PowerLimits(battery.NoLimits())
	d.ratingW = max(chargeW, dischargeW)
	if next.Site() != nil {
		d.ratingW = next.Site().RatingW()
	}
	d.setAssets()
	return nil
}

// savedState is what survives a restart.
type savedState struct {
	Memory Memory                 `json:"memory"`
	Charge plausible.Charge       `json:"charge,omitzero"`
	Assets map[string]AssetMemory `json:"assets,omitempty"`
}

// State implements host.Driver.
func (d *Driver) State() any {
	d.saved = d.limits()
	return savedState{Memory: d.dispatcher.Memory, Charge: d.sensors.charge, Assets: d.AssetMemories()}
}

// Restore implements host.Driver.
func (d *Driver) Restore(text []byte) error {
	var saved savedState
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	d.dispatcher.Memory = saved.Memory
	d.reckoned = d.now.Uptime // what was restored has not lived through the time before
	d.RestoreAssets(saved.Assets)
	d.sensors.restore(saved.Charge)
	if d.now.Sub(saved.Memory.Until) > unwatchedTime {
		d.sensors.charge.LoseTrack()
		for _, a := range d.assets {
			a.charge.LoseTrack()
		}
	}
	return nil
}

// Settings implements host.Driver.
func (d *Driver) Settings() any { return d.asked }

// RestoreSettings implements host.Driver.
func (d *Driver) RestoreSettings(text []byte) error {
	err := json.Unmarshal(text, &d.asked)
	d.overrideEnds = d.now.Uptime + maxOverride
	d.SetAwards(d.asked.Awards)
	d.active = d.inForce()
	return err
}

// Tick implements host.Driver.
func (d *Driver) Tick() time.Duration {
	d.reckon()
	d.expireSettings()
	d.sensors.charge.SetBand(d.band(d.limits()))
	d.observeAssets()
	if !d.simulated {
		d.checkBalance()
		d.readNetLoad()
		d.checkAwards()
	}
	d.host.SetAlarm(alarmSoc, d.socAlarm())
	d.carryPrices()

	idle := cmp.Or(d.now.Doubt, d.socFault())
	fallback := d.fallback(idle)
	if d.record == nil || !d.now.Before(d.command.Until) || idle != "" && d.exceeds(fallback) {
		d.decide(idle)
	}
	planning := idle == ""
	unsafe := planning && d.unchecked && d.breaksLimit()
	surprised := planning && d.unchecked && d.surprised()
	d.due = d.due || unsafe || surprised || d.history.Revised || idle != d.basis.Idle || d.fallbackMoved(fallback) || d.assetsMoved()
	d.unchecked = false
	if d.due && d.now.Allows(d.replans) {
		d.decide(idle)
	} else if unsafe {
		d.decide("the readings change too fast to follow")
	}
	if d.simulated {
		return d.command.Until.Sub(d.now.Time)
	}
	d.checkPower()
	d.checkAssets()
	d.checkSeries()
	return min(d.renew(), d.command.Until.Sub(d.now.Time))
}

// measured returns the battery's state for a decision. Where the reading cannot be used, its charge is the best guess.
func (d *Driver) measured() battery.State {
	state := battery.State{SocPercent: d.sensors.soc.value, Limits: d.limits(), NetLoadW: d.meter.netLoadW, NetLoadKnown: d.meter.known}
	state.ThroughW = d.meter.throughW
	switch {
	case d.dispatcher.Battery().Absent:
		state.SocPercent = d.dispatcher.Battery().SocStartPercent
	case d.socFault() == "":
		d.allowForDoubt(&state)
	default:
		d.guessCharge(&state)
	}
	floor := d.active.MinSocPercent
	if floor != nil {
		// The battery's own floor stops a discharge, and asks for no charge.
		state.Limits.MinSocPercent = max(state.Limits.MinSocPercent, min(*floor, state.SocPercent))
	}
	d.expectLimitsToEnd(&state.Limits)
	state.Reserved = d.reserved()
	return state
}

// breaksLimit reports whether the power in force would break a limit: at all before
// the setpoint lapses, or by more than noise before the slot ends.
func (d *Driver) breaksLimit() bool {
	excess := func(until time.Time) float64 {
		powerW := d.drawnW(until.Sub(d.now.Time))
		state := d.measured()
		if d.command.Restores && until.Before(d.command.Until) {
			state.Reserved = nil // the charge has until the command's end to come back
		}
		return math.Abs(d.dispatcher.Clip(d.now.Time, until, powerW, state) - powerW)
	}
	return excess(series.Earliest(d.now.Add(lease), d.command.Until)) > roundingShare*d.ratingW || !d.followsLoad() && excess(d.command.Until) > noiseShare*d.ratingW
}

// surprised reports whether the charge, a live limit or the load is far from what the plan was made for.
func (d *Driver) surprised() bool {
	now, then := d.limits(), d.basis.State.Limits
	moved := func(a, b float64) bool {
		return math.Abs(min(a, d.ratingW)-min(b, d.ratingW)) > departureShare*d.ratingW
	}
	return math.Abs(d.sensors.soc.value-d.expectedSoc) > socSurprise || moved(now.ChargeW, then.ChargeW) || moved(now.DischargeW, then.DischargeW) || d.loadSurprised()
}

// Describe implements host.Driver.
func (d *Driver) Describe(status *protocol.Status) {
	status.Shadow, status.Inputs, status.Override = d.options.Shadow, new(d.inputs()), d.active.Override
	status.ReservePercent = d.active.ReservePercent
	status.Savings = d.savings()
	status.Assets = d.describeAssets()
	status.NoBattery = d.dispatcher.Battery().Absent
	status.Cycles = d.describeCycles()
	status.Awards = d.owed()
	if d.record != nil {
		status.Setpoint = new(d.setpoint())
		status.Lacks = append(status.Lacks, d.record.Lacks...)
	}
}

// Stop implements host.Driver.
func (d *Driver) Stop() {
	d.basis = decisionInputs{Idle: "the controller has stopped, and hands control back to the inverter"}
	command := d.dispatcher.Idle(d.now.Time, d.basis.Idle)
	command.Until = d.now.Truncate(time.Second)
	command.Assets = d.releaseAssets(command.Until, "the controller has stopped, and hands control back to the device")
	d.released = true
	d.commitDecision(command, d.history.AsOf(command.Until))
	d.publishSetpoint()
	d.publishPlan()
	d.renewBid(d.history.AsOf(command.Until))
	d.renewOffers(d.history.AsOf(command.Until))
}
