package projector_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector"
)

// stockroom returns items with bounds, and wishes for them that exceed every
// shared resource and the van of about half the groups.
func stockroom(items, resources, groups int) (shape *linearSet, wishes [][]float64) {
	random := rand.New(rand.NewPCG(1, 2))
	shape = &linearSet{}
	usual := make([]float64, items)
	for j := range usual {
		usual[j] = 5 + 20*random.Float64()
		shape.bound(items, j, 0, 1.5*usual[j])
	}
	for range resources {
		row := make([]float64, items)
		for j := range row {
			row[j] = 0.2 + random.Float64()
		}
		shape.add(row, -inf, 0.7*floats.Dot(row, usual))
	}
	for group := range groups {
		row := make([]float64, items)
		for j := group; j < items; j += groups {
			row[j] = 0.2 + random.Float64()
		}
		shape.add(row, -inf, (0.5+0.5*random.Float64())*floats.Dot(row, usual))
	}
	for range 64 {
		wish := gaussian(random, items, 6)
		floats.Add(wish, usual)
		wishes = append(wishes, wish)
	}
	return shape, wishes
}

// benchmark cycles through points, so that the branch predictor cannot learn one.
func benchmark(b *testing.B, set projector.Set, points [][]float64) {
	b.ReportAllocs()
	y := make([]float64, len(points[0]))
	for i := 0; b.Loop(); i++ {
		if err := set.Project(y, points[i%len(points)]); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkThousandItems(b *testing.B) {
	shape, wishes := stockroom(1000, 3, 0)
	benchmark(b, shape.build(b), wishes)
}

func BenchmarkShopsWithVans(b *testing.B) {
	shape, wishes := stockroom(960, 3, 12)
	benchmark(b, shape.build(b), wishes)
}

func BenchmarkFewItems(b *testing.B) {
	for _, items := range []int{2, 4, 10, 24} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			shape, wishes := stockroom(items, 1+items/10, 0)
			benchmark(b, shape.build(b), wishes)
		})
	}
}

func BenchmarkRiskCap(b *testing.B) {
	for _, assets := range []int{8, 50} {
		b.Run(fmt.Sprint(assets), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			shape, weights := &curvedSet{}, make([]float64, assets)
			for j := range weights {
				weights[j] = 1 / float64(assets)
				shape.bound(assets, j, 0, 1)
			}
			shape.add(weights, weights[0], weights[0])
			risk, err := projector.NewCone(mat.NewDense(assets, assets, gaussian(random, assets*assets, 1)), nil, nil)
			must(b, err)
			shape.constraints, shape.limits = []projector.Constraint{risk}, []float64{risk.Evaluate(make([]float64, assets), weights)}
			benchmark(b, shape.build(b), [][]float64{gaussian(random, assets, 0.3), gaussian(random, assets, 0.3)})
		})
	}
}
