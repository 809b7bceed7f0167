package home

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
)

// readAssets checks the sections of what the site has beside its first battery.
func (s *Site) readAssets(sections *asset.Sections) (err error) {
	s.InverterW = math.Inf(1)
	if sections.Inverter != nil {
		s.InverterW = 1000 * sections.Inverter.LimitKW
	}
	s.Assets, err = sections.Assets(s.shared)
	if err != nil {
		return err
	}
	if len(s.Assets) > 0 {
		s.Battery.AllowNone()
	}
	for _, a := range s.Assets {
		info := a.Info()
		if slices.Contains([]string{LoadSeries, SolarSeries, SolarForecastSeries, ImportSeries, ExportSeries, "price"}, info.DrawSeries) {
			return spec.Invalid(info.Sort+".draws", "must name a series of its own, not %q", info.DrawSeries)
		}
		if info.Curtails {
			s.PanelsW += info.MaxW
		}
	}
	return nil
}

// IsDrawSeries reports whether a series holds what is drawn from one of the site's stores.
func (s *Site) IsDrawSeries(name string) bool {
	return slices.ContainsFunc(s.Assets, func(a asset.Asset) bool { return a.Info().DrawSeries == name })
}

// addDrawSources adds the series of draws that the spec does not declare. A controller works them out by itself.
func (s *Site) addDrawSources() {
	for _, a := range s.Assets {
		name := a.Info().DrawSeries
		_, declared := s.shared.Series[name]
		if name != "" && !declared {
			s.sources = append(s.sources, series.Source{Name: name, Known: series.Afterwards, Optional: true})
		}
	}
}

// IsWhole reports whether there is more to plan than a lone battery.
func (s *Site) IsWhole() bool { return len(s.Assets) > 0 || !math.IsInf(s.InverterW, 1) }

// SolarShare returns an asset's share of the solar series.
func (s *Site) SolarShare(info *asset.Info) float64 {
	if !info.Curtails {
		return 0
	}
	return info.MaxW / s.PanelsW
}

// CurtailableShare returns the share of the solar power that the controller can curtail.
func (s *Site) CurtailableShare() (share float64) {
	for _, a := range s.Assets {
		if a.Info().Controlled {
			share += s.SolarShare(a.Info())
		}
	}
	return share
}
