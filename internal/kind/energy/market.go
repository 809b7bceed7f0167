package energy

import (
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
)

// validateMarketOnly checks the keys that need the battery's power to be the setpoint's.
func (p *Problem) validateMarketOnly() error {
	const needsMarket = "needs a battery on a market: behind a meter the inverter follows the load"
	if p.site != nil && len(p.Reserve) > 0 {
		return spec.Invalid("reserve", needsMarket)
	}
	if p.site != nil && p.Battery.MaxRampKWPerSlot != nil {
		return spec.Invalid("battery.max_ramp_kw_per_slot", needsMarket)
	}
	return p.Reserve.Validate(&p.Common, &p.Battery, &p.Schedule, p.unit)
}

// NewOfferer returns what decides this problem's offers of reserve.
func (p *Problem) NewOfferer() *reserve.Offerer {
	offerer := reserve.NewOfferer(p.Reserve, &p.Battery, &p.Schedule, p.unit)
	offerer.TradesBlind = p.Series[battery.PriceSeries].Known != series.DayAhead && !p.HasLivePrice() && !p.Bid.Binding
	return offerer
}
