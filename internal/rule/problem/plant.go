package problem

import "github.com/edgerule/edgerule/runtime/message"

// Plant is a Problem that controls hardware, and so has to keep a site's limits.
type Plant interface {
	// CheckSite returns why the model cannot keep these limits, if there is a reason.
	CheckSite(message.SiteLimits) error
	// MayReplace returns why the spec cannot take the place of the running one.
	// Configured is that of the device's own model file, and both are of its kind.
	MayReplace(running, configured Problem, site message.SiteLimits) error
}

// Asset is something that a plant has beside its first battery.
type Asset struct {
	// Sort is message.CarAsset or one of its like.
	Sort       string
	Controlled bool
	MaxPowerW  float64
}

// AssetsOf returns a problem's assets by name.
func AssetsOf(p Problem) map[string]Asset {
	site, ok := p.(interface{ AssetsByName() map[string]Asset })
	if ok {
		return site.AssetsByName()
	}
	return nil
}

// UnitOf returns the unit in which a problem reads a series, or "" if it has none.
func UnitOf(p Problem, series string) string {
	implied, ok := p.(interface{ Unit(series string) string })
	if ok {
		return implied.Unit(series)
	}
	return p.Shared().Series[series].Unit
}
