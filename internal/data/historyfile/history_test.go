package historyfile

import (
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

func TestMisdatedReadingsGoAndForecastsStay(t *testing.T) {
	now := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	// A controller's clock that was behind when the file was pulled must not make all values look misdated.
	for _, asOf := range []time.Time{now, time.Unix(0, 0)} {
		h := New()
		h.AsOf = asOf
		for _, days := range []int{-1, 15, 35, 700} {
			start := now.AddDate(0, 0, days).Unix()
			h.Put("load", series.Point{Start: start, End: start + 900, Value: float64(days)})
		}
		h.DropMisdated(now)
		points := h.Series["load"].Points()
		if len(points) != 2 || points[1].Value != 15 {
			t.Errorf("as of %v it keeps %v", asOf, points)
		}
	}
}
