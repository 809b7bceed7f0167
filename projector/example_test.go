package projector_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

// Two products share an oven, whose hours change from day to day.
func ExamplePolyhedron() {
	rows := mat.NewDense(3, 2, []float64{
		1, 0, // loaves
		0, 1, // cakes
		1, 2, // oven hours
	})
	lower, upper := []float64{2, 0, math.Inf(-1)}, []float64{10, 10, 12}
	set, err := projector.NewPolyhedron(rows, lower, upper)
	if err != nil {
		log.Fatal(err)
	}
	wish, order := []float64{7, 5}, make([]float64, 2)
	for _, hours := range []float64{12, 4, 1} {
		upper[2] = hours
		if err := set.SetBounds(lower, upper); err != nil {
			log.Fatal(err)
		}
		var conflict *projector.ConflictError
		switch err := set.Project(order, wish); {
		case errors.As(err, &conflict):
			fmt.Println("in conflict: rows", conflict.Rows)
		case err != nil:
			log.Fatal(err)
		default:
			fmt.Printf("%.1f\n", order)
		}
	}
	// Output:
	// [6.0 3.0]
	// [4.0 0.0]
	// in conflict: rows [0 1 2]
}

// Weights of two assets sum to one, and their variance is capped.
func ExampleIntersection() {
	budget, err := projector.NewPolyhedron(mat.NewDense(1, 2, []float64{1, 1}), []float64{1}, []float64{1})
	if err != nil {
		log.Fatal(err)
	}
	variance, err := projector.NewQuadratic(mat.NewDiagDense(2, []float64{0.04, 0.01}), nil)
	if err != nil {
		log.Fatal(err)
	}
	set, err := projector.NewIntersection(budget, []projector.Constraint{variance}, []float64{0.016})
	if err != nil {
		log.Fatal(err)
	}
	weights := []float64{1, 0}
	if err := set.Project(weights, weights); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", weights)
	// Output: [0.600 0.400]
}
