package chaindp

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDroppedStagesChangeNothing(t *testing.T) {
	const links = 300
	solve := func(blockSize int) (changes []float64, stored int) {
		random := rand.New(rand.NewPCG(1, 1))
		s := Solver{Start: 1, blockSize: blockSize}
		for range links {
			s.Steps = append(s.Steps, Step{MinChange: -1, MaxChange: 0.7, MaxLevel: 5, Retention: 0.99})
			price := random.NormFloat64()
			AddLink(&s.Costs, []Piece{{Slope: 0.9 * price}, {Slope: price, Curvature: 0.1}}, -1, 0.7, 0)
		}
		changes = make([]float64, links)
		gap := s.Solve(changes, 256)
		if gap != 0 {
			t.Fatalf("gap %g", gap)
		}
		return changes, len(s.stages.vertices)
	}
	want, all := solve(0)
	got, few := solve(200)
	if !slices.Equal(got, want) || few > all/4 {
		t.Errorf("with %d of %d vertices stored, got %v, want %v", few, all, got, want)
	}
}
