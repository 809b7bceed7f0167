package holiday

import (
	"strings"
	"testing"
	"time"
)

func TestKnownDays(t *testing.T) {
	for _, c := range []struct {
		region, date string
		want         bool
	}{
		{"DE", "2024-03-29", true}, // Good Friday
		{"DE", "2025-03-29", false},
		{"DE", "2025-01-06", false},
		{"de-bw", "2025-01-06", true},
		{"US", "2024-11-28", true},
		{"US", "2021-12-31", true}, // for New Year's Day, a Saturday
		{"GB", "2024-08-26", true},
		{"", "2024-12-25", false},
	} {
		calendar, err := Of(c.region)
		if err != nil {
			t.Fatal(err)
		}
		day, _ := time.Parse(time.DateOnly, c.date)
		if calendar.Has(day) != c.want {
			t.Errorf("%s in %q: want %v", c.date, c.region, c.want)
		}
	}
}

func TestUnknownRegionListsTheKnown(t *testing.T) {
	_, err := Of("Narnia")
	if err == nil || !strings.Contains(err.Error(), "DE-BW") {
		t.Error(err)
	}
}
