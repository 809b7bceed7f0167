package series

import "slices"

// Window reads one series on a grid that moves on from one decision to the next, and
// resamples only what it has not seen. It gives what View.Read gives. The zero value is ready.
type Window struct {
	// values lie between edges, and came from that edition of a series.
	edges   []int64
	values  []float64
	gaps    int
	edition edition
}

// edition stays the same while a series only grows at its end.
type edition struct {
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
	// The cells that end by the last point that can be seen are final: no later view or value changes them.
	final, _ := slices.BinarySearch(edges[1:], points[len(points)-1].End+1)
	held, kept := v.track(name), 0
	now := edition{&held.points[0], held.edits}
	shift, found := slices.BinarySearch(w.edges, edges[0])
	if found && now == w.edition && w.gaps == 0 {
		overlap := min(final, len(w.values)-shift)
		if slices.Equal(w.edges[shift:][:overlap+1], edges[:overlap+1]) {
			kept = copy(dst, w.values[shift:][:overlap])
		}
	}
	w.gaps = Resample(dst[kept:final], points[firstEndingAfter(points, edges[kept]):], edges[kept:])
	w.edges = append(w.edges[:0], edges[:final+1]...)
	w.values = append(w.values[:0], dst[:final]...)
	w.edition = now
	return w.gaps + Resample(dst[final:], points[firstEndingAfter(points, edges[final]):], edges[final:])
}
