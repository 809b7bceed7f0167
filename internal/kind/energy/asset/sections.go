package asset

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// MaxAssets is how many assets a site may have beside its first battery.
const MaxAssets = 32

// Any power in kW or energy in kWh is from least to most.
const least, most = 1e-3, 1e6

// Sections is the part of a spec that lists a site's assets.
type Sections struct {
	Tanks     []Tank    `toml:"tank,omitempty"`
	Cars      []Car     `toml:"car,omitempty"`
	Batteries []Battery `toml:"extra_battery,omitempty"`
	Solar     []Solar   `toml:"solar,omitempty"`
	Inverter  *Inverter `toml:"inverter,omitempty"`
}

// Inverter is the [inverter] section.
type Inverter struct {
	// LimitKW bounds, both ways, the solar power together with that of the first battery.
	LimitKW float64 `toml:"limit_kw"`
}

// section is an asset as a spec gives it.
type section interface {
	Asset
	// validate checks the keys, and completes the asset's Info.
	validate(key string, shared *spec.Common) error
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// Count returns the number of assets.
func (s *Sections) Count() int { return len(s.Tanks) + len(s.Cars) + len(s.Batteries) + len(s.Solar) }

// Assets checks the sections and returns their assets, in the order in which they get scarce power.
func (s *Sections) Assets(shared *spec.Common) ([]Asset, error) {
	var l list
	addAll(&l, "tank", s.Tanks, shared)
	addAll(&l, "car", s.Cars, shared)
	addAll(&l, "extra_battery", s.Batteries, shared)
	addAll(&l, "solar", s.Solar, shared)
	if s.Inverter != nil {
		l.err = cmp.Or(l.err, spec.Positive("inverter.limit_kw", s.Inverter.LimitKW, least, most))
	}
	return l.assets, l.err
}

type list struct {
	assets []Asset
	err    error
}

func addAll[T any, P interface {
	*T
	section
}](l *list, header string, sections []T, shared *spec.Common) {
	for i := range sections {
		key := header
		if len(sections) > 1 {
			key += "." + strconv.Itoa(i+1)
		}
		l.err = cmp.Or(l.err, l.add(key, P(&sections[i]), shared))
	}
}

func (l *list) add(key string, a section, shared *spec.Common) error {
	if len(l.assets) == MaxAssets {
		return spec.Invalid(key, "is one asset too many: the limit is %d", MaxAssets)
	}
	if err := a.validate(key, shared); err != nil {
		return err
	}
	info := a.Info()
	if !validName.MatchString(info.Name) {
		return spec.Invalid(key+".name", "names topics and columns, so it needs 1 to 32 of a to z, 0 to 9 and _, starting with a letter, not %.40q", info.Name)
	}
	if info.Name == "battery" || info.Name == "charge" || info.Name == "discharge" || info.Name == "curtailed" {
		return spec.Invalid(key+".name", "cannot be %q, which the first battery or a column of the results has", info.Name)
	}
	for _, other := range l.assets {
		if other.Info().Name == info.Name {
			return spec.Invalid(key+".name", "must set it apart: two assets are named %q", info.Name)
		}
		if info.DrawSeries != "" && other.Info().DrawSeries == info.DrawSeries {
			return spec.Invalid(key+".draws", "must name a series of its own: two tanks have %q", info.DrawSeries)
		}
	}
	l.assets = append(l.assets, a)
	return nil
}

// rating checks a charger's or a heater's power. One in W would make the plan start far too late.
func rating(key string, kW float64) error {
	const mostKW = 999
	if kW > mostKW {
		return spec.Invalid(key, "is in kW, not in W, and must be at most %d", mostKW)
	}
	return spec.Positive(key, kW, least, most)
}

// setDefault returns a key's value. It writes the default into the spec, so that a stored model keeps it.
func setDefault[T any](key **T, usual T) T {
	if *key == nil {
		*key = &usual
	}
	return **key
}

// switchTime checks a switch_minutes key.
func switchTime(key string, minutes **float64) (time.Duration, error) {
	const usualMinutes = 5
	given := setDefault(minutes, usualMinutes)
	return time.Duration(given*60) * time.Second, spec.Within(key+".switch_minutes", given, 0, 120)
}
