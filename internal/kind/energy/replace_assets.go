package energy

import (
	"fmt"
	"slices"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// AssetsByName serves problem.AssetsOf.
func (p *Problem) AssetsByName() map[string]problem.Asset {
	if p.site == nil {
		return nil
	}
	assets := map[string]problem.Asset{}
	for _, a := range p.site.Assets {
		assets[a.Info().Name] = problem.Asset{Sort: a.Info().Sort, Controlled: a.Info().Controlled, MaxPowerW: a.Info().MaxW}
	}
	return assets
}

// keepsAssets returns why a spec does not have the running one's assets, or asks more of them than both it and the configured one do.
func (p *Problem) keepsAssets(running, configured *Problem) error {
	if p.site == nil {
		return nil
	}
	for _, old := range running.site.Assets {
		if p.sameAsset(old) == nil {
			return fmt.Errorf("it lacks the site's %s %q", old.Info().Sort, old.Info().Name)
		}
	}
	for _, wanted := range p.site.Assets {
		info := wanted.Info()
		have := running.sameAsset(wanted)
		if have == nil {
			return fmt.Errorf("it has a %s %q, which the site lacks", info.Sort, info.Name)
		}
		if info.InLoad != have.Info().InLoad {
			return fmt.Errorf("its in_load for %q is not the site's", info.Name)
		}
		key := widerKey(wanted, have)
		first := configured.sameAsset(wanted)
		if key != "" && (first == nil || widerKey(wanted, first) != "") {
			return fmt.Errorf("for %q, its %s allows more than the site's", info.Name, key)
		}
	}
	if p.site.InverterW > running.site.InverterW && (configured.site == nil || p.site.InverterW > configured.site.InverterW) {
		return fmt.Errorf("its inverter.limit_kw allows more than the site's %g kW", running.site.InverterW/1000)
	}
	return nil
}

// sameAsset returns the spec's asset with the name and the sort of another's, or nil.
func (p *Problem) sameAsset(other asset.Asset) asset.Asset {
	if p.site == nil {
		return nil
	}
	at := slices.IndexFunc(p.site.Assets, func(a asset.Asset) bool {
		return a.Info().Name == other.Info().Name && a.Info().Sort == other.Info().Sort
	})
	if at < 0 {
		return nil
	}
	return p.site.Assets[at]
}

// widerKey names a limit that is wider in wanted than in have, which is of the same sort. It returns "" if there is none.
func widerKey(wanted, have asset.Asset) string {
	info := wanted.Info()
	old := have.Info()
	switch {
	case info.Controlled && !old.Controlled:
		return "controlled"
	case info.MaxW > old.MaxW || info.OutW > old.OutW:
		return "greatest power"
	case info.MinW < old.MinW:
		return "min_kw"
	case info.SwitchTime < old.SwitchTime:
		return "switch_minutes"
	}
	switch wanted := wanted.(type) {
	case *asset.Tank:
		old := have.(*asset.Tank)
		if wanted.MinC < old.MinC || wanted.MaxC > old.MaxC {
			return "range of temperatures"
		}
	case *asset.Battery:
		old := have.(*asset.Battery)
		if wanted.SocMinPercent < old.SocMinPercent || spec.Or(wanted.SocMaxPercent, 100) > spec.Or(old.SocMaxPercent, 100) {
			return "band of charge"
		}
	}
	return ""
}
