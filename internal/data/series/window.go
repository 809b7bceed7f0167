package series

import "slices"

// Window is a cache for View.Read, for a grid that slides forward from one decision to the next. It
// resamples only the new cells. The zero value is ready to use.
type Window struct {
	// values holds the cached cells between edges. They were read from this version of the series.
	edges   []int64
	values  []float64
	gaps    int
	version version
}

// version identifies a series' content. It does not change when points are only appended.
type version struct {
	first *Point
	edits int
}

// Read is View.Read.
func (w *Window) Read(dst []float64, v View, name string, edges []int64) (missing int) {
	edges = edges[:len(dst)+1]
	points := v.Points(name, edges[0], edges[len(dst)])
	if len(points) == 0 {
		return Resample(dst, nil, edges)
	}
	// Cells that end no later than the last visible point are final, so they can be cached.
	final, _ := slices.BinarySearch(edges[1:], points[len(points)-1].End+1)
	held := v.track(name)
	kept := 0
	now := version{&held.points[0], held.edits}
	shift, found := slices.BinarySearch(w.edges, edges[0])
	if found && now == w.version && w.gaps == 0 {
		overlap := min(final, len(w.values)-shift)
		if slices.Equal(w.edges[shift:][:overlap+1], edges[:overlap+1]) {
			kept = copy(dst, w.values[shift:][:overlap])
		}
	}
	w.gaps = Resample(dst[kept:final], points[firstEndingAfter(points, edges[kept]):], edges[kept:])
	w.edges = append(w.edges[:0], edges[:final+1]...)
	w.values = append(w.values[:0], dst[:final]...)
	w.version = now
	return w.gaps + Resample(dst[final:], points[firstEndingAfter(points, edges[final]):], edges[final:])
}
