package message

import "time"

// The topics of reserve that is sold to a grid operator. Reserve, the owner's backup charge, is another matter.
const (
	// Offer is written by a controller, with an OfferPayload.
	Offer = "offer"
	// Award is read by a controller, with a list of AwardBlock.
	Award = "award"
)

// MaxAwardPayload is the size of the largest message on Award.
const MaxAwardPayload = 32 << 10

// OfferPayload is the reserve that a battery offers for one day. A later one for the same day replaces it.
type OfferPayload struct {
	Model string `json:"model"`
	// Shadow marks offers that no setpoint would keep.
	Shadow bool `json:"shadow,omitempty"`
	// Reason says why less is offered than could be, if anything is missing.
	Reason   string         `json:"reason,omitempty"`
	Products []ProductOffer `json:"products"`
}

// ProductOffer is a day's offers of one product.
type ProductOffer struct {
	Product string `json:"product"`
	// Direction is "up", "down" or "both". A call for "up" discharges.
	Direction string `json:"direction"`
	// Gate is the time from which the offers no longer change.
	Gate      time.Time    `json:"gate"`
	PriceUnit string       `json:"price_unit"`
	Blocks    []OfferBlock `json:"blocks"`
}

// OfferBlock is the power offered for one block, which may be 0 W.
type OfferBlock struct {
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	PowerW float64   `json:"power_w"`
	// ExpectedPrice is what the rule expects the block to pay.
	ExpectedPrice float64 `json:"expected_price"`
}

// AwardBlock is the reserve that a battery owes of one product from Start up to End. It replaces
// what that product had for that time, so 0 W takes an award back, or turns an offer down.
type AwardBlock struct {
	Product string    `json:"product"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	PowerW  float64   `json:"power_w"`
}

// HeldReserve is how far from its setpoint an inverter must be ready to go, each way.
type HeldReserve struct {
	UpW   float64 `json:"up_w"`
	DownW float64 `json:"down_w"`
}
