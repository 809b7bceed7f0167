package home_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// The pieces of a slot's cost, integrated, must give the bill averaged over its net loads.
func TestASlotsCostIsItsExpectedBill(t *testing.T) {
	s := site(t, "wear_per_mwh = 20\n[tariff]\ncurrency = 'EUR'\n[tariff.import]\n[tariff.export]\n[grid]\nexport_limit_kw = 3")
	random, o := rand.New(rand.NewPCG(1, 0)), s.NewSiteHorizon()
	for range 200 {
		o.SetEdges([]int64{0, 1800})
		o.Exports[0], o.NetW[0], o.SpreadW[0] = 200*random.Float64(), 2000*random.NormFloat64(), 1500*random.Float64()
		o.Imports[0] = o.Exports[0] + 200*random.Float64()
		o.SetLimits(battery.State{SocPercent: 50, Limits: battery.NoLimits()}, time.UTC)
		o.SetCosts(0, false)
		link := o.Horizon.Links[0]
		change := link.MinChange + random.Float64()*(link.MaxChange-link.MinChange)
		const points = 4000
		var integrated, averaged float64
		for i := range points {
			at, piece := change*(float64(i)+0.5)/points, 0
			for piece < len(link.Pieces)-1 && link.Pieces[piece].UpTo < at {
				piece++
			}
			integrated += (link.Pieces[piece].Slope + link.Pieces[piece].Curvature*at) * change / points
			netW := o.NetW[0] + o.SpreadW[0]*(2*(float64(i)+0.5)/points-1)
			averaged += (s.Bill(netW-s.Battery.PowerW(change, 0.5), o.Imports[0], o.Exports[0], 0.5) - s.Bill(netW, o.Imports[0], o.Exports[0], 0.5)) / points
		}
		if want := averaged + s.Battery.Cost(0, change, 0.5, 0.5); math.Abs(integrated-want) > 2e-4 {
			t.Fatalf("a change of %v at %v ± %v W costs %v by its pieces, and %v by its bills", change, o.NetW[0], o.SpreadW[0], integrated, want)
		}
	}
}
