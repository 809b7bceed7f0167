package controller

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// socSlack is how far past 0 or 100 % a battery's own estimate may run.
	socSlack = 0.5
	// Measured power counts for powerMaxAge, and up to absurdPower times the rating.
	powerMaxAge = 2 * time.Minute
	absurdPower = 10
	// An alarm needs a difference of departureShare of the rating for departureTime.
	departureShare = 0.1
	departureTime  = 30 * time.Second
)

// plant is what the battery reports.
type plant struct {
	soc            reading
	battery, grid  gauge
	vouched, down  bool
	departingSince *time.Duration
	// drift is how far the commands since the reading should have moved the charge, in percent.
	drift float64
}

type reading struct {
	value float64
	known bool
	// at is the uptime at which it came. A retained one is of unknown age.
	at       time.Duration
	retained bool
}

// gauge averages a power over the time that a decision holds.
type gauge struct {
	reading
	reached      time.Duration
	sum, seconds float64
}

func (g *gauge) advance(now time.Duration, vouched bool) {
	until := now
	if !vouched {
		until = min(now, g.at+powerMaxAge)
	}
	if held := (until - g.reached).Seconds(); g.known && held > 0 {
		g.sum, g.seconds = g.sum+held*g.value, g.seconds+held
	}
	g.reached = now
}

// mean returns the mean since the last call, or nil if there was no reading.
func (g *gauge) mean(now time.Duration, vouched bool) (mean *float64) {
	if g.advance(now, vouched); g.seconds > 0 {
		mean = new(g.sum / g.seconds)
	}
	g.sum, g.seconds = 0, 0
	return mean
}

// socFault says why the state of charge cannot be used, or is empty.
func (s *schedule) socFault() string {
	switch p := &s.plant; {
	case p.down:
		return "lacks soc: the battery's gateway is offline"
	case !p.soc.known:
		return "lacks soc: there is no state of charge on " + message.Soc
	case p.vouched:
	case p.soc.retained:
		return "lacks soc: the state of charge is a retained one, of unknown age"
	case s.now.uptime-p.soc.at > s.options.SocMaxAge:
		return fmt.Sprintf("lacks soc: the state of charge is stale, with no reading for %v", s.options.SocMaxAge)
	}
	return ""
}

func (s *schedule) receiveSoc(m message.Message) error {
	p := &s.plant
	percent, err := parseNumber(m.Payload)
	if errors.Is(err, errNoValue) {
		p.soc = reading{}
		return nil
	}
	if err != nil {
		return err
	}
	if percent < -socSlack || percent > 100+socSlack {
		return Range{0, 100}.refuse(percent)
	}
	if m.Retained && s.socFault() == "" && !p.vouched {
		return nil // the live reading at hand is better
	}
	s.reckon()
	p.soc, p.drift = reading{value: min(max(percent, 0), 100), known: true, at: s.now.uptime, retained: m.Retained}, 0
	s.unchecked = true
	return nil
}

func (s *schedule) receivePower(g *gauge, limitW func() float64) func(message.Message) error {
	return func(m message.Message) error {
		watts, err := parseNumber(m.Payload)
		switch plausible := (Range{-limitW(), limitW()}); {
		case errors.Is(err, errNoValue):
		case err != nil:
			return err
		case m.Retained:
			return errUnknownAge
		case !plausible.holds(watts):
			return plausible.refuse(watts)
		}
		g.advance(s.now.uptime, s.plant.vouched)
		g.reading = reading{value: watts, known: err == nil, at: s.now.uptime}
		return nil
	}
}

// receiveAvailability takes a retained message too: the gateway's last will keeps it true.
func (s *schedule) receiveAvailability(m message.Message) error {
	p := &s.plant
	var up, down bool
	switch word(m.Payload) {
	case "online", "true", "1", "on":
		up = true
	case "offline", "false", "0", "off":
		down = true
	case "":
	default:
		return fmt.Errorf(`%.40q is neither "online" nor "offline"`, m.Payload)
	}
	p.battery.advance(s.now.uptime, p.vouched)
	p.grid.advance(s.now.uptime, p.vouched)
	if down || p.vouched && !up { // changes go unheard from now on, so a later "online" must not vouch for these
		p.soc, p.battery.reading, p.grid.reading = reading{}, reading{}, reading{}
	}
	p.vouched, p.down = up, down
	return nil
}

// reckon follows the charge that the commands should have led to.
func (s *schedule) reckon() {
	elapsed := s.now.uptime - s.reckoned
	s.reckoned = s.now.uptime
	if s.record == nil || s.options.Shadow {
		return
	}
	planner, drawnW := s.dispatcher.Rule().Planner(), s.drawnW(elapsed)
	if s.meter.drawnWs += drawnW * elapsed.Seconds(); s.followsLoad() {
		s.dispatcher.CountDrawn(drawnW, elapsed)
	}
	if s.expectedSoc += planner.SocAfter(0, s.record.PowerW, elapsed); !s.plant.vouched {
		s.plant.drift += planner.SocAfter(0, drawnW, elapsed)
	}
}

func (s *schedule) fresh(g *gauge) bool {
	return g.known && (s.plant.vouched || s.now.uptime-g.at <= powerMaxAge)
}

// checkPower raises an alarm when the battery has not done as told for a while.
func (s *schedule) checkPower() {
	p := &s.plant
	measured, commanded := p.battery.value, s.drawnW(time.Second)
	margin := departureShare * s.ratingW
	if !s.fresh(&p.battery) || s.options.Shadow || s.followsLoad() && (!s.meter.known || s.basis.Idle != "") || math.Abs(measured-commanded) <= margin {
		p.departingSince = nil
		s.SetAlarm(alarmSign, "")
		s.SetAlarm(alarmDeparture, "")
		return
	}
	if p.departingSince == nil {
		p.departingSince = new(s.now.uptime)
	}
	// A slow sensor gets the time to report a new command.
	if p.battery.at < *p.departingSince && !p.vouched || s.now.uptime-*p.departingSince < departureTime {
		return
	}
	raise, lower, text := alarmDeparture, alarmSign, "the measured power departs from the setpoint: %.0f W for %.0f W"
	if measured*commanded < 0 && min(math.Abs(measured), math.Abs(commanded)) > margin/2 {
		raise, lower, text = alarmSign, alarmDeparture, "the measured power has the wrong sign: %.0f W for %.0f W, where positive discharges"
	}
	if s.SetAlarm(lower, ""); s.health.alarms[raise] == "" {
		s.SetAlarm(raise, fmt.Sprintf(text, measured, commanded))
	}
}
