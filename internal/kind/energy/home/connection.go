package home

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// Grid is the [grid] section of a spec. A device's [site] has the same keys.
type Grid struct {
	ImportLimitKW     *float64 `toml:"import_limit_kw,omitempty"`
	ExportLimitKW     *float64 `toml:"export_limit_kw,omitempty"`
	ChargeFromGrid    *bool    `toml:"charge_from_grid,omitempty"`
	ExportFromBattery *bool    `toml:"export_from_battery,omitempty"`
}

// Validate checks the keys, and names section in its errors.
func (g Grid) Validate(section string) error {
	if err := spec.Within(section+".import_limit_kw", spec.Or(g.ImportLimitKW, 0), 0, 1e9); err != nil {
		return err
	}
	return spec.Within(section+".export_limit_kw", spec.Or(g.ExportLimitKW, 0), 0, 1e9)
}

// Limits returns the section in W.
func (g Grid) Limits() battery.GridLimits {
	watts := func(kW *float64) *float64 {
		if kW == nil {
			return nil
		}
		return new(1000 * *kW)
	}
	return battery.GridLimits{
		ImportW: watts(g.ImportLimitKW), ExportW: watts(g.ExportLimitKW),
		NoChargeFromGrid: !spec.Or(g.ChargeFromGrid, true), NoExportFromBattery: !spec.Or(g.ExportFromBattery, true),
	}
}

// Connection is the limits and rules of a site's grid connection.
type Connection struct {
	// ImportLimitW and ExportLimitW are infinite where there is none.
	ImportLimitW, ExportLimitW float64

	chargeFromGrid, exportFromBattery bool
}

// NewConnection returns a connection that has only those limits.
func NewConnection(limits battery.GridLimits) Connection {
	return Connection{math.Inf(1), math.Inf(1), true, true}.Within(limits)
}

// Within returns c with the narrower of its own rules and limits.
func (c Connection) Within(limits battery.GridLimits) Connection {
	return Connection{
		ImportLimitW:      min(c.ImportLimitW, spec.Or(limits.ImportW, c.ImportLimitW)),
		ExportLimitW:      min(c.ExportLimitW, spec.Or(limits.ExportW, c.ExportLimitW)),
		chargeFromGrid:    c.chargeFromGrid && !limits.NoChargeFromGrid,
		exportFromBattery: c.exportFromBattery && !limits.NoExportFromBattery,
	}
}

// Headroom returns how much the battery may charge and discharge at a net load without breaking
// the rules. It is never negative: where the load alone breaks a limit, the plan's costs deal with it.
func (c Connection) Headroom(netW float64) (chargeW, dischargeW float64) {
	chargeW = c.ImportLimitW - netW
	dischargeW = c.ExportLimitW + netW
	if !c.chargeFromGrid {
		chargeW = -netW
	}
	if !c.exportFromBattery {
		dischargeW = netW
	}
	return max(0, chargeW), max(0, dischargeW)
}

// Bill returns what a slot's grid power costs, without the peak.
func (c Connection) Bill(gridW, importPrice, exportPrice, hours float64) float64 {
	if gridW > 0 {
		return importPrice * gridW * hours / 1e6
	}
	return exportPrice * max(gridW, -c.ExportLimitW) * hours / 1e6
}
