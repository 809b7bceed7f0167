// Package unit is the table of the units of power and energy that specs, files and readings may name.
package unit

import "strings"

// Unit is a unit of power, with the unit of the energy that it delivers in an hour.
type Unit struct {
	// Power and Energy are the usual spellings, such as "kW" and "kWh".
	Power, Energy string
	// Watts is one unit of power in W, and so one unit of energy in Wh.
	Watts float64
}

var units = []Unit{
	{"W", "Wh", 1},
	{"kW", "kWh", 1e3},
	{"MW", "MWh", 1e6},
}

// Power returns the unit of power that text names, in any letter case, or else the zero Unit.
func Power(text string) Unit {
	return Energy(strings.TrimSpace(text) + "h")
}

// Energy returns the unit of energy that text names, in any letter case, or else the zero Unit.
func Energy(text string) Unit {
	for _, u := range units {
		if strings.EqualFold(strings.TrimSpace(text), u.Energy) {
			return u
		}
	}
	return Unit{}
}

// Price splits a price's unit, such as "p/kWh", into its currency and the factor that turns it
// into a price for each MWh. The factor is 0 unless the price is for each kWh or MWh.
func Price(text string) (currency string, perMWh float64) {
	currency, energy, _ := strings.Cut(text, "/")
	watts := Energy(energy).Watts
	if watts >= 1e3 {
		perMWh = 1e6 / watts
	}
	return strings.TrimSpace(currency), perMWh
}
