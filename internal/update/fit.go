package update

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/recipe"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/model"
	"github.com/edgerule/edgerule/problem"
	"github.com/edgerule/edgerule/runtime/store"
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
		return fmt.Errorf("it reads %s, which the site does not supply", recipe.FirstFew(added))
	}
	if b, ok := batteryOf(m); ok {
		return s.fitsBattery(b)
	}
	return cmp.Or(sameDecisions(m, s.running), s.suppliesFields(m, records))
}

// battery is what a model takes the site's battery to be.
type battery struct {
	problem.Limits
	capacityKWh float64
}

// batteryOf asks the model's own planner, which is what will bound its commands.
func batteryOf(m *model.Model) (b battery, ok bool) {
	rule, _ := m.NewRule() // it did when the model was parsed
	planner := rule.Planner()
	if planner == nil {
		return b, false
	}
	b.MinSocPercent = 100
	for tenths := range 1001 {
		state := problem.State{SocPercent: float64(tenths) / 10, Limits: problem.NoLimits()}
		chargeW, dischargeW := -planner.Clip(-1e15, time.Second, state), planner.Clip(1e15, time.Second, state)
		b.ChargeW, b.DischargeW = max(b.ChargeW, chargeW), max(b.DischargeW, dischargeW)
		// Rounding, and the power that makes up for self-discharge, are not moves.
		if chargeW > b.ChargeW/2 {
			b.MaxSocPercent = math.Ceil(state.SocPercent)
		}
		if dischargeW > 1 {
			b.MinSocPercent = min(b.MinSocPercent, math.Floor(state.SocPercent))
		}
	}
	// The losses of the two directions about cancel.
	powerW := max(b.ChargeW, b.DischargeW)
	idle := planner.SocAfter(50, 0, time.Second)
	moved := math.Sqrt((planner.SocAfter(50, -powerW, time.Second) - idle) * (idle - planner.SocAfter(50, powerW, time.Second)))
	b.capacityKWh = powerW / 1000 / 3600 / (moved / 100)
	return b, true
}

// fitsBattery lets a model widen a limit only as far as the configured model goes, or where the site's own limit bounds it anyway.
func (s site) fitsBattery(b battery) error {
	running, _ := batteryOf(s.running)
	configured, _ := batteryOf(s.configured)
	own, none := *cmp.Or(s.limits, new(problem.NoLimits())), problem.NoLimits()
	near := func(other battery) bool {
		return b.capacityKWh <= capacityFactor*other.capacityKWh && other.capacityKWh <= capacityFactor*b.capacityKWh
	}
	const rounding = 1.001
	chargeW, dischargeW := max(running.ChargeW, configured.ChargeW), max(running.DischargeW, configured.DischargeW)
	low, high := min(running.MinSocPercent, configured.MinSocPercent), max(running.MaxSocPercent, configured.MaxSocPercent)
	switch {
	case !near(running):
		return fmt.Errorf("it is for a battery of about %s kWh, and the site's has about %s kWh", rounded(b.capacityKWh), rounded(running.capacityKWh))
	case b.ChargeW > rounding*chargeW && own.ChargeW == none.ChargeW:
		return fmt.Errorf("it charges with up to %s kW, and the site with %s kW", rounded(b.ChargeW/1000), rounded(chargeW/1000))
	case b.DischargeW > rounding*dischargeW && own.DischargeW == none.DischargeW:
		return fmt.Errorf("it discharges with up to %s kW, and the site with %s kW", rounded(b.DischargeW/1000), rounded(dischargeW/1000))
	case b.MinSocPercent < low && own.MinSocPercent == none.MinSocPercent, b.MaxSocPercent > high && own.MaxSocPercent == none.MaxSocPercent:
		return fmt.Errorf("it keeps the charge within %g to %g %%, and the site within %g to %g %%", b.MinSocPercent, b.MaxSocPercent, low, high)
	case b.MaxSocPercent <= own.MinSocPercent || b.MinSocPercent >= own.MaxSocPercent:
		return fmt.Errorf("its band of charge, %g to %g %%, lies outside the site's", b.MinSocPercent, b.MaxSocPercent)
	}
	return nil
}

// rounded writes three significant digits, without an exponent.
func rounded(value float64) string {
	var short float64
	_, _ = fmt.Sscan(fmt.Sprintf("%.3g", value), &short)
	return fmt.Sprint(short)
}

// sameDecisions lets items come and go, but not most of them at once.
func sameDecisions(m, running *model.Model) error {
	wanted, have := decisionNames(m), decisionNames(running)
	kept := map[string]bool{}
	for _, name := range wanted {
		kept[name] = true
	}
	if lost := slices.DeleteFunc(slices.Clone(have), func(name string) bool { return kept[name] }); 2*len(lost) > len(have) {
		return fmt.Errorf("it does not decide on %s, as the running one does", recipe.FirstFew(lost))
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
		for _, field := range recipe.FieldsOf(m.Parts().Recipe) {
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
		return fmt.Errorf("it reads %s, which the site's requests do not hold", recipe.FirstFew(absent))
	}
	return nil
}
