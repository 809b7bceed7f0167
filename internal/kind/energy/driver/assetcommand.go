package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/runtime/message"
)

// AssetCommand is an asset's part of a Command. Its power is what the asset draws, or the most that solar panels may give.
type AssetCommand struct {
	asset.Run
	Source Source
	Reason string
	// ShortKWh is what a car is expected to lack when it leaves.
	ShortKWh float64
	// StandbyW is offered in place of 0 W to a car that is not expected to take it.
	StandbyW float64
}

// siteInputs is what a whole site's decision depends on, beyond a lone battery's.
type siteInputs struct {
	Assets []asset.State `json:"assets"`
	// Halt is the cause that rules out a plan for any asset, if there is one.
	Halt string `json:"halt,omitempty"`
	// NetLoadW leaves out the assets, and SolarW is before curtailment. Each is nil unless it was just measured.
	NetLoadW *float64           `json:"net_load_w,omitempty"`
	SolarW   *float64           `json:"solar_w,omitempty"`
	Grid     battery.GridLimits `json:"grid,omitzero"`
	// BatteryW is the measured power of a first battery that does not follow its setpoint.
	BatteryW *float64 `json:"battery_w,omitempty"`
}

// addedW returns what an asset adds to the import under a command, when the panels could give solarW.
func addedW(site *home.Site, info *asset.Info, state asset.State, command AssetCommand, solarW float64) float64 {
	switch {
	case state.ActualW != nil:
		return *state.ActualW
	case !info.Controlled:
		return 0
	case info.Curtails:
		return max(0, site.SolarShare(info)*solarW-command.PowerW)
	}
	return command.PowerW
}

// siteDecision is one decision for a whole site. The assets come first, then the first
// battery for the load that they make, and last the solar panels for what is left over.
type siteDecision struct {
	*Dispatcher
	in       *decisionInputs
	now, end time.Time
	grid     home.Connection
	commands []AssetCommand
	planned  bool
	// netLoadW and solarW are as in siteInputs, or else expected. Measured says which.
	netLoadW, solarW float64
	measured         bool
	// givenUpW is the solar power that is curtailed because an import is paid for.
	givenUpW float64
}

// siteCommand is command for a site with assets. With a cause, it gives each its fallback and the first battery idle.
func (in *decisionInputs) siteCommand(d *Dispatcher, view series.View, cause error) Command {
	now := view.Moment()
	s := siteDecision{Dispatcher: d, in: in, now: now, end: d.slotEnd(now), grid: d.site.Within(in.Site.Grid)}
	state := s.read(view)
	halt := in.Site.Halt
	d.sitePlan.Edges = d.sitePlan.Edges[:0]
	if cause != nil {
		halt = cause.Error()
	}
	if halt == "" {
		halt = errorText(d.rule.PlanSite(&d.sitePlan, view, state))
	}
	s.planned = halt == ""
	s.expect()
	s.commands = make([]AssetCommand, len(d.site.Assets))
	for i := range s.commands {
		s.commands[i] = s.wanted(i, halt)
	}
	s.keepGridRules(s.batteryHelpW(state.Battery))

	s.describeLoad()
	var command Command
	if cause != nil {
		command = d.Idle(now, halt)
	} else {
		command = in.command(d, view)
	}
	if s.keepGridRules(min(command.PowerW, spec.Or(in.Site.BatteryW, command.PowerW))) && in.Idle == "" && cause == nil {
		s.describeLoad()
		command.NetLoadW = in.State.NetLoadW
		d.Amend(&command, in.clip(d, now, command.Until, command.PowerW), in.State)
	}
	s.offerStandby(min(command.PowerW, spec.Or(in.Site.BatteryW, command.PowerW)))
	s.curtail(command)
	in.State.Beside = nil
	command.Assets = s.commands
	for i := range s.commands {
		command.Until = series.Earliest(command.Until, s.commands[i].Until)
	}
	return command
}

// read returns what is measured, or known from the series. A first battery that is not planned counts as one without power.
func (s *siteDecision) read(view series.View) energy.SiteState {
	in := s.in
	state := in.State
	if in.Idle != "" || in.Override != nil {
		state = battery.State{SocPercent: s.battery.SocMinPercent, Limits: battery.Limits{MaxSocPercent: 100, Grid: in.Site.Grid}}
	}
	state.NetLoadW = spec.Or(in.Site.NetLoadW, 0)
	state.NetLoadKnown = in.Site.NetLoadW != nil
	state.ThroughW = 0
	state = s.Complete(view, state)
	s.netLoadW = state.NetLoadW
	s.measured = state.NetLoadKnown
	s.solarW = spec.Or(in.Site.SolarW, s.site.SolarW(view, s.now.Unix(), s.end.Unix()))
	return energy.SiteState{Battery: state, Assets: in.Site.Assets, SolarW: s.solarW}
}

