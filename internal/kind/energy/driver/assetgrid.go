package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/runtime/message"
)

// keepGridRules cuts the commands to what the grid allows while the first battery gives batteryW, and reports whether it had to.
func (s *siteDecision) keepGridRules(batteryW float64) (cut bool) {
	baseW := s.netLoadW + s.givenUpW - batteryW
	if s.guessesLoad() {
		baseW = s.unknownLoadW()
	}
	var optional, last []int
	// First each asset gets what cannot wait, and then the rest.
	granted := make([]float64, len(s.commands))
	for i, a := range s.site.Assets {
		info := a.Info()
		state := s.in.Site.Assets[i]
		switch {
		case info.Curtails:
		case !info.Controlled || s.commands[i].PowerW <= 0:
			baseW += addedW(s.site, info, state, s.commands[i], 0)
		default:
			baseW += max(0, spec.Or(state.ActualW, 0)-max(state.LastW, s.commands[i].PowerW))
			if s.givesWay(i) {
				last = append(last, i)
			} else {
				optional = append(optional, i)
			}
		}
	}
	for _, i := range optional {
		granted[i] = s.site.Assets[i].Info().Cut(s.commands[i].NeededW, s.grid.ImportLimitW-baseW)
		baseW += takenW(s.in.Site.Assets[i], granted[i])
	}
	for _, i := range append(optional, last...) {
		capW := s.grid.ImportLimitW
		if s.commands[i].Source == FromPlan && s.in.Site.Assets[i].ActualW == nil && !s.now.Before(time.Unix(s.in.Site.Assets[i].HeldUntil, 0)) {
			capW = min(capW, s.sitePlan.CapW)
		}
		countedW := takenW(s.in.Site.Assets[i], granted[i])
		powerW := max(granted[i], s.site.Assets[i].Info().Cut(s.commands[i].PowerW, capW-baseW+countedW))
		baseW += takenW(s.in.Site.Assets[i], powerW) - countedW
		cut = s.amend(i, powerW) || cut
	}
	return s.keepBatteryRules() || cut
}

// guessesLoad reports whether the import limit has to be kept on unknownLoadW.
func (s *siteDecision) guessesLoad() bool {
	return !s.measured && !s.planned && !math.IsInf(s.grid.ImportLimitW, 1)
}

// unknownLoadW stands in for a load that is neither measured nor forecast. It is half
// the import limit, or down to a quarter if a charger could not start otherwise.
func (s *siteDecision) unknownLoadW() float64 {
	limitW := s.grid.ImportLimitW
	loadW := limitW / 2
	for _, a := range s.site.Assets {
		leftW := limitW - a.Info().MinW
		if a.Info().Controlled && leftW >= limitW/4 {
			loadW = min(loadW, leftW)
		}
	}
	return loadW
}

// givesWay reports whether a tank comes after the cars. One that is left to its thermostat is always on, and
// would shut them out. So it gives way in the upper half of its range, or every other hour if that is unknown.
func (s *siteDecision) givesWay(i int) bool {
	info := s.site.Assets[i].Info()
	state := s.in.Site.Assets[i]
	switch {
	case info.Sort != message.TankAsset || s.commands[i].Source != FromFallback || state.Declines:
		return false
	case state.Fault != "":
		return s.now.Hour()%2 == 1
	}
	return state.LevelKWh > info.StartKWh
}

// takenW returns what an asset takes of an offered power. What it declines is free for the others.
func takenW(state asset.State, offeredW float64) float64 {
	if state.Declines {
		return min(offeredW, max(0, *state.ActualW))
	}
	return offeredW
}

