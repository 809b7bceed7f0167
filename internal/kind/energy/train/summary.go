package train

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/support/phrase"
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

	GapPerDay     float64 `json:"gap_per_day"`
	MaxViolation  float64 `json:"max_violation"`
	Slots         int     `json:"slots"`
	FallbackSlots int     `json:"fallback_slots"`
}

type policySummary struct {
	CostPerDay   float64 `json:"cost_per_day"`
	Cost         float64 `json:"cost"`
	CyclesPerDay float64 `json:"cycles_per_day"`
	// CapturedPercent is nil where even foresight gains nothing.
	CapturedPercent *float64 `json:"captured_percent"`
	*meterSummary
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
		if possible > 1e-9 {
			row.CapturedPercent = new(100 * (idle - row.Cost) / possible)
		}
		s.Policies[p.key] = row
	}
	for _, d := range e.scored {
		s.GapPerDay += e.steps[d.first].Gap / float64(len(e.scored))
	}
	return s
}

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
	return worst
}

func (e *evaluation) writeTable(w io.Writer, footer string) error {
	s := e.summary()
	out := tabwriter.NewWriter(w, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintf(out, "%s from %s; a negative cost is earnings\n\n", phrase.Count(s.Days, "day", "days"), s.From)
	fmt.Fprintf(out, "%-18s\t%s\t%s in all\tof the possible\tcycles/day\t\n", "", e.costUnit(), s.Currency)
	for _, p := range e.policies {
		row, captured := s.Policies[p.key], "-"
		if row.CapturedPercent != nil {
			captured = fmt.Sprintf("%.1f %%", *row.CapturedPercent)
		}
		fmt.Fprintf(out, "%-18s\t%.3f\t%.2f\t%s\t%.2f\t\n", p.name, row.CostPerDay, row.Cost, captured, row.CyclesPerDay)
	}
	fmt.Fprintf(out, "\nlargest breach of a limit: %.1g of the capacity\n%s", s.MaxViolation, footer)
	return out.Flush()
}

func (e *evaluation) WriteDecisions(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "time,charge_kw,discharge_kw,soc_percent")
	for _, slot := range e.rule.slots {
		fmt.Fprintf(out, "%s,%s,%s,%s\n", slot.Start.Format(time.RFC3339),
			decimal(max(0, -slot.PowerW/1000)), decimal(max(0, slot.PowerW/1000)), decimal(min(max(slot.SocPercent, 0), 100)))
	}
	return out.Flush()
}

// decimal rounds away the solver's last digits.
func decimal(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e9)/1e9, 'f', -1, 64)
}
