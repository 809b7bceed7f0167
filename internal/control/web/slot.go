package web

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

// slot is what happened in one of the model's slots. Its JSON is part of the state directory.
type slot struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Hours is the time that decisions held, over which the energies add up.
	Hours float64 `json:"hours"`
	// The battery's energy is measured, or else commanded.
	ChargedWh    float64  `json:"charged_wh,omitempty"`
	DischargedWh float64  `json:"discharged_wh,omitempty"`
	PlannedWh    float64  `json:"planned_wh,omitempty"`
	SocPercent   *float64 `json:"soc_percent,omitempty"`

	Assets map[string]assetSlot `json:"assets,omitempty"`
	// HeldWh is the awarded reserve of each product, times the hours for which it was held.
	HeldWh map[string]float64 `json:"held_wh,omitempty"`

	PriceUnit    string   `json:"price_unit"`
	PlannedPrice *float64 `json:"planned_price,omitempty"`
	// Price is the market's, or behind a meter the import's.
	Price       *float64 `json:"price,omitempty"`
	ExportPrice *float64 `json:"export_price,omitempty"`
	NetLoadW    *float64 `json:"net_load_w,omitempty"`
	GridW       *float64 `json:"grid_w,omitempty"`
	// Money is nil until the slot has its prices.
	Money *money `json:"money,omitempty"`
}

type assetSlot struct {
	Sort string `json:"sort"`
	// EnergyWh is what a car or a tank drew, a battery discharged, or solar panels gave up.
	EnergyWh     float64  `json:"energy_wh,omitempty"`
	SocPercent   *float64 `json:"soc_percent,omitempty"`
	TemperatureC *float64 `json:"temperature_c,omitempty"`
}

// add enters a command that held for so many hours.
func (s *slot) add(c *protocol.Command, hours float64) {
	heldW := func(measuredW *float64, commandedW float64) float64 {
		if c.Shadow {
			commandedW = 0
		}
		return spec.Or(measuredW, commandedW)
	}
	batteryW := heldW(c.MeasuredPowerW, c.PowerW)
	s.Hours += hours
	s.ChargedWh += hours * max(0, -batteryW)
	s.DischargedWh += hours * max(0, batteryW)
	s.PlannedWh += hours * c.PowerW
	s.SocPercent = cmp.Or(c.EndSocPercent, c.Inputs.SocPercent, s.SocPercent)
	s.PlannedPrice = cmp.Or(s.PlannedPrice, c.PlannedPrice)
	s.PriceUnit = c.PriceUnit
	if !c.Shadow {
		s.hold(c.AwardsW, hours)
	}
	for name, command := range c.Assets {
		if s.Assets == nil {
			s.Assets = map[string]assetSlot{}
		}
		asset := s.Assets[name]
		asset.Sort = command.Sort
		if asset.Sort != message.SolarAsset { // its command is a limit
			asset.EnergyWh += hours * heldW(command.MeasuredPowerW, command.PowerW)
		}
		asset.SocPercent = command.Inputs.SocPercent
		asset.TemperatureC = command.Inputs.TemperatureC
		s.Assets[name] = asset
	}
	if c.Settlement != nil {
		s.settle(*c.Settlement)
	}
}

func (s *slot) hold(awardsW map[string]float64, hours float64) {
	for product, awardedW := range awardsW {
		if s.HeldWh == nil {
			s.HeldWh = map[string]float64{}
		}
		s.HeldWh[product] += hours * awardedW
	}
}

func (s *slot) settle(settled protocol.Settlement) {
	s.Price = &settled.ImportPrice
	s.ExportPrice = &settled.ExportPrice
	s.NetLoadW = &settled.NetLoadW
	s.GridW = &settled.GridW
	bills := settled.Bills
	s.Money = &money{Saved: bills.NoBattery - bills.Actual, OverSelfConsumption: bills.SelfConsumption - bills.Actual, Bill: bills.Actual}
	for name, part := range settled.Assets {
		s.Money.setPart(name, part.Saved)
		asset, commanded := s.Assets[name]
		if commanded {
			asset.EnergyWh = part.PowerW * s.Hours
			s.Assets[name] = asset
		}
	}
}

// trade values the slot on a market, at a price in its own unit.
func (s *slot) trade(price float64, battery *problem.Nameplate) {
	_, perMWh := unit.Price(s.PriceUnit)
	earned := s.DischargedWh * (price*perMWh - battery.DischargeCostPerMWh)
	paid := s.ChargedWh * (price*perMWh + battery.ChargeCostPerMWh)
	s.Price = &price
	earlier := s.Money
	s.Money = &money{Saved: (earned - paid) / 1e6}
	if earlier != nil {
		for _, product := range slices.Sorted(maps.Keys(earlier.Parts)) {
			s.Money.setPart(product, earlier.Parts[product])
		}
	}
}

// payReserve values what the slot held of a product, at a price for each MW and hour.
func (s *slot) payReserve(product string, perMWHour float64) {
	if s.Money != nil && s.HeldWh[product] > 0 {
		s.Money.setPart(product, s.HeldWh[product]*perMWHour/1e6)
	}
}

func (s *slot) currency() string {
	currency, _ := unit.Price(s.PriceUnit)
	return currency
}
