package table

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// AdoptZone returns the name of the files' zone, or "". If no zone is set, it first sets the one that
// the files imply. A portal's local zone is preferred to UTC.
func (f *Files) AdoptZone() string {
	if f.zone == nil {
		for _, s := range forSeries(f.sheets) {
			f.zone = localBeforeUTC(f.zone, s.impliedZone())
		}
	}
	if f.zone == nil {
		return ""
	}
	return f.zone.String()
}

func (s *sheet) impliedZone() *time.Location {
	var found *time.Location
	numeric := s.numericTimeColumn()
	for column, kind := range s.kinds {
		if kind != holdsTime && column != numeric {
			continue
		}
		zone := s.conventionOf(column).zone
		if zone == nil && s.anyStamp(column, func(t *stamp) bool { return t.hasOffset }) {
			zone = time.UTC
		}
		if zone != nil && spec.KnownZone(zone.String()) == nil { // a fixed offset has no name for a spec
			zone = time.UTC
		}
		found = localBeforeUTC(found, zone)
	}
	m := marketOf(s)
	if m != nil && (found != nil || m.localClock) {
		return localBeforeUTC(found, spec.KnownZone(m.zone))
	}
	return found
}

func localBeforeUTC(first, second *time.Location) *time.Location {
	if second != nil && (first == nil || first.String() == "UTC") {
		return second
	}
	return first
}
