package series

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Known says from when a series' values can be read.
type Known string

const (
	// Afterwards values can be read from their slot's end.
	Afterwards Known = "afterwards"
	// Live values can be read from their slot's start.
	Live Known = "live"
	// DayAhead values can be read from their publication on the day before,
	// or from the start of their own day if the series has no such time.
	DayAhead Known = "day-ahead"
)

// Source declares a series of a History.
type Source struct {
	Name  string
	Known Known
	// PublishedAt is the wall-clock time, counted from midnight, at which a
	// day-ahead series gives tomorrow's values; nil if it does not.
	PublishedAt *time.Duration
	// EndsEarly is how long before midnight each published day ends.
	EndsEarly time.Duration
	// Optional marks a series that is used if present, and is not reported as missing otherwise.
	Optional bool
	// Sparse marks a series that has values only when something happens, and so may have none.
	Sparse bool
}

// History is the named series that a rule reads.
type History struct {
	zone   *time.Location
	tracks map[string]*track
	packs  bool
}

type track struct {
	Source
	Series
}

// NewHistory returns empty series whose days are those of zone.
func NewHistory(zone *time.Location, sources []Source) *History {
	h := &History{zone: zone}
	h.SetSources(sources)
	return h
}

// SetSources makes these the history's series. Those that it had already keep their values.
func (h *History) SetSources(sources []Source) {
	tracks := make(map[string]*track, len(sources))
	for _, source := range sources {
		t := h.tracks[source.Name]
		if t == nil {
			t = &track{}
		}
		if h.packs {
			t.Pack()
		}
		t.Source = source
		tracks[source.Name] = t
	}
	h.tracks = tracks
}

// Names returns the names of the series, sorted.
func (h *History) Names() []string { return slices.Sorted(maps.Keys(h.tracks)) }

// Series returns a series for writing and scoring, or nil if none has that name.
// Decisions read through AsOf instead.
func (h *History) Series(name string) *Series {
	t := h.tracks[name]
	if t != nil {
		return &t.Series
	}
	return nil
}

// AsOf returns a view of what was known at moment.
func (h *History) AsOf(moment time.Time) View {
	return View{history: h, moment: moment.In(h.zone)}
}

// View reads a History, and cannot return what became known after its moment.
// The zero View knows nothing.
type View struct {
	history *History
	moment  time.Time
}

// Moment returns the view's time, in the history's zone.
func (v View) Moment() time.Time { return v.moment }

// Earlier returns the view as of moment, or v itself if moment is later than v's.
func (v View) Earlier(moment time.Time) View {
	if !moment.Before(v.moment) {
		return v
	}
	return v.history.AsOf(moment)
}

// Changed returns the view of a copy of the history, in which a series has other values.
func (v View) Changed(name string, value func(Point) float64) View {
	original := v.track(name)
	points := slices.Clone(original.Points())
	for i, p := range points {
		points[i].Value = value(p)
	}
	v.history = &History{zone: v.history.zone, tracks: maps.Clone(v.history.tracks)}
	v.history.tracks[name] = &track{Source: original.Source, Series: *New(points)}
	return v
}

func (v View) track(name string) *track {
	if v.history == nil {
		return nil
	}
	return v.history.tracks[name]
}

// Points returns the known points of a series that overlap from up to to.
func (v View) Points(name string, from, to int64) []Point {
	return v.known(v.track(name), from, to)
}

func (v View) known(t *track, from, to int64) []Point {
	if t == nil {
		return nil
	}
	return v.published(t, t.Between(from, to))
}

// published returns those of a track's points that are known at the view's moment.
func (v View) published(t *track, points []Point) []Point {
	switch t.Known {
	case Live:
		return points[:firstStartingFrom(points, v.moment.Unix()+1)]
	case DayAhead:
		return points[:firstStartingFrom(points, v.publishedUntil(t).Unix())]
	default:
		return points[:firstEndingAfter(points, v.moment.Unix())]
	}
}

// PublishedUntil returns the time up to which a series should be known at the view's moment.
func (v View) PublishedUntil(name string) time.Time { return v.publishedUntil(v.track(name)) }

func (v View) publishedUntil(t *track) time.Time {
	if t == nil || t.Known != DayAhead {
		return v.moment
	}
	if t.PublishedAt != nil && SinceMidnight(v.moment) >= *t.PublishedAt {
		return Midnight(v.moment, 2).Add(-t.EndsEarly)
	}
	return Midnight(v.moment, 1).Add(-t.EndsEarly)
}

// Read sets dst[i] to the series' mean from edges[i] up to edges[i+1], or to
// NaN where nothing is known in that span. It returns the number of NaNs.
func (v View) Read(dst []float64, name string, edges []int64) (missing int) {
	t := v.track(name)
	if t != nil && t.packed != nil {
		return v.readPacked(dst, t, edges)
	}
	return Resample(dst, v.known(t, edges[0], edges[len(dst)]), edges)
}

// Resample sets dst[i] to the time-weighted mean of points from edges[i] up to
// edges[i+1], or to NaN where none overlaps. It returns the number of NaNs.
func Resample(dst []float64, points []Point, edges []int64) (missing int) {
	if len(points) == 0 {
		for i := range dst {
			dst[i] = math.NaN()
		}
		return len(dst)
	}
	next := copyAligned(dst, points, edges)
	for i := next; i < len(dst); i++ {
		from := edges[i]
		to := edges[i+1]
		for next < len(points) && points[next].End <= from {
			next++
		}
		if next < len(points) && points[next].Start <= from && points[next].End >= to {
			dst[i] = points[next].Value // copied, to avoid rounding
			continue
		}
		sum := 0.0
		covered := int64(0)
		for ; next < len(points) && points[next].Start >= from && points[next].End <= to; next++ {
			length := points[next].End - points[next].Start // a whole point, as most are
			sum += float64(length) * points[next].Value
			covered += length
		}
		for ; next < len(points) && points[next].Start < to; next++ {
			p := &points[next]
			overlap := min(p.End, to) - max(p.Start, from)
			sum += float64(overlap) * p.Value
			covered += overlap
			if p.End > to {
				break // it reaches into the next span too
			}
		}
		if covered == 0 {
			dst[i] = math.NaN()
			missing++
			continue
		}
		dst[i] = sum / float64(covered)
	}
	return missing
}

// copyAligned copies the first points, for as long as each is exactly one cell, and returns their number.
func copyAligned(dst []float64, points []Point, edges []int64) int {
	count := min(len(dst), len(points))
	points = points[:count]
	dst = dst[:count]
	starts := edges[:count]
	ends := edges[1:][:count]
	for i := range points {
		p := &points[i]
		if p.Start != starts[i] || p.End != ends[i] {
			return i
		}
		dst[i] = p.Value
	}
	return count
}
