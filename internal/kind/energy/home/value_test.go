package home_test

import (
	"math"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
)

// Energy costs 200 now, and the next hour's load, of 3 kW give or take, costs importPrice or is exported for nothing.
func TestTheFirstSlotBuysWhatTheLoadsOddsAreWorth(t *testing.T) {
	s := site(t, "[tariff]\ncurrency = 'EUR'\n[tariff.import]\n[tariff.export]")
	const roundTrip = 0.9 * 0.95
	// A further kWh pays while the share of the possible loads that would use it, times the price, is above its cost.
	for importPrice, coveredW := range map[float64]float64{
		150 / roundTrip: 0, 220 / roundTrip: 3000 - 1.8*300, 300 / roundTrip: 3000 - 300, 400 / roundTrip: 3000 - 0.3*300, 600 / roundTrip: 3000 + 0.5*300,
	} {
		o, state := s.NewSiteHorizon(), battery.State{Limits: battery.NoLimits()}
		o.SetEdges([]int64{0, 3600, 7200})
		copy(o.Imports, []float64{200, importPrice})
		o.NetW[1], o.SpreadW[1] = 3000, 300
		o.SetLimits(state, time.UTC)
		o.SetCosts(0, true)
		var value home.ValueFunction
		if err := value.Decide(o, state.Limits); err != nil {
			t.Fatal(err)
		}
		first, cell := o.Horizon.Links[0], 1.0/48
		if want := -s.Battery.Change(coveredW, 1); first.MinChange != first.MaxChange || math.Abs(first.MinChange-want) > cell {
			t.Errorf("at %.0f it charges %.3f to %.3f of the capacity, want %.3f", importPrice, first.MinChange, first.MaxChange, want)
		}
	}
}
