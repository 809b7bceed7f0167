package projector

import "math"

// Set is a closed convex set that points can be projected onto.
type Set interface {
	// Project writes the point of the set nearest to point into dst, which may
	// be point. It allocates nothing unless it fails, and then leaves dst as it was.
	Project(dst, point []float64) error

	// Derivative writes J·direction into dst, which may be direction. J is the
	// Jacobian of the last projection. It is symmetric, so the same call carries
	// a gradient backwards. At a kink it is the Jacobian of one side. dst is
	// filled with NaN if the last projection failed or a length is wrong.
	Derivative(dst, direction []float64)
}

// validOrFillNaN returns ok. If it is false, it also fills dst with NaN, so that no caller can mistake
// it for a result.
func validOrFillNaN(ok bool, dst []float64) bool {
	if !ok {
		for i := range dst {
			dst[i] = math.NaN()
		}
	}
	return ok
}