// keepBatteryRules holds the further batteries to the rules of the grid and the inverter.
func (s *siteDecision) keepBatteryRules() (cut bool) {
	for i, a := range s.site.Assets {
		if a.Info().OutW == 0 {
			continue
		}
		powerW := s.commands[i].PowerW
		ownW := addedW(s.site, a.Info(), s.in.Site.Assets[i], s.commands[i], 0)
		netLoadW, throughW := s.load()
		chargeW, dischargeW := s.grid.Headroom(netLoadW - ownW)
		powerW = min(max(powerW, -dischargeW), chargeW)
		if a.Info().BehindInverter {
			powerW = 0 - s.site.WithinInverter(-powerW, throughW+ownW)
		}
		cut = s.amend(i, powerW) || cut
	}
	return cut
}

// amend cuts an asset's power, and reports whether that changes it.
func (s *siteDecision) amend(i int, powerW float64) bool {
	const roundingW = 1e-3
	command := &s.commands[i]
	if powerW == command.PowerW {
		return false
	}
	if math.Abs(powerW-command.PowerW) > roundingW {
		command.Reason = "held back by the grid's limits"
	}
	command.PowerW = powerW
	command.NeededW = min(command.NeededW, max(0, powerW))
	return true
}

// pendingW returns the power that the assets are told to draw, and that their meters do not show yet.
func (s *siteDecision) pendingW() (totalW float64) {
	for i, a := range s.site.Assets {
		state := s.in.Site.Assets[i]
		if state.MeasuredW == nil {
			continue
		}
		lacksW := addedW(s.site, a.Info(), state, s.commands[i], 0) - *state.MeasuredW
		if lacksW > departureShare*a.Info().MaxW {
			totalW += lacksW
		}
	}
	return totalW
}

// curtail limits the solar power to what the site can use, and export within its limit and without paying.
func (s *siteDecision) curtail(first Command) {
	share := s.site.CurtailableShare()
	exportW := s.grid.ExportLimitW
	source := FromFallback
	reason := "keeping the export limit"
	if s.planned {
		source = FromPlan
	}
	if s.planned && s.sitePlan.ExportPrice < 0 {
		exportW = 0
		reason = "exporting nothing, since that would cost money"
	}
	netLoadW, _ := s.load()
	availableW := share*s.solarW - s.givenUpW
	batteryW := spec.Or(s.in.Site.BatteryW, first.PowerW)
	limitW := availableW + netLoadW - batteryW + exportW
	if limitW >= availableW-roundingShare*s.site.PanelsW && first.Planned && first.Steering == home.SelfConsumption && s.in.Site.BatteryW == nil {
		// More sun than expected can go into a battery that follows the load.
		free := s.in.State
		free.NetLoadKnown = false
		limitW += batteryW - s.Clip(s.now, first.Until, -1000*s.battery.ChargeKW, free)
	}
	// The export limit must also hold if a device that has been told to draw more does not.
	pendingW := s.pendingW()
	if first.Steering.Mode == home.FollowLoad && s.in.Site.BatteryW == nil {
		pendingW = max(0, pendingW-max(0, batteryW))
	}
	keptW := availableW + netLoadW - pendingW - batteryW + s.grid.ExportLimitW
	if pendingW > 0 && keptW < min(limitW, availableW) {
		limitW = keptW
	}
	if s.givenUpW > 0 {
		limitW = min(limitW, availableW)
		reason = "giving way to the grid, since an import is paid for"
	}
	for i, a := range s.site.Assets {
		info := a.Info()
		if !info.Curtails || !info.Controlled {
			continue
		}
		command := &s.commands[i]
		state := s.in.Site.Assets[i]
		ownW := max(0, limitW) * s.site.SolarShare(info) / share
		command.Source = source
		command.Reason = "giving all that it can"
		switch {
		case state.OverrideW != nil:
			ownW = min(max(*state.OverrideW, 0), max(0, keptW)*s.site.SolarShare(info)/share)
			command.Source = FromOverride
			command.Reason = "override"
		case ownW < command.PowerW:
			command.Reason = reason
		}
		command.PowerW = min(command.PowerW, ownW)
	}
}
