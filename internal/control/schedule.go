package control

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/dispatch"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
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

// schedule is the driver that decides at each slot, and within it when something has changed.
type schedule struct {
	*Controller
	dispatcher *dispatch.Dispatcher
	// ratingW is the larger of the model's two power limits.
	ratingW float64
	site    battery.Limits
	plant   plant
	meter   meter
	// asked is the operator's orders as they came, and orders those of them that are in force.
	asked, orders orders
	// overrideEnds is the uptime by which the override is surely over.
	overrideEnds time.Duration
	// saved is the limits as they were last written.
	saved battery.Limits

	// record is the decision in force, and command and basis are what it came from.
	record  *protocol.Record
	command dispatch.Command
	basis   step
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
	outlet
}

func newSchedule(c *Controller) *schedule {
	s := &schedule{Controller: c, site: battery.LimitsOf(c.options.Site), replans: rate.NewLimiter(1, 20), livePrices: map[string]livePrice{}}
	c.Handle(message.Soc, s.receiveSoc)
	c.Handle(message.BatteryPower, s.receivePower(plausible.Battery, &s.plant.battery, func() float64 { return absurdPower * s.ratingW }))
	c.Handle(message.GridPower, s.receivePower(plausible.Grid, &s.plant.grid, s.largestGridW))
	c.Handle(message.Availability, s.receiveAvailability)
	c.Handle(message.ChargeLimit, s.receiveLimit)
	c.Handle(message.DischargeLimit, s.receiveLimit)
	c.Handle(message.MinSocLimit, s.receiveLimit)
	c.Handle(message.Reserve, s.receiveReserve)
	c.Handle(message.Override, s.receiveOverride)
	c.Handle(message.Request, func(m message.Message) error {
		err := errors.New("this model decides on a schedule, not on request")
		c.Publish(errorReply(findID(m.Payload), err))
		return err
	})
	return s
}

func (s *schedule) setModel(m *model.Model) error {
	d, err := dispatch.New(m)
	if err != nil {
		return err
	}
	if d.Site() == nil && s.site.Grid != (battery.GridLimits{}) {
		return errors.New("the site has rules for the grid, which only a battery behind a meter can keep")
	}
	if s.dispatcher != nil {
		d.Memory = s.dispatcher.Memory
		for _, name := range s.history.names {
			s.SetAlarm(alarmLate+name, "")
			s.SetAlarm(alarmUnit+name, "")
		}
	}
	clip := func(powerW, socPercent float64) float64 {
		return d.Rule().Clip(powerW, time.Second, battery.State{SocPercent: socPercent, Limits: battery.NoLimits()})
	}
	s.dispatcher, s.due, s.ratingW = d, true, max(clip(largestValue, 100), -clip(-largestValue, 0))
	return nil
}

// scheduleState is what survives a restart.
type scheduleState struct {
	Memory dispatch.Memory  `json:"memory"`
	Charge plausible.Charge `json:"charge,omitzero"`
}

func (s *schedule) state() any {
	s.saved = s.limits()
	return scheduleState{Memory: s.dispatcher.Memory, Charge: s.plant.charge}
}

func (s *schedule) restore(text []byte) error {
	var saved scheduleState
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	s.dispatcher.Memory = saved.Memory
	if !s.plant.charge.Known {
		s.plant.charge = saved.Charge
		s.plant.charge.Resume()
	}
	return nil
}

func (s *schedule) settings() any { return s.asked }

func (s *schedule) restoreSettings(text []byte) error {
	err := json.Unmarshal(text, &s.asked)
	s.overrideEnds = s.now.uptime + maxOverride
	s.orders = s.inForce()
	return err
}

func (s *schedule) tick() time.Duration {
	s.reckon()
	s.expireOrders()
	s.checkBalance()
	s.readNetLoad()
	s.SetAlarm(alarmSoc, s.socFault())
	s.carryPrices()

	idle := cmp.Or(s.now.doubt, s.socFault())
	fallback := s.fallback(idle)
	if s.record == nil || !s.now.Before(s.command.Until) || idle != "" && s.exceeds(fallback) {
		s.decide(idle)
	}
	planning := idle == ""
	unsafe := planning && s.unchecked && s.breaksLimit()
	surprised := planning && s.unchecked && s.surprised()
	s.due = s.due || unsafe || surprised || s.history.revised || idle != s.basis.Idle || s.fallbackMoved(fallback)
	s.unchecked = false
	if s.due && s.now.allows(s.replans) {
		s.decide(idle)
	} else if unsafe {
		s.decide("the readings change too fast to follow")
	}
	s.checkPower()
	s.checkSeries()
	return min(s.renew(), s.command.Until.Sub(s.now.Time))
}

