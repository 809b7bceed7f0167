// Package message holds the topics and payloads that a controller exchanges.
// docs/topics.md describes them.
package message

import (
	"encoding/json"
	"time"
)

// MaxPayload is the size of the largest payload that a controller reads.
const MaxPayload = 1 << 20

// Message is one message to or from a controller.
type Message struct {
	// Topic is one of the constants of this package, or Input and a series' name.
	// It has no prefix: the transport maps it to the broker's.
	Topic   string
	Payload []byte
	// Retained marks an inbound message that the broker had stored, so its age is
	// unknown, and an outbound one that the broker is to store.
	Retained bool
	// Perishable marks an outbound message that is better lost than late.
	Perishable bool
}

// The topics that a controller reads.
const (
	// Input precedes a series' name.
	Input          = "in/"
	Soc            = Input + "soc"
	BatteryPower   = Input + "battery_power"
	GridPower      = Input + "grid_power"
	Dispatch       = Input + "dispatch_w"
	Availability   = "availability"
	ChargeLimit    = "limit/charge_w"
	DischargeLimit = "limit/discharge_w"
	MinSocLimit    = "limit/min_soc_percent"
	Reserve        = "set/reserve_percent"
	Override       = "set/override"
	Request        = "request"
	Sync           = "sync"
)

// The topics that a controller writes.
const (
	Setpoint = "setpoint"
	Plan     = "plan"
	Bid      = "bid"
	Decision = "decision"
	Status   = "status"
	Synced   = "synced"
)

// Offline returns the status that stands while a controller is away: its last will.
func Offline() Message {
	return Message{Topic: Status, Payload: []byte(`{"state":"offline"}`), Retained: true}
}

// ConnectionLost returns what a transport delivers when its connection has ended: nothing vouches for a reading any more.
func ConnectionLost() Message { return Message{Topic: Availability} }

// Value is one entry of a list on a series' topic.
type Value struct {
	Start time.Time `json:"start"`
	// End may be left out: a value then lasts for the step of those around it.
	End time.Time `json:"end,omitzero"`
	// Value is nil where the source has none.
	Value *float64 `json:"value"`
}

// SetpointPayload is the power that the battery is to hold.
type SetpointPayload struct {
	// PowerW is on the grid side; positive discharges.
	PowerW     float64   `json:"power_w"`
	ValidUntil time.Time `json:"valid_until"`
	// Source is "plan", "fallback" or "override".
	Source     string `json:"source"`
	Reason     string `json:"reason"`
	DecisionID uint64 `json:"decision_id"`
	// Logged is false while the decision could not be written to the log.
	Logged bool `json:"logged"`
	// Behind a meter, Mode is "follow_load", "hold", "charge" or "discharge". GridTargetW is the
	// grid power to hold in the first, and the expected one in the others; positive imports.
	Mode        string   `json:"mode,omitempty"`
	GridTargetW *float64 `json:"grid_target_w,omitempty"`
	// Release marks the last setpoint of a clean stop, which hands control back to the inverter.
	Release bool `json:"release,omitempty"`
	// Limits hold in every mode until the setpoint lapses.
	Limits PowerLimits `json:"limits"`
	// Reserve is the awarded reserve that is in force.
	Reserve HeldReserve `json:"reserve,omitzero"`
	// Measured is the latest readings that the controller believes.
	Measured Measured `json:"measured,omitzero"`
}

// PowerLimits is how far the battery and the grid may go under all limits together:
// the model's, the site's, the live ones, the band of charge and the reserve. Each is 0 or more.
type PowerLimits struct {
	ChargeW    float64 `json:"charge_w"`
	DischargeW float64 `json:"discharge_w"`
	// ImportW and ExportW are nil where the grid has no limit.
	ImportW *float64 `json:"import_w,omitempty"`
	ExportW *float64 `json:"export_w,omitempty"`
}

// Measured holds a site's power readings. One that is missing, stale or set aside is nil.
type Measured struct {
	GridW    *float64 `json:"grid_w,omitempty"`
	BatteryW *float64 `json:"battery_w,omitempty"`
	// NetLoadW is the load less the solar power, or else the grid's and the battery's power together.
	NetLoadW *float64 `json:"net_load_w,omitempty"`
	// LoadW and SolarW are given only while NetLoadW comes from them.
	LoadW      *float64 `json:"load_w,omitempty"`
	SolarW     *float64 `json:"solar_w,omitempty"`
	SocPercent *float64 `json:"soc_percent,omitempty"`
}

// PlanPayload is the slots ahead.
type PlanPayload struct {
	Model      string `json:"model"`
	DecisionID uint64 `json:"decision_id"`
	// Active is false while the setpoint does not follow the plan.
	Active bool   `json:"active"`
	Reason string `json:"reason"`
	// ExpectedGain is what the plan earns over staying idle, in the price's currency.
	ExpectedGain *float64   `json:"expected_gain,omitempty"`
	PriceUnit    string     `json:"price_unit,omitempty"`
	Slots        []PlanSlot `json:"slots"`
}

// PlanSlot is one step of a plan.
type PlanSlot struct {
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	PowerW float64   `json:"power_w"`
	// SocPercent is the state of charge at End.
	SocPercent float64 `json:"soc_percent"`
	// Price is what the plan expects.
	Price *float64 `json:"price,omitempty"`
	// Behind a meter, Price is the import's, and the plan also expects these.
	ExportPrice *float64 `json:"export_price,omitempty"`
	NetLoadW    *float64 `json:"net_load_w,omitempty"`
}

// BidPayload is the power that the battery offers for one slot, at each price. A later one for the same slot replaces it.
type BidPayload struct {
	Model string    `json:"model"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Gate is the time from which the bid no longer changes.
	Gate time.Time `json:"gate"`
	// Binding says that the setpoint will be what the bid clears for.
	Binding   bool   `json:"binding"`
	PriceUnit string `json:"price_unit"`
	// Bands rise in both price and power. There are none while the battery cannot trade.
	Bands []BidBand `json:"bands"`
}

// BidBand offers to charge with a negative power at any price below its own, or to discharge with
// a positive one at any price above. Of the bands that clear, the one furthest from 0 W counts.
type BidBand struct {
	Price  float64 `json:"price"`
	PowerW float64 `json:"power_w"`
}

// Receipt answers a message on Sync, once all that came before it is dealt with.
type Receipt struct {
	ID    json.RawMessage `json:"id"`
	Model string          `json:"model"`
	// Units are those in which the model reads its series. A series without a unit is left out.
	Units map[string]string `json:"units"`
	// Stored says that the history is on disk.
	Stored bool `json:"stored"`
	// Dropped and Refused are about the input since the last receipt.
	Dropped uint64   `json:"dropped"`
	Refused []string `json:"refused"`
	// Lacks names the series that the current decision had to do without.
	Lacks []string `json:"lacks"`
}
