package series

import (
	"bytes"
	"slices"
	"unsafe"
)

// Window is a cache for View.Read, for a grid that slides forward from one decision to the next. It
// resamples only the new cells. The zero value is ready to use.
type Window struct {
	// Convert, if set, changes cells in place once they are resampled. It must leave NaN as it is.
	Convert func(cells []float64)

	// values holds the cached cells between edges. They were read from this version of the series.
	edges   sliding[int64]
	values  sliding[float64]
	gaps    int
	version version
}

// Read is View.Read, followed by Convert.
func (w *Window) Read(dst []float64, v View, name string, edges []int64) (missing int) {
	edges = edges[:len(dst)+1]
	held := v.track(name)
	points := v.known(held, edges[0], edges[len(dst)])
	if len(points) == 0 {
		return Resample(dst, nil, edges)
	}
	// Cells that end no later than the last visible point are final, so they can be cached.
	final := len(dst)
	for final > 0 && edges[final] > points[len(points)-1].End {
		final--
	}
	shift, kept := w.overlap(edges[:final+1], &held.Series)
	copy(dst, w.values.items[shift:][:kept])
	w.gaps = w.resample(dst[kept:final], points, edges[kept:])
	w.edges.slide(shift, kept, edges[kept:final+1])
	w.values.slide(shift, kept, dst[kept:final])
	return w.gaps + w.resample(dst[final:], points, edges[final:])
}

// overlap returns how many of the first cells between edges are cached, and where. It notes the version.
func (w *Window) overlap(edges []int64, held *Series) (shift, kept int) {
	shift, found := slices.BinarySearch(w.edges.items, edges[0])
	unchanged := held.packed == nil && held.version == w.version && held.points[0].Start <= edges[0]
	w.version = held.version
	if !found || !unchanged || w.gaps > 0 {
		return 0, 0
	}
	kept = min(len(edges)-1, len(w.values.items)-shift)
	if !SameBits(w.edges.items[shift:][:kept+1], edges[:kept+1]) {
		return 0, 0
	}
	return shift, kept
}

func (w *Window) resample(dst []float64, points []Point, edges []int64) (missing int) {
	if len(dst) == 0 {
		return 0
	}
	missing = Resample(dst, points[firstEndingAfter(points, edges[0]):], edges)
	if w.Convert != nil {
		w.Convert(dst)
	}
	return missing
}

// SameBits reports whether two lists of edges or values are the same. It is several times as fast as slices.Equal.
func SameBits[T int64 | float64](a, b []T) bool {
	asBytes := func(list []T) []byte {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), 8*len(list))
	}
	return bytes.Equal(asBytes(a), asBytes(b))
}

// sliding is a list that loses items at its start and gains them at its end, and is seldom moved.
type sliding[T any] struct {
	items, room []T
}

// slide keeps so many items from shift on, and appends more.
func (s *sliding[T]) slide(shift, kept int, more []T) {
	s.items = s.items[shift:][:kept]
	length := kept + len(more)
	if length > cap(s.items) {
		s.room = slices.Grow(s.room[:0], 2*length)
		s.items = append(s.room, s.items...)
	}
	s.items = append(s.items, more...)
}
