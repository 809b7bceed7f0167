package battery

import (
	"time"

	"github.com/edgerule/edgerule/projector"
)

// PowerLimits returns the battery's own, narrowed by limits. A limit that is NaN allows nothing.
func (b *Battery) PowerLimits(limits Limits) (chargeW, dischargeW float64) {
	return within(limits.ChargeW, 0, b.ChargeKW*1000), within(limits.DischargeW, 0, b.DischargeKW*1000)
}

// link returns the bounds of a slot.
func (b *Battery) link(hours float64, limits Limits) projector.Link {
	chargeW, dischargeW := b.PowerLimits(limits)
	high := within(limits.MaxSocPercent, 0, b.SocMaxPercent) / 100
	return projector.Link{
		MinChange: b.Change(dischargeW, hours),
		MaxChange: b.Change(-chargeW, hours),
		MinLevel:  min(high, within(limits.MinSocPercent, b.SocMinPercent, 100)/100),
		MaxLevel:  high,
		Retention: b.Retention(hours),
	}
}

// Clip returns the power nearest to powerW that keeps every limit for duration.
// From outside the band it allows no move further out. A power that is NaN gives 0.
func (b *Battery) Clip(powerW float64, duration time.Duration, state State) float64 {
	const rounding = 1e-12
	hours := max(duration, time.Second).Hours()
	link := b.link(hours, state.Limits)
	level := link.Retention * state.SocPercent / 100
	maxRise := within(link.MaxLevel-level, 0, link.MaxChange)
	maxFall := within(level-link.MinLevel, 0, -link.MinChange)
	cyclesLeft := b.CyclesLeft(state.DischargedPercent/100, state.Cycles)
	maxFall = within(cyclesLeft, 0, maxFall)
	if state.Ramp.Step != 0 {
		powerW = b.clipRamp(powerW, hours, link.MaxLevel-level, min(level-link.MinLevel, cyclesLeft), state.Ramp)
	}
	chargeW, dischargeW := b.PowerLimits(state.Limits)
	change := b.Change(powerW, hours)
	switch {
	case change > maxRise+rounding:
		powerW = b.PowerW(maxRise, hours)
	case change < -maxFall-rounding:
		powerW = b.PowerW(-maxFall, hours)
	}
	if powerW < 0 && chargeW > 0 {
		return max(powerW, -chargeW)
	}
	return within(powerW, 0, dischargeW)
}

// within clamps value, and takes NaN to low.
func within(value, low, high float64) float64 {
	if value > low {
		return min(value, high)
	}
	return low
}