// expect puts the plan's forecast in place of what is not measured.
func (s *siteDecision) expect() {
	if s.planned {
		s.netLoadW = s.sitePlan.NetLoadW
		s.solarW = s.sitePlan.SolarW[0]
		s.givenUpW = s.sitePlan.Beside.AddedW[0]
	}
	if math.IsNaN(s.solarW) {
		s.solarW = 0
	}
}

// wanted returns an asset's command within its own limits. Halt says why there is no plan.
func (s *siteDecision) wanted(i int, halt string) AssetCommand {
	a := s.site.Assets[i]
	info := a.Info()
	state := s.in.Site.Assets[i]
	inW, outW := info.Limits(state)
	command := AssetCommand{Run: asset.Run{Until: s.end}, Source: FromPlan}
	switch {
	case !info.Controlled:
		command.PowerW = info.MaxW
		command.Reason = "something else controls it"
	case info.Curtails:
		command.PowerW = inW
	case state.Away:
		command.Reason = "not plugged in"
	case state.ProbeW != 0:
		command.Source = FromFallback
		command.Reason = probeReason + state.Fault
		command.PowerW = min(max(state.ProbeW, -outW), inW)
	case state.OverrideW != nil:
		command.Source = FromOverride
		command.Reason = "override"
		command.PowerW = min(max(*state.OverrideW, -outW), info.Cut(max(0, *state.OverrideW), inW))
		if state.Fault == "" && info.Sort == message.TankAsset || outW > 0 {
			leastW, mostW := a.Range(state, s.now, lease)
			command.PowerW = info.Cut(max(command.PowerW, leastW), mostW)
		}
		if command.PowerW > 0 && command.PowerW < info.MinW || state.Fault != "" && outW > 0 {
			command.PowerW = 0
		}
		command.Run = asset.Hold(a, state, command.Run, s.now)
		if command.PowerW != *state.OverrideW {
			command.Reason = "override, cut to the limits"
		}
	case state.Fault != "" || halt != "":
		command.Source = FromFallback
		command.PowerW = min(info.FallbackW, inW)
		command.NeededW = command.PowerW
		command.Reason = "left to its own control: " + state.Fault
		if state.Fault == "" {
			command.Reason += halt
		}
		if state.Fault == "" && state.Leave != 0 {
			command.Run = asset.Round(a, state, inW, s.now, s.end) // a car whose need is known stops there
		}
		command.Run = asset.Hold(a, state, command.Run, s.now)
	default:
		plan := &s.sitePlan.Assets[i]
		state.LeastW = plan.LeastW
		command.Run = asset.Round(a, state, plan.PowerW[0], s.now, s.end)
		command.ShortKWh = plan.ShortKWh
		command.Reason = s.purpose(info, state, command.Run)
	}
	return command
}

// batteryHelpW returns how far the first battery can be counted on to hold the import down.
func (s *siteDecision) batteryHelpW(state battery.State) float64 {
	if s.in.Site.BatteryW != nil || !s.planned {
		return 0
	}
	state.NetLoadKnown = false
	state.ThroughW = s.solarW
	return s.Clip(s.now, s.end, 1000*s.battery.DischargeKW, state)
}

// load returns the net load with the assets, and the power that the inverter passes besides the first battery's.
func (s *siteDecision) load() (netLoadW, throughW float64) {
	netLoadW = s.netLoadW + s.givenUpW
	throughW = s.solarW - s.givenUpW
	for i, a := range s.site.Assets {
		if a.Info().Curtails {
			continue
		}
		powerW := addedW(s.site, a.Info(), s.in.Site.Assets[i], s.commands[i], 0)
		netLoadW += powerW
		if a.Info().BehindInverter {
			throughW -= powerW
		}
	}
	return netLoadW, throughW
}

// describeLoad tells the first battery's decision what the assets do.
func (s *siteDecision) describeLoad() {
	state := &s.in.State
	netLoadW, throughW := s.load()
	state.ThroughW = throughW
	state.NetLoadKnown = s.measured
	state.NetLoadW = 0
	if s.measured {
		state.NetLoadW = netLoadW
	}
	if s.planned {
		s.sitePlan.Beside.AddedW[0] = netLoadW - s.netLoadW
		state.Beside = &s.sitePlan.Beside
	}
}

// SitePlan returns the latest plan of the site's assets.
func (d *Dispatcher) SitePlan() *energy.SitePlan { return &d.sitePlan }
