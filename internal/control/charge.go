package control

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

// reachFactor allows for a battery that is stronger or smaller than its spec.
const reachFactor = 2

// socFault says why the state of charge cannot be used, or is empty.
func (s *schedule) socFault() string {
	missing := s.socMissing()
	if missing != "" {
		return missing
	}
	fault := s.plant.charge.Check()
	if fault != "" {
		return "lacks soc: " + fault
	}
	return ""
}

// socMissing says why there is no current reading, or is empty.
func (s *schedule) socMissing() string {
	p := &s.plant
	switch {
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
		s.reckon()
		p.soc = reading{}
		return nil
	}
	if err != nil {
		return err
	}
	if percent < -socSlack || percent > 100+socSlack {
		return Range{0, 100}.refuse(percent)
	}
	if m.Retained && s.socMissing() == "" && !p.vouched {
		return nil // the live reading at hand is better
	}
	s.reckon()
	p.soc = reading{value: min(max(percent, 0), 100), known: true, at: s.now.uptime, retained: m.Retained}
	p.drift = 0
	p.charge.Read(p.soc.value)
	if m.Retained && !p.vouched {
		p.charge.Resume() // the next reading may be much later than this one
	}
	s.unchecked = true
	return nil
}

// reckon follows the charge that the energy since the last call should have led to.
func (s *schedule) reckon() {
	elapsed := s.now.uptime - s.reckoned
	s.reckoned = s.now.uptime
	if elapsed == 0 {
		return
	}
	battery := s.dispatcher.Battery()
	points := func(powerW float64) float64 { return battery.SocAfter(0, powerW, elapsed) }
	flow := plausible.Flow{Elapsed: elapsed, Guess: true, Reach: -reachFactor * points(s.ratingW)}
	if s.record != nil && !s.options.Shadow {
		drawnW := s.drawnW(elapsed)
		s.meter.drawnWs += drawnW * elapsed.Seconds()
		if s.followsLoad() {
			s.dispatcher.CountDrawn(drawnW, elapsed)
		}
		s.expectedSoc += points(s.record.PowerW)
		if !s.plant.vouched {
			s.plant.drift += points(drawnW)
		}
		flow.Points = points(drawnW)
		flow.Guess = drawnW == 0 || s.followsLoad() && !s.meter.known
	}
	if s.measuresEnergy() {
		flow.Points = points(s.plant.battery.value)
		flow.Guess = false
	}
	// Errors add up while no reading corrects them.
	flow.Guess = flow.Guess || !s.plant.soc.known || s.record != nil && s.basis.Idle != "" && s.socMissing() != ""
	s.plant.charge.Advance(flow)
}

// measuresEnergy reports whether the battery's power reading is better evidence than the command.
// One that has not moved since the command did may be frozen together with the state of charge.
func (s *schedule) measuresEnergy() bool {
	p := &s.plant
	frozen := p.departingSince != nil && p.battery.changed < *p.departingSince
	return s.fresh(&p.battery) && !frozen && s.health.alarms[alarmSign] == ""
}

// band returns the charge's bounds under the model's limits and these, in percent.
func (s *schedule) band(limits battery.Limits) (low, high float64) {
	battery := s.dispatcher.Battery()
	high = min(battery.SocMaxPercent, limits.MaxSocPercent)
	low = min(max(battery.SocMinPercent, limits.MinSocPercent), high)
	return low, high
}

// allowForDoubt narrows the band, so that it also holds for the charge that the energy leads to.
func (s *schedule) allowForDoubt(state *battery.State) {
	low, high := s.band(state.Limits)
	doubt := s.plant.charge.Doubt(s.plant.drift)
	if doubt > 0 && high < 100 {
		state.Limits.MaxSocPercent = min(high, max(high-doubt, state.SocPercent, low))
	}
	if doubt < 0 && low > 0 {
		state.Limits.MinSocPercent = max(low, min(low-doubt, state.SocPercent, high))
	}
}

// guessCharge gives state the reckoned charge. Without one it takes the middle of the band, where no limit of charge binds.
func (s *schedule) guessCharge(state *battery.State) {
	reckoned, known := s.plant.charge.Reckoned()
	if known {
		state.SocPercent = reckoned
		return
	}
	low, high := s.band(state.Limits)
	state.SocPercent = (low + high) / 2
	if s.orders.MinSocPercent != nil {
		state.SocPercent = max(state.SocPercent, (min(*s.orders.MinSocPercent, high)+high)/2)
	}
}

// fallback is what the battery does while there can be no plan, if it is not to idle or follow the load.
type fallback struct {
	// Hold says that an inverter which follows the load would break a limit.
	Hold bool `json:"reserved,omitempty"`
	// ProbeW is the power that tests a state of charge which is not believed.
	ProbeW float64 `json:"probe_w,omitempty"`
}

func (s *schedule) fallback(idle string) fallback {
	if idle == "" {
		return fallback{}
	}
	return fallback{Hold: s.dispatcher.Site() != nil && !s.mayFollowLoad(), ProbeW: s.probeW()}
}

// exceeds reports whether the command in force does more than a fallback allows, which cannot wait.
func (s *schedule) exceeds(allowed fallback) bool {
	if s.followsLoad() && s.record.PowerW == 0 {
		return allowed.Hold
	}
	return s.record.PowerW != min(max(s.record.PowerW, min(allowed.ProbeW, 0)), max(allowed.ProbeW, 0))
}

func (s *schedule) fallbackMoved(now fallback) bool {
	return now.Hold != s.basis.Hold || math.Abs(now.ProbeW-s.basis.ProbeW) > noiseShare*s.ratingW
}

// mayFollowLoad reports whether plain self-consumption keeps the limits while there is no plan.
func (s *schedule) mayFollowLoad() bool {
	state := s.measured()
	_, reckoned := s.plant.charge.Reckoned()
	siteHasBand := s.site.MinSocPercent > 0 || s.site.MaxSocPercent < 100
	if s.orders.ReservePercent > 0 || state.Limits.DischargeW == 0 || siteHasBand && !reckoned {
		return false
	}
	if !state.NetLoadKnown || s.now.doubt != "" {
		return s.dispatcher.MayFollowBlindly(state)
	}
	drawnW := s.dispatcher.Site().Unaided(state.NetLoadW, lease, state.SocPercent)
	return s.dispatcher.Clip(s.now.Time, s.now.Add(lease), drawnW, state) == drawnW
}

// probeW returns the power that is due to test the state of charge, within the power limits and the grid's rules.
func (s *schedule) probeW() float64 {
	if s.now.doubt != "" || s.options.Shadow || s.socMissing() != "" {
		return 0
	}
	state := s.measured()
	points := s.plant.charge.Probe(s.band(state.Limits))
	if points == 0 {
		return 0
	}
	// The probe has minded the band already.
	battery := s.dispatcher.Battery()
	state.SocPercent = (battery.SocMinPercent + battery.SocMaxPercent) / 2
	state.Limits.MinSocPercent = 0
	state.Limits.MaxSocPercent = 100
	return s.dispatcher.Clip(s.now.Time, s.now.Add(time.Second), battery.PowerW(points/100, plausible.ProbeTime.Hours()), state)
}
