package driver

import (
	"math"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
)

func FuzzOverride(f *testing.F) {
	f.Add([]byte(`{"power_w": -1e3, "until": "2026-06-10T03:00:00Z"}`))
	now := time.Date(2026, time.June, 10, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, payload []byte) {
		if o, err := parseOverride(payload, now); err == nil && (!o.Until.After(now) || o.Until.Sub(now) > maxOverride || !(math.Abs(o.PowerW) <= input.LargestValue)) {
			t.Errorf("the override is %v", o)
		}
	})
}