// measured returns the battery's state for a decision. Where the reading cannot be used, its charge is the best guess.
func (s *schedule) measured() battery.State {
	state := battery.State{SocPercent: s.plant.soc.value, Limits: s.limits(), NetLoadW: s.meter.netLoadW, NetLoadKnown: s.meter.known}
	if s.socFault() == "" {
		s.allowForDoubt(&state)
	} else {
		s.guessCharge(&state)
	}
	floor := s.orders.MinSocPercent
	if floor != nil {
		// The battery's own floor stops a discharge, and asks for no charge.
		state.Limits.MinSocPercent = max(state.Limits.MinSocPercent, min(*floor, state.SocPercent))
	}
	s.expectLimitsToEnd(&state.Limits)
	return state
}

// breaksLimit reports whether the power in force would break a limit: at all before
// the setpoint lapses, or by more than noise before the slot ends.
func (s *schedule) breaksLimit() bool {
	excess := func(until time.Time) float64 {
		powerW := s.drawnW(until.Sub(s.now.Time))
		return math.Abs(s.dispatcher.Clip(s.now.Time, until, powerW, s.measured()) - powerW)
	}
	return excess(series.Earliest(s.now.Add(lease), s.command.Until)) > roundingShare*s.ratingW || !s.followsLoad() && excess(s.command.Until) > noiseShare*s.ratingW
}

// surprised reports whether the charge, a live limit or the load is far from what the plan was made for.
func (s *schedule) surprised() bool {
	now, then := s.limits(), s.basis.State.Limits
	moved := func(a, b float64) bool {
		return math.Abs(min(a, s.ratingW)-min(b, s.ratingW)) > departureShare*s.ratingW
	}
	return math.Abs(s.plant.soc.value-s.expectedSoc) > socSurprise || moved(now.ChargeW, then.ChargeW) || moved(now.DischargeW, then.DischargeW) || s.loadSurprised()
}

