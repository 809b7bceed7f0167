package protocol

import (
	"encoding/json"
	"time"
)

// Record is one decision, and one line of `edgeruled log`. It has a Command or an Answer.
type Record struct {
	// ID rises from each decision to the next, with gaps.
	ID    uint64    `json:"decision_id"`
	Time  time.Time `json:"time"`
	Model string    `json:"model"`
	*Command
	*Answer
	// Basis is what the controller needs to decide again. Exports leave it out.
	Basis json.RawMessage `json:"basis,omitempty"`
}

// Command is a battery's decision. Power is on the grid side; positive discharges.
type Command struct {
	// Until is the end of the decision's slot. In an export it is the time of the
	// next decision if that came sooner, so the power held from Time up to Until.
	Until  time.Time `json:"until"`
	PowerW float64   `json:"power_w"`
	// RawPowerW is the power before the projection.
	RawPowerW float64  `json:"raw_power_w"`
	Source    string   `json:"source"`
	Reason    string   `json:"reason"`
	Lacks     []string `json:"lacks,omitempty"`
	// Mode and GridTargetW are those of a battery behind a meter.
	Mode        string   `json:"mode,omitempty"`
	GridTargetW *float64 `json:"grid_target_w,omitempty"`
	// Shadow marks a decision that was not sent to the battery.
	Shadow bool   `json:"shadow,omitempty"`
	Inputs Inputs `json:"inputs"`
	// PlannedPrice is the price that the plan expected for the slot, in PriceUnit.
	PlannedPrice *float64 `json:"planned_price,omitempty"`
	PriceUnit    string   `json:"price_unit,omitempty"`
	// AwardsW is the awarded reserve that was in force, by product.
	AwardsW map[string]float64 `json:"awards_w,omitempty"`
	// Assets holds the commands of a site's other assets by name.
	Assets map[string]AssetCommand `json:"assets,omitempty"`

	// MeasuredPowerW and GridPowerW are the means of the readings while the decision
	// held, and EndSocPercent is the charge when it ended. The next decision adds them.
	MeasuredPowerW *float64 `json:"measured_power_w,omitempty"`
	GridPowerW     *float64 `json:"grid_power_w,omitempty"`
	EndSocPercent  *float64 `json:"end_soc_percent,omitempty"`
	// Settlement is the bill of a slot behind a meter. The slot's last decision has it.
	Settlement *Settlement `json:"settlement,omitempty"`

	// Price is the mean price from Time up to Until, in PriceUnit, and Series holds the
	// same for the other series. An export adds them from the values as last received.
	Price  *float64           `json:"price,omitempty"`
	Series map[string]float64 `json:"series,omitempty"`
}

// Inputs is the measured state that a Command was made for. A limit is nil where only the model's own holds.
type Inputs struct {
	SocPercent      *float64 `json:"soc_percent,omitempty"`
	ChargeLimitW    *float64 `json:"charge_limit_w,omitempty"`
	DischargeLimitW *float64 `json:"discharge_limit_w,omitempty"`
	MinSocPercent   *float64 `json:"min_soc_percent,omitempty"`
	MaxSocPercent   *float64 `json:"max_soc_percent,omitempty"`
}

// Answer is the decision on a request.
type Answer struct {
	// RequestID is the request's id as JSON: a string or a number.
	RequestID json.RawMessage    `json:"id"`
	Context   map[string]any     `json:"context"`
	Decision  map[string]float64 `json:"decision"`
	// Raw is what the predictor gave, before the decoder.
	Raw      []float64          `json:"raw,omitempty"`
	Binding  []string           `json:"binding,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	Measures map[string]float64 `json:"measures,omitempty"`
}
