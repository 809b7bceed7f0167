package train

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/runtime/message"
)

// scoredSlots returns a value for each scored slot.
func (h *homeEvaluation) scoredSlots(value func(t int) float64) (values []float64) {
	for _, d := range h.scored {
		for t := d.first; t < d.past; t++ {
			values = append(values, value(t))
		}
	}
	return values
}

// addSite adds the flows to a statement, and rewords it for a site with assets.
func (h *homeEvaluation) addSite(s *earnings.Statement) {
	s.Site = h.siteFlows()
	if len(h.site.Assets) == 0 {
		return
	}
	s.Title = "Whole site backtest"
	var names []string
	for _, a := range h.site.Assets {
		names = append(names, a.Info().Name)
	}
	s.Subtitle = "With " + strings.Join(names, ", ") + " and a battery of " + s.Subtitle
	s.Baselines[0].About = "Self-consumption stores any surplus and covers any load, as an inverter does by itself, and leaves the other assets without control."
	if !h.Battery.Absent {
		return
	}
	s.Subtitle = "With " + strings.Join(names, ", ") + " and no battery. Model " + h.model.ID() + "."
	s.Notes = h.findings()
	s.Baselines = s.Baselines[1:]
	s.CycleKWh = 0
	s.Projection = nil
	for _, run := range []*earnings.Run{&s.Rule, s.Foresight, &s.Baselines[0]} {
		run.PowerW = nil
		run.SocPercent = nil
	}
}

// siteFlows returns what flowed under the rule, for the report.
func (h *homeEvaluation) siteFlows() *earnings.Site {
	site := &earnings.Site{
		NetLoadW: h.scoredSlots(func(t int) float64 { return h.netW[t] }),
		SolarW:   h.scoredSlots(func(t int) float64 { return h.solarW[t] }),
		GridW: h.scoredSlots(func(t int) float64 {
			gridW, _ := h.gridW(&h.rule, t)
			return max(gridW, -h.site.ExportLimitW)
		}),
		CurtailedW: h.scoredSlots(func(t int) float64 {
			gridW, lostW := h.gridW(&h.rule, t)
			return lostW + max(0, -gridW-h.site.ExportLimitW)
		}),
	}
	if !h.Battery.Absent {
		powerW := h.scoredSlots(func(t int) float64 { return -h.rule.slots[t].PowerW })
		site.Assets = append(site.Assets, earnings.Asset{Name: earnings.FirstBattery, Sort: message.BatteryAsset, PowerW: powerW})
	}
	for i, a := range h.site.Assets {
		site.Assets = append(site.Assets, earnings.Asset{
			Name: a.Info().Name, Sort: a.Info().Sort, Level: h.levels(i, a),
			PowerW: h.scoredSlots(func(t int) float64 { return h.rule.assets[t][i].PowerW }),
		})
	}
	for _, summary := range h.assets {
		at := slices.IndexFunc(site.Assets, func(a earnings.Asset) bool { return a.Name == summary.Name })
		site.Assets[at].Saved = summary.Saved
	}
	return site
}

// levels returns an asset's level in its own terms, or nil if it stores nothing or is never used.
func (h *homeEvaluation) levels(i int, a asset.Asset) []float64 {
	levels := h.scoredSlots(func(t int) float64 {
		var slot message.AssetPlanSlot
		a.Show(&slot, h.rule.assets[t][i].LevelKWh)
		return *cmp.Or(slot.NeedKWh, slot.TemperatureC, slot.SocPercent, new(0.0))
	})
	if floats.Max(levels) == 0 {
		return nil
	}
	return levels
}
