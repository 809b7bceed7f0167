package daemon

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Site holds the limits that no model or message can widen.
type Site struct {
	ChargeKW          *float64 `toml:"charge_kw"`
	DischargeKW       *float64 `toml:"discharge_kw"`
	SocMinPercent     float64  `toml:"soc_min_percent"`
	SocMaxPercent     float64  `toml:"soc_max_percent"`
	ImportLimitKW     *float64 `toml:"import_limit_kw"`
	ExportLimitKW     *float64 `toml:"export_limit_kw"`
	ChargeFromGrid    *bool    `toml:"charge_from_grid"`
	ExportFromBattery *bool    `toml:"export_from_battery"`
}

func (s Site) validate() error {
	const largestGridKW = 1e9
	err := cmp.Or(
		spec.Within("site.charge_kw", spec.Or(s.ChargeKW, 0), 0, largestKW),
		spec.Within("site.discharge_kw", spec.Or(s.DischargeKW, 0), 0, largestKW),
		spec.Within("site.soc_min_percent", s.SocMinPercent, 0, 100),
		spec.Within("site.soc_max_percent", s.SocMaxPercent, 0, 100),
		spec.Within("site.import_limit_kw", spec.Or(s.ImportLimitKW, 0), 0, largestGridKW),
		spec.Within("site.export_limit_kw", spec.Or(s.ExportLimitKW, 0), 0, largestGridKW),
	)
	switch {
	case err != nil:
		return err
	case s.SocMaxPercent <= 1:
		return spec.Invalid("site.soc_max_percent", "is in percent, such as 90, not %v", s.SocMaxPercent)
	case s.SocMinPercent >= s.SocMaxPercent:
		return spec.Invalid("site.soc_min_percent", "must be below soc_max_percent")
	}
	return nil
}

// Limits returns the limits as a controller takes them.
func (s Site) Limits() message.SiteLimits {
	return message.SiteLimits{
		ChargeW:             watts(s.ChargeKW),
		DischargeW:          watts(s.DischargeKW),
		MinSocPercent:       &s.SocMinPercent,
		MaxSocPercent:       &s.SocMaxPercent,
		ImportW:             watts(s.ImportLimitKW),
		ExportW:             watts(s.ExportLimitKW),
		NoChargeFromGrid:    !spec.Or(s.ChargeFromGrid, true),
		NoExportFromBattery: !spec.Or(s.ExportFromBattery, true),
	}
}

func watts(kW *float64) *float64 {
	if kW == nil {
		return nil
	}
	return new(1000 * *kW)
}

func (s Site) describe() string {
	var limits []string
	if s.ChargeKW != nil {
		limits = append(limits, fmt.Sprintf("charges at up to %v kW", *s.ChargeKW))
	}
	if s.DischargeKW != nil {
		limits = append(limits, fmt.Sprintf("discharges at up to %v kW", *s.DischargeKW))
	}
	if s.SocMinPercent > 0 || s.SocMaxPercent < 100 {
		limits = append(limits, fmt.Sprintf("stays within %v to %v %%", s.SocMinPercent, s.SocMaxPercent))
	}
	if s.ImportLimitKW != nil {
		limits = append(limits, fmt.Sprintf("imports up to %v kW", *s.ImportLimitKW))
	}
	if s.ExportLimitKW != nil {
		limits = append(limits, fmt.Sprintf("exports up to %v kW", *s.ExportLimitKW))
	}
	if s.Limits().NoChargeFromGrid {
		limits = append(limits, "does not charge from the grid")
	}
	if s.Limits().NoExportFromBattery {
		limits = append(limits, "does not export from the battery")
	}
	return strings.Join(limits, ", ")
}
