package driver

import (
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/runtime/message"
)

// reasons says what a sort of asset does, and why. They hold no figures, since a new reason is a new decision.
type reasons struct{ full, waiting, needed, paid, solar, cheap string }

var reasonsBySort = map[string]reasons{
	message.CarAsset: {
		full:    "off: its need is met",
		waiting: "waiting: it can charge as cheaply or cheaper before it leaves",
		needed:  "charging, since it needs this to be ready when it leaves",
		paid:    "charging, since an import is paid for",
		solar:   "charging from the solar surplus",
		cheap:   "charging, since this is among the cheapest times before it leaves",
	},
	message.TankAsset: {
		waiting: "waiting: the water is warm enough, and heating now would save nothing",
		needed:  "heating, to keep the water above its lowest temperature",
		paid:    "heating, since an import is paid for",
		solar:   "heating from the solar surplus",
		cheap:   "heating, since this is among the cheapest times before the water is needed",
	},
	message.BatteryAsset: {
		waiting: "waiting: neither charging nor discharging pays now",
		paid:    "charging, since an import is paid for",
		solar:   "charging from the solar surplus",
		cheap:   "charging, since the energy is worth more later",
	},
}

// purpose returns the reason for a planned run.
func (s *siteDecision) purpose(info *asset.Info, state asset.State, run asset.Run) string {
	texts := reasonsBySort[info.Sort]
	switch {
	case run.Until.Unix() == state.HeldUntil && s.now.Unix() < state.HeldUntil:
		return "waiting for the least time between switches"
	case state.Hurry != "":
		return state.Hurry
	case run.PowerW < 0:
		return "discharging, since the energy is worth more now than later"
	case run.PowerW == 0 && state.LimitW != nil && *state.LimitW < max(info.MinW, 1):
		return "off: its live limit allows no power"
	case run.PowerW == 0 && state.Awaited:
		return "waiting up to a minute to be told its need"
	case run.PowerW == 0 && info.Sort == message.CarAsset && state.LevelKWh == 0:
		return texts.full
	case run.PowerW == 0:
		return texts.waiting
	case run.NeededW > 0:
		return texts.needed
	case s.sitePlan.ImportPrice < 0:
		return texts.paid
	case -s.netLoadW > run.PowerW/2:
		return texts.solar
	}
	return texts.cheap
}
