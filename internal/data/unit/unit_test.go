package unit

import "testing"

func TestPowerAndEnergyAreNotConfused(t *testing.T) {
	for text, want := range map[string][2]float64{
		"W": {1, 0}, "kw": {1e3, 0}, "MW": {1e6, 0},
		"wh": {0, 1}, "KWH": {0, 1e3}, "MWh": {0, 1e6},
		"": {}, "kVA": {},
	} {
		got := [2]float64{Power(text).Watts, Energy(text).Watts}
		if got != want {
			t.Errorf("%q is %v W and Wh, want %v", text, got, want)
		}
	}
}

func TestPrice(t *testing.T) {
	for text, want := range map[string]float64{"p/kWh": 1000, "p / mwh": 1, "p/Wh": 0, "p/kW": 0, "p": 0} {
		currency, perMWh := Price(text)
		if currency != "p" || perMWh != want {
			t.Errorf("%q is %q times %v, want p times %v", text, currency, perMWh, want)
		}
	}
}