// decide takes a step, and logs and publishes it unless it leaves all as it was.
func (s *schedule) decide(idle string) {
	s.history.settle(s.now)
	s.due = false
	s.history.revised = false
	s.seriesChecked = time.Time{}
	view := s.history.AsOf(s.now.Truncate(time.Second))
	sameSlot := s.record != nil && s.now.Before(s.command.Until) && s.record.Model == s.model.ID()
	if !sameSlot {
		s.closeRecord(view) // the slot may have set a peak that the next plan must know
	}
	basis := step{Idle: idle, fallback: s.fallback(idle), Memory: s.dispatcher.Memory}
	if basis.ProbeW != 0 {
		basis.State.NetLoadW = s.meter.netLoadW
	}
	if idle == "" {
		basis.State = s.measured()
		basis.Override = s.orders.Override
		basis.Drift = s.plant.drift
	}
	if idle == "" && s.command.Planned {
		basis.DeadBandW = s.options.DeadBandW
		if sameSlot && len(s.command.Lacks) == 0 {
			basis.DeadBandW = max(basis.DeadBandW, noiseShare*s.ratingW)
		}
		if s.options.MinChangeInterval > 0 {
			basis.HoldUntil = s.changed.Add(s.options.MinChangeInterval)
		}
	}
	command, failure := basis.take(s.dispatcher, view)
	command.Lacks = slices.Clone(command.Lacks)
	if idle != "" {
		command = s.withLacks(command, view)
	} else if failure == nil && len(command.Lacks) == 0 && command.Source == dispatch.FromFallback {
		failure = errors.New(command.Reason)
	}
	unchanged := sameSlot && s.repeats(command)
	s.basis, s.expectedSoc = basis, s.plant.soc.value+basis.Drift
	s.SetAlarm(alarmModel, errorText(failure))
	if unchanged {
		if command.Planned && s.planMoved() {
			s.publishPlan()
		}
		return
	}
	s.commitDecision(command, view)
	s.publishSetpoint()
	s.publishPlan()
	s.observe(*s.record, failure)
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// repeats reports whether command and its plan are those in force, but for noise.
func (s *schedule) repeats(command dispatch.Command) bool {
	last := s.command
	if command.PowerW != last.PowerW || command.Source != last.Source || command.Reason != last.Reason || !command.Until.Equal(last.Until) || !command.Steering.Same(last.Steering) {
		return false
	}
	// Behind a meter each reading moves the plan a little.
	return !command.Planned || s.dispatcher.Site() != nil || slices.EqualFunc(s.dispatcher.Memory.Plan.Slots, s.published, func(a, b battery.Slot) bool {
		return a.End().Equal(b.End()) && math.Abs(a.PowerW-b.PowerW) <= noiseShare*s.ratingW
	})
}

// closeRecord adds its outcome to the decision in force, once.
func (s *schedule) closeRecord(view series.View) {
	last := s.record
	if last != nil && last == s.closed {
		return
	}
	battery := s.plant.battery.mean(s.now.uptime, s.plant.vouched)
	grid := s.plant.grid.mean(s.now.uptime, s.plant.vouched)
	s.closed = last
	if last != nil {
		last.MeasuredPowerW, last.GridPowerW, last.EndSocPercent = battery, grid, s.inputs().SocPercent
		s.settle(last, view)
		s.journal.add(last)
	}
}

// commitDecision makes command the decision in force, and writes it to the log with the outcome of the last.
func (s *schedule) commitDecision(command dispatch.Command, view series.View) {
	s.closeRecord(view)
	at := view.Moment()
	if s.record == nil || !command.Steering.Same(s.command.Steering) || command.PowerW != s.record.PowerW && !s.followsLoad() {
		s.changed = at
	}
	changeW := command.PowerW - s.command.PowerW
	s.command = command
	s.notePowerChange(changeW)
	s.record = &protocol.Record{ID: s.nextID(), Time: at, Model: s.model.ID(), Command: &protocol.Command{
		Until: command.Until, PowerW: command.PowerW, RawPowerW: command.RawPowerW, Source: string(command.Source), Reason: command.Reason,
		Lacks: command.Lacks, Shadow: s.options.Shadow, Inputs: s.inputs(), PriceUnit: s.priceUnit(),
	}}
	steering := command.Steering
	if steering.Mode != "" {
		s.record.Mode = string(steering.Mode)
		s.record.GridTargetW = &steering.GridTargetW
	}
	plan := &s.dispatcher.Memory.Plan
	if command.Planned && plan.Priced {
		s.record.PlannedPrice = new(plan.Slots[0].Price)
	}
	logged := s.basis
	if !command.Followed {
		logged.Memory.Plan = battery.Plan{}
	}
	s.record.Basis, _ = json.Marshal(logged) // without it, a replay skips the decision
	s.journal.add(s.record)
	s.count(s.commit())
}

func (s *schedule) count(logFailure error) {
	counts := &s.health.counts
	counts.Decisions++
	if s.command.Source == dispatch.FromFallback {
		counts.Fallbacks++
	}
	if logFailure != nil {
		counts.Unlogged++
	}
	s.health.changed = true
	s.options.Logger.Info("decision", "decision_id", s.record.ID, "power_w", math.Round(s.record.PowerW), "source", s.record.Source, "reason", s.record.Reason)
}

func (s *schedule) priceUnit() string {
	site := s.dispatcher.Site()
	if site != nil {
		return site.Currency + "/kWh"
	}
	return s.model.Parts().Problem.Shared().Series[battery.PriceSeries].Unit
}

func (s *schedule) describe(status *protocol.Status) {
	status.Shadow, status.Inputs, status.Override = s.options.Shadow, new(s.inputs()), s.orders.Override
	status.Savings = s.savings()
	if s.record != nil {
		status.Setpoint = new(s.setpoint())
		status.Lacks = append(status.Lacks, s.record.Lacks...)
	}
}

func (s *schedule) stop() {
	s.basis = step{Idle: "the controller has stopped, and hands control back to the inverter"}
	command := s.dispatcher.Idle(s.now.Time, s.basis.Idle)
	command.Until = s.now.Truncate(time.Second)
	s.released = true
	s.commitDecision(command, s.history.AsOf(command.Until))
	s.publishSetpoint()
	s.publishPlan()
}
