package home_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
)

const (
	workdayRow = `{ days = ["mon", "tue", "wed", "thu", "fri"], price_per_kwh = 0.3 }`
	unpaid     = "[tariff.export]\nfixed_per_kwh = 0\n"
)

func TestHolidaysTakeTheirOwnRows(t *testing.T) {
	s := site(t, `[tariff]
currency = "EUR"
holidays = "DE-BW"
holiday_dates = [2026-12-24]
[tariff.import]
time_of_use = [`+workdayRow+`, { days = ["sat", "sun", "holiday"], price_per_kwh = 0.2 }]
[tariff.export]
time_of_use = [`+workdayRow+`, { days = ["sat", "sun"], price_per_kwh = 0.1 }]
`)
	view := series.NewHistory(berlin, s.Sources()).AsOf(time.Now())
	for at, want := range map[string]float64{
		"2026-01-05 23:00": 300, "2026-01-06 00:00": 200, "2026-01-06 23:00": 200, "2026-01-07 00:00": 300,
		"2027-03-29 12:00": 200, "2026-12-24 12:00": 200, "2027-12-24 12:00": 300,
	} {
		start, _ := time.ParseInLocation("2006-01-02 15:04", at, berlin)
		var imports, exports [1]float64
		edges := []int64{start.Unix(), start.Unix() + 3600}
		allocations := allocs.Count(func() { s.Prices(imports[:], exports[:], view, edges) })
		if imports[0] != want || exports[0] != 300 || allocations > 0 {
			t.Errorf("at %s the prices are %v and %v, want %v and 300, with %v allocations", at, imports[0], exports[0], want, allocations)
		}
	}
}

func TestEachSpotPriceIsBoundedBeforeItIsAveraged(t *testing.T) {
	s := site(t, `[series.price]
unit = "EUR/MWh"
known = "day-ahead"
[tariff.import]
spot_factor = 2
spot_cap_per_kwh = 0.5
fixed_per_kwh = 0.1
[tariff.export]
spot_factor = 1
spot_floor_per_kwh = 0
fixed_per_kwh = -0.01
`)
	history := series.NewHistory(berlin, s.Sources())
	history.Series("price").Put(series.Point{Start: 0, End: 1800, Value: -100}, series.Point{Start: 1800, End: 7200, Value: 400})
	var imports, exports [3]float64
	s.Prices(imports[:], exports[:], history.AsOf(time.Unix(0, 0)), []int64{0, 3600, 7200, 10800})
	if [2]float64(imports[:]) != [2]float64{250, 600} || [2]float64(exports[:]) != [2]float64{190, 390} || !math.IsNaN(imports[2]) {
		t.Errorf("imports cost %v, and exports earn %v", imports, exports)
	}
}

func TestHolidaysAndBoundsThatCannotApplyAreRefused(t *testing.T) {
	const spot = "[series.price]\nunit = 'EUR/MWh'\nknown = 'day-ahead'\n"
	table := func(keys, days string) string {
		return "[tariff]\ncurrency = 'EUR'\n" + keys + "\n[tariff.import]\ntime_of_use = [" + workdayRow + ", { days = ['sat', 'sun'], price_per_kwh = 0.2 }" + days + "]\n" + unpaid
	}
	const allDay = ", { days = ['holiday'], price_per_kwh = 0.1 }"
	for _, c := range [][2]string{
		{table("holidays = 'DE'", ""), "is not used"},
		{table("", allDay), "tariff.holidays is missing"},
		{table("holidays = 'Bavaria'", allDay), "DE-BY"},
		{table("holiday_dates = ['24.12.2026']", allDay), "such as 2026-12-24"},
		{table("holidays = 'DE'", ", { days = ['holiday'], to = '12:00', price_per_kwh = 0.1 }"), "from 12:00 to 24:00 on holidays in January"},
		{"[tariff]\ncurrency = 'EUR'\n[tariff.import]\nspot_cap_per_kwh = 1\n" + unpaid, "no spot part"},
		{spot + "[tariff.import]\nspot_factor = 1\nspot_floor_per_kwh = 2\nspot_cap_per_kwh = 1\n" + unpaid, "tariff.import.spot_cap_per_kwh"},
	} {
		_, err := parse(c[0])
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\ngave %v, want %q", c[0], err, c[1])
		}
	}
}
