package asset

import (
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// A tank whose thermostat holds it at the top must not get a new run each second.
func TestAFullTanksHeaterStops(t *testing.T) {
	for _, minutes := range []float64{0, 5} {
		tank := &Tank{Litres: 200, MinC: 45, MaxC: 55, HeaterKW: 0.6, COP: new(3.0), SwitchMinutes: &minutes}
		if err := tank.validate("tank", &spec.Common{}); err != nil {
			t.Fatal(err)
		}
		now := time.Date(2026, time.June, 10, 12, 0, 0, 0, time.UTC)
		for left := time.Second; left <= time.Hour; left += 7 * time.Second {
			run := Round(tank, State{LevelKWh: tank.capacityKWh, LastW: 600}, 100, now, now.Add(left))
			if run.PowerW != 0 || !run.Until.Equal(now.Add(left)) {
				t.Fatalf("with %v left in the slot, the run is %+v", left, run)
			}
		}
	}
}
