package energy

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

// capacityFactor is how far a battery's capacity may differ, either way: enough for its ageing.
const capacityFactor = 1.25

// CheckSite implements problem.Plant.
func (p *Problem) CheckSite(site message.SiteLimits) error {
	if p.site == nil && battery.LimitsOf(site).Grid != (battery.GridLimits{}) {
		return errors.New("the site has rules for the grid, which only a battery behind a meter can keep: the model has no tariff and no load")
	}
	return nil
}

// MayReplace implements problem.Plant. A new model may not have wider limits than the running
// or the configured one, unless the site has its own limit for that.
func (p *Problem) MayReplace(runningSpec, configuredSpec problem.Problem, site message.SiteLimits) error {
	own := battery.LimitsOf(site)
	now := runningSpec.(*Problem)
	first := configuredSpec.(*Problem)
	b := p.Battery
	running := now.Battery
	configured := first.Battery
	none := battery.NoLimits()
	chargeKW := max(running.ChargeKW, configured.ChargeKW)
	dischargeKW := max(running.DischargeKW, configured.DischargeKW)
	low := min(running.SocMinPercent, configured.SocMinPercent)
	high := max(running.SocMaxPercent, configured.SocMaxPercent)
	switch {
	case b.CapacityKWh > capacityFactor*running.CapacityKWh || running.CapacityKWh > capacityFactor*b.CapacityKWh:
		return fmt.Errorf("it is for a battery of %g kWh, and the site's has %g kWh", b.CapacityKWh, running.CapacityKWh)
	case b.ChargeKW > chargeKW && own.ChargeW == none.ChargeW:
		return fmt.Errorf("it charges with up to %g kW, and the site with %g kW", b.ChargeKW, chargeKW)
	case b.DischargeKW > dischargeKW && own.DischargeW == none.DischargeW:
		return fmt.Errorf("it discharges with up to %g kW, and the site with %g kW", b.DischargeKW, dischargeKW)
	case b.SocMinPercent < low && own.MinSocPercent == none.MinSocPercent, b.SocMaxPercent > high && own.MaxSocPercent == none.MaxSocPercent:
		return fmt.Errorf("it keeps the charge within %g to %g %%, and the site within %g to %g %%", b.SocMinPercent, b.SocMaxPercent, low, high)
	case b.SocMaxPercent <= own.MinSocPercent || b.SocMinPercent >= own.MaxSocPercent:
		return fmt.Errorf("its band of charge, %g to %g %%, lies outside the site's", b.SocMinPercent, b.SocMaxPercent)
	case (p.Site() == nil) != (now.Site() == nil):
		return errors.New("one of it and the running model is behind a meter, and the other on a market")
	}
	// The grid's limits are kept from the net load, so the new model must read it in the same way.
	for _, name := range []string{home.LoadSeries, home.SolarSeries} {
		if p.site != nil && p.site.Watts[name] != now.site.Watts[name] {
			return fmt.Errorf("it does not read %s as the running model does, or not in the same unit", name)
		}
	}
	return cmp.Or(fitsGrid(own.Grid, p.Grid, now.Grid, first.Grid), p.keepsAssets(now, first))
}

func fitsGrid(own battery.GridLimits, wanted, running, configured home.Grid) error {
	allowed := func(flag *bool) float64 {
		if spec.Or(flag, true) {
			return 1
		}
		return 0
	}
	for _, key := range []struct {
		name    string
		bounded bool
		room    func(home.Grid) float64
	}{
		{"import_limit_kw", own.ImportW != nil, func(g home.Grid) float64 { return spec.Or(g.ImportLimitKW, math.Inf(1)) }},
		{"export_limit_kw", own.ExportW != nil, func(g home.Grid) float64 { return spec.Or(g.ExportLimitKW, math.Inf(1)) }},
		{"charge_from_grid", own.NoChargeFromGrid, func(g home.Grid) float64 { return allowed(g.ChargeFromGrid) }},
		{"export_from_battery", own.NoExportFromBattery, func(g home.Grid) float64 { return allowed(g.ExportFromBattery) }},
	} {
		if !key.bounded && key.room(wanted) > max(key.room(running), key.room(configured)) {
			return fmt.Errorf("its grid.%s allows more than the site's", key.name)
		}
	}
	return nil
}
