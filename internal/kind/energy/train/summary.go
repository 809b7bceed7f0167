package train

import (
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// summary is what evaluate --json prints. docs/battery.md describes its keys.
type summary struct {
	Kind     string `json:"kind"`
	Model    string `json:"model"`
	From     string `json:"from"`
	To       string `json:"to"`
	Days     int    `json:"days"`
	Currency string `json:"currency"`

	Policies map[string]policySummary `json:"policies"`
	// Assets holds those of a whole site by name.
	Assets map[string]assetSummary `json:"assets,omitempty"`

	GapPerDay     float64 `json:"gap_per_day"`
	MaxViolation  float64 `json:"max_violation"`
	Slots         int     `json:"slots"`
	FallbackSlots int     `json:"fallback_slots"`
}

type policySummary struct {
	CostPerDay   float64 `json:"cost_per_day"`
	Cost         float64 `json:"cost"`
	CyclesPerDay float64 `json:"cycles_per_day"`
	// CapturedPercent is nil where even foresight gains next to nothing.
	CapturedPercent *float64 `json:"captured_percent"`
	// These two are for a market. BestDaysPercent is the part of the earnings that came from the best 3 % of days.
	EarnedPerMWYear *float64 `json:"earned_per_mw_year,omitempty"`
	BestDaysPercent *float64 `json:"best_days_percent,omitempty"`
	*meterSummary
	*productSummary
}

func (e *evaluation) summary() summary {
	s := summary{
		Kind: e.Kind, Model: e.model.ID(), Days: len(e.scored), Currency: e.unit.Currency,
		From: day(e.days[0].start), To: day(time.Unix(e.edges[len(e.edges)-1], 0).In(e.Zone())),
		Policies: map[string]policySummary{}, MaxViolation: e.maxViolation(), Slots: len(e.steps), FallbackSlots: e.fallbackSlots(),
	}
	idle := floats.Sum(e.reference.costs)
	possible := idle - floats.Sum(e.foresight.costs)
	for _, p := range e.policies {
		row := policySummary{CostPerDay: stat.Mean(p.costs, nil), Cost: floats.Sum(p.costs), CyclesPerDay: stat.Mean(p.cycles, nil)}
		row.CapturedPercent = percent(earnings.Share(idle-row.Cost, possible))
		if e.Site() == nil {
			earned := floats.SubTo(make([]float64, len(p.costs)), e.reference.costs, p.costs)
			row.EarnedPerMWYear = new(earnings.PerMWYear(stat.Mean(earned, nil), e.ratingMW()))
			row.productSummary = e.earnedByProduct(p, floats.Sum(earned))
			row.BestDaysPercent = percent(earnings.BestDaysShare(earned))
		}
		s.Policies[p.key] = row
	}
	for _, d := range e.scored {
		s.GapPerDay += e.steps[d.first].Gap / float64(len(e.scored))
	}
	return s
}

// percent returns nil for a share that is NaN.
func percent(share float64) *float64 {
	if math.IsNaN(share) {
		return nil
	}
	return new(100 * share)
}

func (m market) ratingMW() float64 { return m.Battery.DischargeKW / 1000 }

// maxViolation returns the most by which the rule broke a limit, as a share of the capacity.
func (e *evaluation) maxViolation() (worst float64) {
	b := &e.Battery
	for t, slot := range e.rule.slots {
		hours := slot.Duration.Hours()
		change := b.Change(slot.PowerW, hours)
		level := slot.SocPercent / 100
		// From outside the band, only a move further out breaks it.
		held := e.levelBefore(e.rule.slots, t) * b.Retention(hours)
		worst = max(worst, change-b.Change(-1000*b.ChargeKW, hours), b.Change(1000*b.DischargeKW, hours)-change,
			level-max(b.SocMaxPercent/100, held), min(b.SocMinPercent/100, held)-level)
	}
	for _, cycles := range e.rule.cycles {
		if b.MaxCyclesPerDay != nil {
			worst = max(worst, cycles-*b.MaxCyclesPerDay)
		}
	}
	return max(worst, e.reserveViolation(), e.warrantyViolation())
}

// result returns the evaluation with its summary, the lines that follow its table, and its report.
func (e *evaluation) result(s summary, findings []string, statement func() earnings.Statement) *train.Result {
	terminal := []report.Block{
		report.Text(fmt.Sprintf("%s from %s; a negative cost is earnings", phrase.Count(s.Days, "day", "days"), s.From)),
		e.policyTable(s),
		report.Text(fmt.Sprintf("largest breach of a limit: %.1g of the capacity", s.MaxViolation)),
	}
	for _, finding := range findings {
		terminal = append(terminal, report.Text(finding))
	}
	return &train.Result{
		Costs:     e.ruleCosts(),
		Summary:   s,
		Terminal:  terminal,
		Decisions: e.decisions(),
		Page:      func() (report.Page, error) { return statement().Page() },
	}
}

func (e *evaluation) policyTable(s summary) report.Table {
	table := report.Table{Header: []string{"", e.costUnit(), s.Currency + " in all", "of the possible", "cycles/day"}}
	for _, p := range e.policies {
		row := s.Policies[p.key]
		captured := "-"
		if row.CapturedPercent != nil {
			captured = fmt.Sprintf("%.1f %%", *row.CapturedPercent)
		}
		table.Add(p.name, fmt.Sprintf("%.3f", row.CostPerDay), fmt.Sprintf("%.2f", row.Cost), captured, fmt.Sprintf("%.2f", row.CyclesPerDay))
	}
	return table
}

func (e *evaluation) decisions() train.Decisions {
	d := train.Decisions{TimeColumn: "time", Columns: []string{"charge_kw", "discharge_kw", "soc_percent"}}
	for _, slot := range e.rule.slots {
		kW := rounded(slot.PowerW / 1000)
		socPercent := rounded(min(max(slot.SocPercent, 0), 100))
		d.Times = append(d.Times, slot.Start.Format(time.RFC3339))
		d.Rows = append(d.Rows, []float64{max(0, -kW), max(0, kW), socPercent})
	}
	e.addReserveColumns(&d)
	return d
}

// rounded drops the solver's last digits.
func rounded(value float64) float64 { return math.Round(value*1e9) / 1e9 }
