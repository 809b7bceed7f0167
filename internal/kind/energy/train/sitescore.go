package train

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions/sessionfile"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// assetSummary is what one asset of a whole site did under the rule.
type assetSummary struct {
	Name string `json:"-"`
	Sort string `json:"sort"`
	// Saved is its part of the savings over the site without a battery or a controller.
	Saved float64 `json:"saved"`
	// EnergyKWh is what it drew, or what was curtailed. ShortKWh is what cars left without, or the heat drawn from a tank that was too cold.
	EnergyKWh float64 `json:"energy_kwh"`
	ShortKWh  float64 `json:"short_kwh"`
}

// readSessions returns each car's sessions. It must precede the reading of series, from which it sets their files apart.
func readSessions(job train.Job) (map[string][]sessions.Session, error) {
	site := home.Of(job.Problem)
	if site == nil || job.Files == nil {
		return nil, nil
	}
	var cars []string
	for _, a := range site.Assets {
		if a.Info().Sort == message.CarAsset {
			cars = append(cars, a.Info().Name)
		}
	}
	list, err := sessionfile.Take(job.Files)
	if err != nil || len(cars) == 0 {
		return nil, err
	}
	return list.ByCar(cars...)
}

// warnOfSessions names the cars that never come.
func (h *homeEvaluation) warnOfSessions(warn warner) {
	for _, a := range h.site.Assets {
		name := a.Info().Name
		if a.Info().Sort == message.CarAsset && len(backtest.SessionsFrom(h.sessions[name], h.edges[0])) == 0 {
			warn("%s is never plugged in on these days: give its charger's list of sessions with --data", name)
		}
	}
}

// gridW returns a policy's grid power in a slot, and the solar power that it gives up.
func (h *homeEvaluation) gridW(p *policy, t int) (gridW, lostW float64) {
	batteryW := p.slots[t].PowerW
	if p.assets == nil {
		return h.netW[t] - batteryW, 0
	}
	powersW := make([]float64, len(p.assets[t]))
	for i, step := range p.assets[t] {
		powersW[i] = step.PowerW
	}
	addedW, lostW := h.site.AddedW(powersW, h.solarW[t], batteryW)
	return h.netW[t] + addedW - batteryW, lostW
}

// assetWear returns what the further batteries' wear costs in a slot.
func (h *homeEvaluation) assetWear(p *policy, t int) (cost float64) {
	for i, a := range h.site.Assets {
		cost += a.Info().WearPerMWh * max(0, -p.assets[t][i].PowerW) / 1e6 * p.slots[t].Duration.Hours()
	}
	return cost
}

// setReference makes the reference the site without a battery, and with nothing planned.
func (h *homeEvaluation) setReference(history *series.History) {
	h.reference = policy{key: "no_battery", name: "no battery", slots: h.idleSlots()}
	if !h.site.IsWhole() {
		return
	}
	h.reference.name = "no battery, no control"
	if h.Battery.Absent {
		h.reference.name = "no control"
	}
	h.reference.assets = backtest.Unmanaged(h.site, history, h.sessions, h.edges)
}

// assetSummaries divides the rule's savings, as a controller's account does: from the reference
// on, one asset after the other gets the rule's power. The first battery comes last.
func (h *homeEvaluation) assetSummaries() (summaries []assetSummary) {
	if !h.site.IsWhole() {
		return nil
	}
	mixed := policy{key: "mixed", slots: h.reference.slots}
	for _, steps := range h.reference.assets {
		mixed.assets = append(mixed.assets, slices.Clone(steps))
	}
	defer delete(h.meters, mixed.key)
	lastBill := h.meters[h.reference.key].Bill
	for i, a := range h.site.Assets {
		summary := assetSummary{Name: a.Info().Name, Sort: a.Info().Sort}
		for _, d := range h.scored {
			for t := d.first; t < d.past; t++ {
				step := h.rule.assets[t][i]
				mixed.assets[t][i] = step
				summary.EnergyKWh += max(0, step.PowerW) / 1000 * mixed.slots[t].Duration.Hours()
				summary.ShortKWh += rounded(step.ShortKWh/1000) * 1000
			}
		}
		mixed.costs = nil
		h.bill(&mixed)
		summary.Saved = lastBill - h.meters[mixed.key].Bill
		lastBill = h.meters[mixed.key].Bill
		summaries = append(summaries, summary)
	}
	if h.Battery.Absent {
		return summaries
	}
	chargedKWh := floats.Sum(h.column(&h.rule, func(slot battery.Slot) float64 { return max(0, -slot.PowerW) / 1000 * slot.Duration.Hours() }))
	return append(summaries, assetSummary{Name: "battery", Sort: message.BatteryAsset, Saved: lastBill - h.meters[h.rule.key].Bill, EnergyKWh: chargedKWh})
}

// assetFindings says what each asset saved, and what was left short.
func (h *homeEvaluation) assetFindings() []string {
	const leastKWh = 0.005
	var savings, shortfalls []string
	for _, a := range h.assets {
		savings = append(savings, fmt.Sprintf("%s %.2f", a.Name, a.Saved))
		switch {
		case a.ShortKWh < leastKWh:
		case a.Sort == message.CarAsset:
			shortfalls = append(shortfalls, fmt.Sprintf("%s left %.2f kWh short in all, beyond what the limits allowed.", a.Name, a.ShortKWh))
		default:
			shortfalls = append(shortfalls, fmt.Sprintf("%.2f kWh of heat was drawn from %s below its lowest temperature.", a.ShortKWh, a.Name))
		}
	}
	if len(savings) == 0 {
		return nil
	}
	return append([]string{fmt.Sprintf("Saved by each asset, in %s: %s.", h.unit.Currency, strings.Join(savings, ", "))}, shortfalls...)
}

// addAssetColumns adds the power of each asset to the decisions, and the solar power that is given up.
func (h *homeEvaluation) addAssetColumns(d *train.Decisions) {
	if !h.site.IsWhole() {
		return
	}
	for i, a := range h.site.Assets {
		info := a.Info()
		if info.Curtails {
			continue
		}
		d.Columns = append(d.Columns, info.Name+"_kw")
		for t := range d.Rows {
			d.Rows[t] = append(d.Rows[t], rounded(info.Reported(h.rule.assets[t][i].PowerW)/1000))
		}
	}
	d.Columns = append(d.Columns, "curtailed_kw")
	for t := range d.Rows {
		_, lostW := h.gridW(&h.rule, t)
		d.Rows[t] = append(d.Rows[t], rounded(lostW/1000))
	}
}

// readSolar reads each slot's solar power before curtailment.
func (h *homeEvaluation) readSolar(afterwards series.View) {
	h.solarW = make([]float64, len(h.edges)-1)
	for t := range h.solarW {
		solarW := h.site.SolarW(afterwards, h.edges[t], h.edges[t+1])
		if !math.IsNaN(solarW) {
			h.solarW[t] = max(0, solarW)
		}
	}
}
