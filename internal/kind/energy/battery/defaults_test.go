package battery

import (
	"math"
	"testing"
)

func TestABatteryWithoutEfficienciesLosesATenth(t *testing.T) {
	b := DefaultBattery()
	b.CapacityKWh = 10
	returnedW := b.PowerW(-b.Change(-1000, 1), 1)
	if math.Abs(returnedW-902.5) > 1e-9 {
		t.Errorf("1000 Wh come back as %v Wh", returnedW)
	}
}
