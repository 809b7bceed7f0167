package battery

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Period is a stretch of time that one prediction covers.
type Period struct {
	// AsOf is the planning time: the prediction reads nothing known later.
	AsOf       time.Time
	Start, End time.Time
}

// State is what is measured at a battery when it decides.
type State struct {
	SocPercent float64 `json:"soc_percent"`
	Limits     Limits  `json:"limits"`
	// DischargedPercent is the share of the capacity taken out since midnight, for a daily cycle cap.
	DischargedPercent float64 `json:"discharged_percent"`
	// Committed says that the market has cleared the present slot, for the power CommittedW.
	Committed  bool    `json:"committed,omitzero"`
	CommittedW float64 `json:"committed_w,omitzero"`
	// Reserved is nil without awards of reserve.
	Reserved *Reserved   `json:"reserved,omitzero"`
	Ramp     Ramp        `json:"ramp,omitzero"`
	Cycles   CycleBudget `json:"cycles,omitzero"`

	// Behind a meter, NetLoadW is the load less the solar power, if it is known,
	// and PeakW is the billing period's highest import so far.
	NetLoadW     float64 `json:"net_load_w,omitzero"`
	NetLoadKnown bool    `json:"net_load_known,omitzero"`
	PeakW        float64 `json:"peak_w,omitzero"`
	// On a whole site, ThroughW is what the inverter passes now besides the battery's power, and Beside is the other assets' plan.
	ThroughW float64 `json:"through_w,omitzero"`
	Beside   *Beside `json:"-"`
}

// Limits come from a device's configuration or from live inputs. They narrow the spec's, and never widen them.
type Limits struct {
	ChargeW       float64 `json:"charge_w"`
	DischargeW    float64 `json:"discharge_w"`
	MinSocPercent float64 `json:"min_soc_percent"`
	MaxSocPercent float64 `json:"max_soc_percent"`
	// Grid counts only behind a meter.
	Grid GridLimits `json:"grid,omitzero"`
	// A plan expects the power limits to widen to these, once a live limit expires.
	LaterCharge    LaterLimit `json:"later_charge,omitzero"`
	LaterDischarge LaterLimit `json:"later_discharge,omitzero"`
}

// LaterLimit is the power limit from a Unix time on. The zero value means no change.
type LaterLimit struct {
	From  int64   `json:"from"`
	Watts float64 `json:"watts"`
}

// At returns the limits that a plan expects for a slot that starts at a Unix time.
func (l Limits) At(start int64) Limits {
	if l.LaterCharge.From != 0 && start >= l.LaterCharge.From {
		l.ChargeW = l.LaterCharge.Watts
	}
	if l.LaterDischarge.From != 0 && start >= l.LaterDischarge.From {
		l.DischargeW = l.LaterDischarge.Watts
	}
	return l
}

// Change reports whether At gives other limits for later slots.
func (l Limits) Change() bool { return l.LaterCharge.From != 0 || l.LaterDischarge.From != 0 }

// GridLimits are the rules of a site's grid connection. The zero value has none.
type GridLimits struct {
	ImportW             *float64 `json:"import_w,omitzero"`
	ExportW             *float64 `json:"export_w,omitzero"`
	NoChargeFromGrid    bool     `json:"no_charge_from_grid,omitzero"`
	NoExportFromBattery bool     `json:"no_export_from_battery,omitzero"`
}

// NoLimits returns the Limits that leave the spec's as they are.
func NoLimits() Limits {
	return Limits{ChargeW: math.MaxFloat64, DischargeW: math.MaxFloat64, MaxSocPercent: 100}
}

// LimitsOf returns a device's configured limits as Limits.
func LimitsOf(site message.SiteLimits) Limits {
	return Limits{
		ChargeW:       spec.Or(site.ChargeW, math.MaxFloat64),
		DischargeW:    spec.Or(site.DischargeW, math.MaxFloat64),
		MinSocPercent: spec.Or(site.MinSocPercent, 0),
		MaxSocPercent: spec.Or(site.MaxSocPercent, 100),
		Grid:          GridLimits{ImportW: site.ImportW, ExportW: site.ExportW, NoChargeFromGrid: site.NoChargeFromGrid, NoExportFromBattery: site.NoExportFromBattery},
	}
}
