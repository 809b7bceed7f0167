package unit

import (
	"slices"
	"strings"
)

// hundredths holds the currencies that each name of a small coin can stand for.
var hundredths = map[string][]string{
	"p": {"gbp"}, "pence": {"gbp"},
	"ct": {"eur"}, "snt": {"eur"}, "rp": {"chf"},
	"öre": {"sek"}, "øre": {"dkk", "nok"}, "ore": {"dkk", "nok", "sek"},
	"c": centCurrencies, "¢": centCurrencies, "cent": centCurrencies, "cents": centCurrencies,
}

var centCurrencies = []string{"eur", "usd", "aud", "nzd", "cad"}

// symbols holds the currencies that each symbol can stand for.
var symbols = map[string][]string{
	"€": {"eur"}, "£": {"gbp"}, "$": {"usd", "aud", "nzd", "cad"}, "kr": {"dkk", "nok", "sek"},
}

// Convert returns the factor that turns a value in one unit into another. It converts powers, and
// prices whose currency can be the same, such as p/kWh and GBP/MWh. Other units must be equal.
func Convert(from, to string) (factor float64, ok bool) {
	fromDimensions, fromSize := measure(from)
	toDimensions, toSize := measure(to)
	ok = slices.ContainsFunc(fromDimensions, func(dimension string) bool { return slices.Contains(toDimensions, dimension) })
	return fromSize / toSize, ok
}

// measure returns what a unit may measure, and its size.
func measure(text string) (dimensions []string, size float64) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	watts := Power(text).Watts
	if watts != 0 {
		return []string{"in watts"}, watts
	}
	currency, perMWh := Price(text)
	switch {
	case perMWh == 0:
		return []string{"in " + text}, 1
	case hundredths[currency] != nil:
		return hundredths[currency], perMWh / 100
	case symbols[currency] != nil:
		return symbols[currency], perMWh
	}
	return []string{currency}, perMWh
}
