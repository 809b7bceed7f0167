package earnings

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

// siteDay has four slots of 6 hours. In each the load is 1 kW, the panels could give 6 kW and give up 1,
// the car takes 3 kW, a second battery gives 0.5 kW, and the first one takes 1 kW if there is one.
func siteDay(withBattery bool) (records []protocol.Record) {
	for i := range 4 {
		start := time.Date(2024, 5, 1, 6*i, 0, 0, 0, time.UTC)
		settlement := &protocol.Settlement{
			Start: start, End: start.Add(6 * time.Hour), NetLoadW: -5000, SolarW: 6000, CurtailedW: 1000, GridW: -1500,
			ImportPrice: 0.3, ExportPrice: 0.1, Bills: protocol.Bills{Actual: 2, NoBattery: 2, SelfConsumption: 2},
			Assets: map[string]protocol.AssetSettlement{
				"van":  {Sort: message.CarAsset, PowerW: 3000, Saved: 0.5},
				"shed": {Sort: message.BatteryAsset, PowerW: 500, Saved: 0.25},
				"roof": {Sort: message.SolarAsset, PowerW: 1000, Saved: 0.125},
			},
		}
		if withBattery {
			settlement.BatteryW = new(-1000.0)
			settlement.GridW += 1000
			settlement.Bills.Actual = 1
		}
		records = append(records, protocol.Record{ID: uint64(i), Time: start, Command: &protocol.Command{
			Until: settlement.End, Source: "plan", Mode: message.Hold, MeasuredPowerW: new(0.0), PriceUnit: "EUR/kWh", Settlement: settlement,
		}})
	}
	return records
}

func TestASitesLogShowsFlowsAndSavingsThatAddUp(t *testing.T) {
	for _, withBattery := range []bool{true, false} {
		s, err := statement(export(siteDay(withBattery)), nil)
		var page strings.Builder
		if err != nil || s.Write(&page) != nil {
			t.Fatal(err)
		}
		flows := map[string]float64{}
		for _, series := range s.Site.panels()[0].Series {
			flows[series.Name] = series.Y[0]
		}
		want := map[string]float64{"load": 1, "solar": -5, "curtailed solar": -1, "van": 3, "shed": -0.5, "grid import": -1.5}
		texts := []string{"|Van|2.00|2.00|72|", "|Roof|0.50|0.50|24|", "against no control|", "|The controller|3.50|"}
		if withBattery {
			want["battery"] = 1
			want["grid import"] = -0.5
			texts = slices.Concat(texts[:2], []string{"|Battery|4.00|", "against no battery, no control|", "|The controller|7.50|"})
		}
		for name, kW := range want {
			if flows[name] != kW || len(flows) != len(want) {
				t.Errorf("the flows are %v, want %v", flows, want)
			}
		}
		cells := regexp.MustCompile(`(<[^>]*>\s*)+`).ReplaceAllString(page.String(), "|")
		for _, text := range texts {
			if !strings.Contains(cells, text) {
				t.Errorf("with a battery %v: no %q", withBattery, text)
			}
		}
	}
}
