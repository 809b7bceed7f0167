package input

import (
	"math"
	"testing"
)

// FuzzPayloadParsers checks that what the parsers accept is usable.
func FuzzPayloadParsers(f *testing.F) {
	for _, seed := range []string{
		"42.5", `"unavailable"`, `[{"start": "2026-06-10T03:00:00Z", "end": "2026-06-10T04:00:00Z", "value": "1"}]`,
		`{"power_w": -1e3, "until": "2026-06-10T03:00:00Z"}`, `{"context": {"id": 1}, "id": "\u0041"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if value, err := ParseNumber(payload); err == nil && !(math.Abs(value) <= LargestValue) {
			t.Errorf("the number is %v", value)
		}
		points, _ := parseList(payload)
		for _, p := range points {
			if p.End < p.Start || math.IsInf(p.Value, 0) {
				t.Errorf("a point is %v", p)
			}
		}
	})
}
