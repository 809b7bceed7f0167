package home_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/rule/model"
)

const house = `kind = "battery"
[data]
timezone = "Europe/Berlin"
[series.load]
known = "live"
[battery]
capacity_kwh = 10
charge_kw = 5
discharge_kw = 4
charge_efficiency = 0.9
discharge_efficiency = 0.95
`

func parse(text string) (*home.Site, error) {
	document, err := spec.Parse("home.toml", []byte(house+text))
	if err != nil {
		return nil, err
	}
	p, err := model.ParseProblem(document)
	if err != nil {
		return nil, err
	}
	return home.Of(p), nil
}

func site(t *testing.T, text string) *home.Site {
	t.Helper()
	s, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var berlin, _ = time.LoadLocation("Europe/Berlin")

func TestAPriceIsTheSumOfItsParts(t *testing.T) {
	s := site(t, `[series.price]
unit = "EUR/MWh"
known = "day-ahead"
[tariff.import]
spot_factor = 1.25
fixed_per_kwh = 0.1
time_of_use = [
  { from = "22:00", to = "06:30", price_per_kwh = 0.01 },
  { from = "06:30", to = "22:00", days = ["sat", "Sunday"], price_per_kwh = 0.02 },
  { from = "06:30", to = "22:00", days = ["mon", "tue", "wed", "thu", "fri"], months = [1, 2, 3, 10, 11, 12], price_per_kwh = 0.08 },
  { from = "06:30", to = "22:00", days = ["mon", "tue", "wed", "thu", "fri"], months = [4, 5, 6, 7, 8, 9], price_per_kwh = 0.04 },
]
[tariff.export]
fixed_per_kwh = 0.07
`)
	history := series.NewHistory(berlin, s.Sources())
	history.Series("price").Put(series.Point{Start: 0, End: 1 << 40, Value: 80})
	for at, want := range map[string]float64{
		"2026-01-05 23:00": 210, "2026-01-05 05:00": 210, "2026-01-05 06:00": 245, "2026-01-05 12:00": 280,
		"2026-01-04 12:00": 220, "2026-07-06 12:00": 240, "2026-03-29 07:00": 220, // the clocks went forward that night
	} {
		start, _ := time.ParseInLocation("2006-01-02 15:04", at, berlin)
		imports, exports := make([]float64, 1), make([]float64, 1)
		s.Prices(imports, exports, history.AsOf(start), []int64{start.Unix(), start.Unix() + 3600})
		if math.Abs(imports[0]-want) > 1e-9 || math.Abs(exports[0]-70) > 1e-9 {
			t.Errorf("at %s the prices are %v and %v, want %v and 70", at, imports[0], exports[0], want)
		}
	}
	if minutes := s.StepMinutes(60); minutes != 30 {
		t.Errorf("the step is %d minutes, though a price changes at 06:30", minutes)
	}
}

func TestABadTariffIsNamed(t *testing.T) {
	table := func(rows string) string {
		return "[tariff]\ncurrency = 'EUR'\n[tariff.export]\nfixed_per_kwh = 0\n" + strings.ReplaceAll(rows, "|", "\n[[tariff.import.time_of_use]]\nprice_per_kwh = 0.2\n")
	}
	for text, cause := range map[string]string{
		table("|from = '00:00'\nto = '07:00'|from = '08:00'\nto = '24:00'"): "has a hole: no row gives a price from 07:00 to 08:00",
		table("|from = '00:00'\nto = '23:00'"):                              "from 23:00 to 24:00",
		table("|days = ['mon', 'tue', 'wed', 'thu', 'fri', 'sun']"):         "from 00:00 to 24:00 on Saturdays",
		table("|months = [1]"):                                              "in February",
		table("|from = '22:00'\nto = '07:00'|from = '06:00'\nto = '22:00'"): "home.toml:21: tariff.import.time_of_use.2 overlaps row 1 at 06:00",
		table("|from = '00:00'\nto = '23:59'"):                              "a row ends where the next starts",
		table("|days = ['weekday']"):                                        `must list days such as "mon"`,
		"[tariff.import]\nfixed_per_kwh = 0.3":                              "tariff.export is missing",
		"[tariff.import]\nfixed_per_kwh = 0.3\n[tariff.export]":             "tariff.currency must name",
		"[tariff.import]\nspot_factor = 1\n[tariff.export]":                 "needs [series.price]",
		table("|") + "[series.price]\nunit = 'EUR/MWh'\nknown = 'live'":     "series.price is not used",
		"[grid]\nimport_limit_kw = 5":                                       "needs a [tariff]",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestBillingPeriods(t *testing.T) {
	for _, c := range []struct{ keys, at, from, to string }{
		{"", "2026-03-31", "2026-03-01", "2026-04-01"},
		{"billing_day = 15", "2026-01-14", "2025-12-15", "2026-01-15"},
		{"billing_day = 15", "2026-01-15", "2026-01-15", "2026-02-15"},
		{"billing_months = 3", "2026-06-30", "2026-04-01", "2026-07-01"},
		{"billing_months = 12\nbilling_day = 2", "2026-01-01", "2025-01-02", "2026-01-02"},
	} {
		at, _ := time.ParseInLocation(time.DateOnly, c.at, berlin)
		from, to := site(t, "[tariff]\ncurrency = 'EUR'\n"+c.keys+"\n[tariff.import]\n[tariff.export]").BillingPeriod(at)
		if got := from.Format(time.DateTime) + to.Format(time.DateTime); got != c.from+" 00:00:00"+c.to+" 00:00:00" {
			t.Errorf("with %q, %s lies in %v to %v", c.keys, c.at, from, to)
		}
	}
}
