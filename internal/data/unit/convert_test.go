package unit

import "testing"

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		from, to string
		// factor is 0 for a refusal.
		factor float64
	}{
		{"kW", "W", 1000}, {"kw", "MW", 0.001}, {"%", "%", 1},
		{"EUR/MWh", "eur / kWh", 0.001}, {"EUR/MWh", "ct/kWh", 0.1}, {"p/kWh", "GBP/MWh", 10},
		{"AUD/kWh", "c/kWh", 100}, {"€/kWh", "EUR/kWh", 1}, {"PLN/MWh", "PLN/kWh", 0.001},
		{"p/kWh", "EUR/kWh", 0}, {"AUD/kWh", "ct/kWh", 0}, {"SEK/kWh", "NOK/kWh", 0},
		{"kW", "kWh", 0}, {"EUR", "EUR/kWh", 0}, {"MW", "EUR/MWh", 0},
	} {
		factor, ok := Convert(c.from, c.to)
		if ok != (c.factor != 0) || ok && factor != c.factor {
			t.Errorf("%s to %s: got %v, %v; want %v", c.from, c.to, factor, ok, c.factor)
		}
	}
}
