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

// Validate checks the keys, which stand in section.
func (g Grid) Validate(section string) error {
	if err := spec.Within(section+".import_limit_kw", spec.Or(g.ImportLimitKW, 0), 0, 1e9); err != nil {
		return err
	}
	return spec.Within(section+".export_limit_kw", spec.Or(g.ExportLimitKW, 0), 0, 1e9)
}

// Limits returns what the keys say.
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

// Connection is the rules that hold at a site's meter.
type Connection struct {
	// ImportLimitW and ExportLimitW are infinite where there is none.
	ImportLimitW, ExportLimitW float64

	chargeFromGrid, exportFromBattery bool
}

// NewConnection returns a connection with no rules but limits.
func NewConnection(limits battery.GridLimits) Connection {
	return Connection{math.Inf(1), math.Inf(1), true, true}.Within(limits)
}

// Within returns c with the narrower of its own rules and limits.
func (c Connection) Within(limits battery.GridLimits) Connection {
	return Connection{
		ImportLimitW: min(c.ImportLimitW, spec.Or(limits.ImportW, c.ImportLimitW)), ExportLimitW: min(c.ExportLimitW, spec.Or(limits.ExportW, c.ExportLimitW)),
		chargeFromGrid: c.chargeFromGrid && !limits.NoChargeFromGrid, exportFromBattery: c.exportFromBattery && !limits.NoExportFromBattery,
	}
}

// Room returns the battery's power limits that keep the rules at a net load.
// The battery never causes a breach. It mends one as far as its plan can.
func (c Connection) Room(netW float64) (chargeW, dischargeW float64) {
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
