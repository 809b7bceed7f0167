package battery

import (
	"cmp"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Bidding is the [bid] section.
type Bidding struct {
	// Bands is the number of steps in a bid.
	Bands int `toml:"bands,omitempty"`
	// GateMinutes is how long before its slot a bid must be in.
	GateMinutes int `toml:"gate_minutes,omitempty"`
	// Binding makes the battery deliver what its bids clear for, in place of reacting to the price.
	Binding bool `toml:"binding,omitempty"`
}

// BandCount returns Bands, or its default.
func (b Bidding) BandCount() int {
	const usualBands = 10
	return cmp.Or(b.Bands, usualBands)
}

// Gate returns GateMinutes as a duration.
func (b Bidding) Gate() time.Duration { return time.Duration(b.GateMinutes) * time.Minute }

// Validate checks the section.
func (b Bidding) Validate() error {
	const mostBands, latestGate = 50, 90
	return cmp.Or(spec.Within("bid.bands", b.BandCount(), 2, mostBands), spec.Within("bid.gate_minutes", b.GateMinutes, 0, latestGate))
}

// Bid is the power that a battery offers for one slot, at each price.
type Bid struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Bands rise in both price and power.
	Bands []BidBand `json:"bands"`
}

// BidBand offers to charge with a negative power at any price below its own, or to discharge with a
// positive one at any price above. Its power is the whole, and does not add to that of other bands.
type BidBand struct {
	// Price is in the spec's unit.
	Price  float64 `json:"price"`
	PowerW float64 `json:"power_w"`
}

// Clear returns the power for which the bid clears at a price.
func (b *Bid) Clear(price float64) float64 {
	powerW := 0.0
	for _, band := range b.Bands {
		if band.PowerW < 0 && price < band.Price {
			return band.PowerW
		}
		if band.PowerW > 0 && price > band.Price {
			powerW = band.PowerW
		}
	}
	return powerW
}

// Extremes returns the lowest and the highest power for which the bid can clear.
func (b *Bid) Extremes() (lowestW, highestW float64) {
	if len(b.Bands) == 0 {
		return 0, 0
	}
	return min(0, b.Bands[0].PowerW), max(0, b.Bands[len(b.Bands)-1].PowerW)
}
