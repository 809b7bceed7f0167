package train

import (
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/report"
)

// statement returns the report without its baselines and its price's unit.
func (e *evaluation) statement(aboutForesight string) earnings.Statement {
	b := &e.Battery
	s := earnings.Statement{
		Title: "Battery backtest",
		Subtitle: fmt.Sprintf("%s kWh, charging at %s kW and discharging at %s kW, %s round trip. Model %s.", report.Brief(b.CapacityKWh),
			report.Brief(b.ChargeKW), report.Brief(b.DischargeKW), report.Percent(b.ChargeEfficiency*b.DischargeEfficiency), e.model.ID()),
		Zone: e.Zone(), Currency: e.unit.Currency, CycleKWh: b.CapacityKWh * b.DischargeEfficiency,
		Rule:      e.run(&e.rule, "This rule ran through the controller's own step, knowing only what was known at each moment."),
		Reference: e.run(&e.reference, ""),
		Foresight: new(e.run(&e.foresight, aboutForesight)),
		Warnings:  e.reportWarnings(), Notes: e.reportNotes(),
		Sections: []report.Section{report.Training(e.model.Parts().Provenance, e.Zone())},
	}
	s.Projection = &earnings.Projection{BeforeW: e.column(&e.rule, func(slot battery.Slot) float64 { return slot.RawPowerW }), AfterW: s.Rule.PowerW}
	for _, d := range e.scored {
		s.Starts = append(s.Starts, e.edges[d.first:d.past]...)
		s.Ends = append(s.Ends, e.edges[d.first+1:d.past+1]...)
		for _, price := range e.prices[d.first:d.past] {
			s.Price = append(s.Price, price/e.unit.PerMWh)
		}
	}
	expected := e.column(&e.rule, func(slot battery.Slot) float64 { return slot.Price })
	if e.model.Parts().Decoder != battery.Project && slices.ContainsFunc(expected, func(price float64) bool { return price != 0 }) {
		s.ExpectedPrice = expected
	}
	return s
}

// column returns a value for each of a policy's scored slots.
func (e *evaluation) column(p *policy, value func(battery.Slot) float64) (values []float64) {
	for _, d := range e.scored {
		for _, slot := range p.slots[d.first:d.past] {
			values = append(values, value(slot))
		}
	}
	return values
}

func (e *evaluation) run(p *policy, about string) earnings.Run {
	run := earnings.Run{
		Name: p.name, About: about,
		PowerW:     e.column(p, func(slot battery.Slot) float64 { return slot.PowerW }),
		SocPercent: e.column(p, func(slot battery.Slot) float64 { return slot.SocPercent }),
	}
	for i, d := range e.scored {
		run.Cost = append(append(run.Cost, p.costs[i]), make([]float64, d.past-d.first-1)...)
	}
	return run
}

func (e *evaluation) reportWarnings() (warnings []string) {
	trained := e.model.Parts().Provenance
	if trained.To.Unix() > e.edges[0] && trained.From.Unix() < e.edges[len(e.edges)-1] {
		warnings = append(warnings, "These days overlap the training data ("+
			report.DateRange(trained.From.In(e.Zone()), trained.To.In(e.Zone()))+"), so the figures flatter the rule.")
	}
	e.warn(func(format string, args ...any) {
		warnings = append(warnings, report.Capital(fmt.Sprintf(format, args...))+".")
	})
	return warnings
}

// reportNotes says what the money counts.
func (e *evaluation) reportNotes() []string {
	b := &e.Battery
	notes := []string{"The battery is simulated, and trades at the listed price without moving it."}
	for _, charge := range []struct {
		what   string
		perMWh float64
	}{
		{"Wear costs %s %s for each MWh delivered.", b.WearPerMWh},
		{"A fee of %s %s is paid on each MWh taken.", b.ChargeFeePerMWh},
		{"A fee of %s %s is paid on each MWh delivered.", b.DischargeFeePerMWh},
		{"What a day adds to the store counts as %s %s for each MWh.", spec.Or(b.EndValuePerMWh, 0)},
	} {
		if charge.perMWh != 0 {
			notes = append(notes, fmt.Sprintf(charge.what, report.Brief(charge.perMWh), e.unit.Currency))
		}
	}
	if b.WearPerMWh == 0 {
		notes = append(notes, "The spec sets no cost of wear.")
	}
	if b.SocPenalty > 0 || b.PowerPenalty > 0 {
		notes = append(notes, "The spec's penalties on charge and power are counted as money.")
	}
	return notes
}
