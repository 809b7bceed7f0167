package energy

import (
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// Nameplate implements problem.Storage.
func (p *Problem) Nameplate() problem.Nameplate {
	b := &p.Battery
	plate := problem.Nameplate{
		CapacityKWh: b.CapacityKWh, ChargeW: 1000 * b.ChargeKW, DischargeW: 1000 * b.DischargeKW,
		MinSocPercent: b.SocMinPercent, MaxSocPercent: b.SocMaxPercent,
		Absent: b.Absent, Metered: p.site != nil, Currency: p.unit.Currency,
		ChargeCostPerMWh: b.ChargeFeePerMWh, DischargeCostPerMWh: b.WearPerMWh + b.DischargeFeePerMWh,
	}
	if p.site != nil {
		plate.Watts = p.site.Watts
		plate.CarKWh = fullCharges(p.site.Assets)
	}
	plate.Products = map[string]problem.ProductPrice{}
	for name, product := range p.Reserve {
		plate.Products[name] = problem.ProductPrice{Series: product.Price, PerMWHour: product.PerMWHour(1)}
	}
	return plate
}

func fullCharges(assets []asset.Asset) map[string]float64 {
	kWh := map[string]float64{}
	for _, a := range assets {
		car, isCar := a.(*asset.Car)
		if isCar && car.CapacityKWh > 0 {
			kWh[car.Info().Name] = car.FullChargeKWh()
		}
	}
	return kWh
}
