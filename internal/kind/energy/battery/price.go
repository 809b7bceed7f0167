package battery

import (
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
)

// PriceSeries is the name of the series that a battery trades on.
const PriceSeries = "price"

// The names of a battery's decoders in the model file.
const (
	Project    = "project"
	Solve      = "solve"
	Thresholds = "thresholds"
)

// PriceUnit is a price's unit, such as EUR/MWh or p/kWh.
type PriceUnit struct {
	Currency string
	// PerMWh turns a price into one for each MWh.
	PerMWh float64
}

// PriceUnitOf returns the unit of a spec's price.
func PriceUnitOf(shared *spec.Common) (PriceUnit, error) {
	return ParsePriceUnit("series.price.unit", shared.Series[PriceSeries].Unit)
}

// ParsePriceUnit returns the unit that text names, or an error about key.
func ParsePriceUnit(key, text string) (PriceUnit, error) {
	currency, perMWh := unit.Price(text)
	if currency == "" || len(currency) > 16 || perMWh == 0 {
		return PriceUnit{}, spec.Invalid(key, `must be a currency for each MWh or kWh, such as "EUR/MWh" or "p/kWh", not %.40q`, text)
	}
	return PriceUnit{currency, perMWh}, nil
}
