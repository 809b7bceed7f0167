package update

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/home"
	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/phrase"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/problem/battery"
	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/store"
)

// capacityFactor is how far a battery's capacity may differ, either way: enough for its ageing.
const capacityFactor = 1.25

// sameInputs checks what no update may change, since the stored history and the site's feeds depend on it.
func sameInputs(m, running *model.Model) error {
	wanted, have := m.Parts().Problem.Shared(), running.Parts().Problem.Shared()
	if wanted.Kind != have.Kind {
		return fmt.Errorf("it is of the kind %s, and the running one of the kind %s", wanted.Kind, have.Kind)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Series)) {
		if unit, old := wanted.Series[name].Unit, have.Series[name].Unit; unit != "" && old != "" && !strings.EqualFold(unit, old) {
			return fmt.Errorf("it reads %s in %s, and the site gives it in %s", name, unit, old)
		}
	}
	return nil
}

// fits holds m against the running model and the latest decisions, which are what is known of the site.
func (s site) fits(m *model.Model, records []store.Record) error {
	wanted, have := m.Parts().Problem.Shared(), s.running.Parts().Problem.Shared()
	if wanted.Zone().String() != have.Zone().String() {
		return fmt.Errorf("its time zone is %s, and the site's is %s", wanted.Zone(), have.Zone())
	}
	if added := without(slices.Sorted(maps.Keys(wanted.Series)), slices.Collect(maps.Keys(have.Series))); len(added) > 0 {
		return fmt.Errorf("it reads %s, which the site does not supply", phrase.FirstFew(added))
	}
	if p := batteryOf(m); p != nil {
		return s.fitsBattery(p)
	}
	return cmp.Or(sameDecisions(m, s.running), s.suppliesFields(m, records))
}

// batteryOf returns nil for a model of another kind.
func batteryOf(m *model.Model) *battery.Problem {
	p, _ := m.Parts().Problem.(*battery.Problem)
	return p
}

// fitsBattery lets a model widen a limit only as far as the configured model goes, or where the site's own limit bounds it anyway.
func (s site) fitsBattery(p *battery.Problem) error {
	b, running, configured := p.Battery, batteryOf(s.running).Battery, batteryOf(s.configured).Battery
	own, none := *cmp.Or(s.limits, new(problem.NoLimits())), problem.NoLimits()
	chargeKW, dischargeKW := max(running.ChargeKW, configured.ChargeKW), max(running.DischargeKW, configured.DischargeKW)
	low, high := min(running.SocMinPercent, configured.SocMinPercent), max(running.SocMaxPercent, configured.SocMaxPercent)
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
	case (p.Site() == nil) != (batteryOf(s.running).Site() == nil):
		return errors.New("one of it and the running model is behind a meter, and the other on a market")
	}
	return fitsGrid(own.Grid, p.Grid, batteryOf(s.running).Grid, batteryOf(s.configured).Grid)
}

func fitsGrid(own problem.GridLimits, wanted, running, configured home.Grid) error {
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

// sameDecisions lets items come and go, but not most of them at once.
func sameDecisions(m, running *model.Model) error {
	wanted, have := decisionNames(m), decisionNames(running)
	kept := map[string]bool{}
	for _, name := range wanted {
		kept[name] = true
	}
	if lost := slices.DeleteFunc(slices.Clone(have), func(name string) bool { return kept[name] }); 2*len(lost) > len(have) {
		return fmt.Errorf("it does not decide on %s, as the running one does", phrase.FirstFew(lost))
	}
	return nil
}

func decisionNames(m *model.Model) []string {
	rule, _ := m.NewRule() // it did when the model was parsed
	var decision problem.Decision
	_ = rule.Decide(&decision, exampleRequest(m)) // the rehearsal has judged that
	return decision.Names
}

func exampleRequest(m *model.Model) problem.Request {
	p := m.Parts().Problem
	return problem.Request{Context: m.Parts().Example, History: series.NewHistory(p.Shared().Zone(), p.Sources()).AsOf(time.Now())}
}

// suppliesFields refuses a model that reads a new field which none of the latest requests has.
func (s site) suppliesFields(m *model.Model, records []store.Record) error {
	names := func(m *model.Model) (names []string) {
		for _, field := range recipe.FieldsOf(m.Parts().Recipe).List {
			names = append(names, field.Name)
		}
		return names
	}
	absent := without(names(m), names(s.running))
	for _, record := range records {
		for key := range cmp.Or(record.Answer, &store.Answer{}).Context {
			absent = slices.DeleteFunc(absent, func(field string) bool { return recipe.IsKeyOf(key, field) })
		}
	}
	if len(records) > 0 && len(absent) > 0 {
		return fmt.Errorf("it reads %s, which the site's requests do not hold", phrase.FirstFew(absent))
	}
	return nil
}
