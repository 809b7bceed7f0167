// Package value computes what one more MWh in a battery is worth. That marginal value falls
// as the battery fills. Charging pays while energy costs less, and discharging while it sells for more.
package value

import (
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// Levels is the number of equal parts into which the band of charge is cut.
const Levels = 24

// Curve holds the marginal value of each level, from the lowest up, for each MWh stored.
type Curve [Levels]float32

// Flat returns the curve that has one value at every level.
func Flat(value float32) Curve {
	var curve Curve
	for i := range curve {
		curve[i] = value
	}
	return curve
}

// Store is what a battery can do in one slot, and at what cost.
type Store struct {
	// Up and Down are the levels by which a slot at full power moves the charge.
	Up   float32 `json:"up"`
	Down float32 `json:"down"`

	ChargeEfficiency    float32 `json:"charge_efficiency"`
	DischargeEfficiency float32 `json:"discharge_efficiency"`
	// ChargeCost is for each MWh taken, and DischargeCost for each one delivered.
	ChargeCost    float32 `json:"charge_cost"`
	DischargeCost float32 `json:"discharge_cost"`
	// Retention is the share of the stored energy that a slot leaves.
	Retention float32 `json:"retention"`
}

// NewStore describes a battery for slots of the given length.
func NewStore(b *battery.Battery, slot time.Duration) Store {
	hours := slot.Hours()
	level := (b.SocMaxPercent - b.SocMinPercent) / 100 / Levels
	return Store{
		Up:                  float32(min(Levels, b.Change(-1000*b.ChargeKW, hours)/level)),
		Down:                float32(min(Levels, -b.Change(1000*b.DischargeKW, hours)/level)),
		ChargeEfficiency:    float32(b.ChargeEfficiency),
		DischargeEfficiency: float32(b.DischargeEfficiency),
		ChargeCost:          float32(b.ChargeFeePerMWh),
		DischargeCost:       float32(b.WearPerMWh + b.DischargeFeePerMWh),
		Retention:           float32(b.Retention(hours)),
	}
}

// Validate checks a store that came from a file.
func (s *Store) Validate() error {
	if min(s.Up, s.Down) < 0 || max(s.Up, s.Down) > Levels || min(s.ChargeEfficiency, s.DischargeEfficiency) <= 0 {
		return errors.New("its battery's powers or efficiencies are out of range")
	}
	return nil
}

// Buy returns what storing one MWh costs at a price.
func (s *Store) Buy(price float32) float32 { return (price + s.ChargeCost) / s.ChargeEfficiency }

// Sell returns what taking one MWh out of the store earns at a price.
func (s *Store) Sell(price float32) float32 { return (price - s.DischargeCost) * s.DischargeEfficiency }

// Before returns the values before a slot, from the values after it, for a battery that makes the best of the slot's price.
func (s *Store) Before(after *Curve, price float32) Curve {
	return s.Realised(after, after, price, price)
}

// Realised returns what each level before a slot turns out to be worth. The battery acts on the
// values that it believes and the price that it expects. It is paid the actual price, and what it
// holds afterwards turns out to be worth after.
//
// One more MWh either stays in the store, at the level where the slot's move ends, or it
// changes the size of that move, and is then worth the price. A move that is no whole
// number of levels counts as a mix of the two nearest.
func (s *Store) Realised(believed, after *Curve, expected, actual float32) Curve {
	buy, sell := s.Buy(expected), s.Sell(expected)
	paid, earned := s.Buy(actual), s.Sell(actual)
	up, down := int(s.Up), int(s.Down)
	charged := func(level int) float32 {
		if level < Levels && believed[level] > buy {
			return after[level]
		}
		return paid
	}
	discharged := func(level int) float32 {
		if level >= 0 && believed[level] < sell {
			return after[level]
		}
		return earned
	}
	upShare, downShare := s.Up-float32(up), s.Down-float32(down)
	var before Curve
	for i := range before {
		worth := after[i]
		if believed[i] > buy {
			worth = (1-upShare)*charged(i+up) + upShare*charged(i+up+1)
		} else if believed[i] < sell {
			worth = (1-downShare)*discharged(i-down) + downShare*discharged(i-down-1)
		}
		before[i] = s.Retention * worth
	}
	return before
}
