package energy

import "github.com/edgerule/edgerule/internal/rule/problem"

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
	}
	return plate
}
