package asset

import (
	"cmp"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

// Solar is a [[solar]] section: panels whose power can be curtailed. Several share the solar series by their ratings.
// They store nothing, and the power that they add to the import is what is curtailed.
type Solar struct {
	Name       string  `toml:"name,omitempty"`
	PeakKW     float64 `toml:"peak_kw"`
	Controlled *bool   `toml:"controlled,omitempty"`

	info Info
}

// Info implements Asset.
func (s *Solar) Info() *Info { return &s.info }

func (s *Solar) validate(key string, shared *spec.Common) error {
	s.info = Info{
		Name: cmp.Or(s.Name, message.SolarAsset), Sort: message.SolarAsset, Controlled: setDefault(&s.Controlled, true),
		MaxW: 1000 * s.PeakKW, Curtails: true, BehindInverter: true,
	}
	_, measured := shared.Series["solar"]
	if !measured {
		return spec.Invalid(key, "needs [series.solar], the power of the panels")
	}
	return spec.Positive(key+".peak_kw", s.PeakKW, least, most)
}

// Observe implements Asset.
func (*Solar) Observe(time.Time, message.AssetMeasured, *Orders, *Memory) State { return State{} }

// Constrain implements Asset.
func (*Solar) Constrain(store *joint.Store, _ *Horizon, _ State) { clear(store.Steps) }

// Range implements Asset.
func (*Solar) Range(State, time.Time, time.Duration) (leastW, mostW float64) { return 0, 0 }

// Advance implements Asset.
func (*Solar) Advance(State, float64, time.Duration) float64 { return 0 }

// Show implements Asset.
func (*Solar) Show(*message.AssetPlanSlot, float64) {}
