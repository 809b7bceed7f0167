package projector_test

import (
	"fmt"

	"github.com/edgerule/edgerule/projector"
)

// A battery of 2 MWh and 1 MW loses a tenth of what it buys, and must end as
// full as it starts.
func ExampleChain() {
	battery := projector.Chain{Start: 1, HasEnd: true, MinEnd: 1, MaxEnd: 1}
	for _, price := range []float64{45, 18, 90, 120, 54} {
		battery.Links = append(battery.Links, projector.Link{
			MinChange: -1, MaxChange: 1, MaxLevel: 2,
			Pieces: []projector.Piece{{UpTo: 0, Slope: price}, {Slope: price / 0.9}},
		})
	}
	plan := make([]float64, 5)
	optimum, err := battery.Minimize(plan)
	fmt.Printf("%v earns %.0f, error %v\n", plan, -optimum.Cost, err)

	err = battery.Project(plan, []float64{2, 2, 0, -1, 0})
	fmt.Println(plan, err)
	// Output:
	// [0 1 -1 -1 1] earns 130, error <nil>
	// [0.5 0.5 0 -1 0] <nil>
}
