package message

// The modes of a setpoint behind a meter.
const (
	// FollowLoad has the battery hold the grid power at its target.
	FollowLoad = "follow_load"
	Hold       = "hold"
	Charge     = "charge"
	Discharge  = "discharge"
)

// SiteLimits are a site's own limits, which no model, override or message can widen.
// A nil limit leaves the model's as it is, so the zero value sets none.
type SiteLimits struct {
	ChargeW, DischargeW          *float64
	MinSocPercent, MaxSocPercent *float64
	// The rest are the grid's rules, and need a model behind a meter.
	ImportW, ExportW                      *float64
	NoChargeFromGrid, NoExportFromBattery bool
}
