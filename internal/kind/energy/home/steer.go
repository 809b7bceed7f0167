package home

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

// Mode tells an inverter what to do between decisions.
type Mode string

// The modes. All but FollowLoad keep the battery at the command's power.
const (
	// FollowLoad has the battery hold the grid power at its target.
	FollowLoad Mode = message.FollowLoad
	Hold       Mode = message.Hold
	Charge     Mode = message.Charge
	Discharge  Mode = message.Discharge
)

// Steering is the mode and the grid target that accompany a command's power. It is zero for a battery on a market.
type Steering struct {
	Mode Mode `json:"mode"`
	// GridTargetW is the grid power to hold in FollowLoad, and the expected one in the other modes.
	GridTargetW float64 `json:"grid_target_w"`
}

// SelfConsumption is what an inverter does by itself.
var SelfConsumption = Steering{Mode: FollowLoad}

// Clip returns the power nearest to powerW that keeps the battery's limits for
// duration, and the grid's rules if the net load is known.
func (s *Site) Clip(powerW float64, duration time.Duration, state battery.State) float64 {
	if state.NetLoadKnown {
		chargeW, dischargeW := s.Within(state.Limits.Grid).Headroom(state.NetLoadW)
		state.Limits.ChargeW = min(state.Limits.ChargeW, chargeW)
		state.Limits.DischargeW = min(state.Limits.DischargeW, dischargeW)
	}
	powerW = s.WithinInverter(powerW, state.ThroughW)
	return s.Battery.Clip(powerW, duration, state)
}

// WithinInverter returns the part of the battery's power that an inverter can pass beside throughW.
func (s *Site) WithinInverter(powerW, throughW float64) float64 {
	return min(max(powerW, min(0, -s.InverterW-throughW)), max(0, s.InverterW-throughW))
}

// ClipToInverter returns the part of powerW that an inverter delivers for duration without
// a controller. It knows only its rating, and when the battery is full or empty.
func (s *Site) ClipToInverter(powerW float64, duration time.Duration, socPercent float64) float64 {
	bare := *s.Battery
	bare.SocMinPercent = 0
	bare.SocMaxPercent = 100
	bare.MaxCyclesPerDay = nil
	return bare.Clip(powerW, duration, battery.State{SocPercent: socPercent, Limits: battery.NoLimits()})
}

// Steer returns how an inverter is to carry out powerW, which was decided for a
// net load and for an import of at most capW.
//
// A battery that only covers load, or only stores surplus, follows the load, so
// that a cloud or a kettle does not make it trade. If the plan covers only part of
// the load, the controller stops the battery once it reaches the planned charge.
func (s *Site) Steer(powerW, netW, capW float64, state battery.State) Steering {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*s.RatingW() }
	gridW := netW - powerW
	exportLimitW := s.Within(state.Limits.Grid).ExportLimitW
	// Following the whole load must keep the limits until the controller can stop it.
	wholeW := s.ClipToInverter(netW, time.Minute, state.SocPercent)
	followingW := s.ClipToInverter(netW, time.Second, state.SocPercent)
	switch {
	case powerW == 0 && followingW != 0:
		return Steering{Hold, gridW}
	case powerW > 0 && near(gridW, capW):
		return Steering{FollowLoad, capW}
	case powerW < 0 && near(gridW, -exportLimitW):
		return Steering{FollowLoad, 0 - exportLimitW}
	case powerW == 0 || near(gridW, 0) || powerW*gridW > 0 && near(s.Battery.Clip(wholeW, time.Minute, state), wholeW):
		return SelfConsumption
	}
	return Fixed(powerW, netW)
}

// Fixed returns the steering that keeps powerW whatever the load does.
func Fixed(powerW, netW float64) Steering {
	switch {
	case powerW > 0:
		return Steering{Discharge, netW - powerW}
	case powerW < 0:
		return Steering{Charge, netW - powerW}
	}
	return Steering{Hold, netW}
}

// Same reports whether an inverter does the same under both, given the same power.
func (s Steering) Same(other Steering) bool {
	return s.Mode == other.Mode && (s.Mode != FollowLoad || s.GridTargetW == other.GridTargetW)
}

// RequestedW returns the power that an inverter asks of the battery at a net load.
func (s Steering) RequestedW(powerW, netW float64) float64 {
	if s.Mode == FollowLoad {
		return netW - s.GridTargetW
	}
	return powerW
}

// MeanPower returns the battery's mean power over a slot whose real net load is in state, for a
// command that was decided for expectedNetW. It assumes that a controller watches the limits and the charge.
func (s *Site) MeanPower(powerW float64, steering Steering, expectedNetW float64, duration time.Duration, state battery.State) float64 {
	drawnW := steering.RequestedW(powerW, state.NetLoadW)
	partly := math.Abs(steering.RequestedW(powerW, expectedNetW)-powerW) > 1e-6*s.RatingW()
	switch {
	case !state.NetLoadKnown:
		drawnW = powerW
	case steering.GridTargetW != 0 && drawnW*powerW < 0:
		drawnW = 0
	case partly && powerW > 0:
		drawnW = min(drawnW, powerW)
	case partly && powerW < 0:
		drawnW = max(drawnW, powerW)
	}
	return s.Clip(drawnW, duration, state)
}
