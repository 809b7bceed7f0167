package series

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBetweenFindsTheOverlappingPoints(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for range 5000 {
		var s Series
		for at := int64(0); random.IntN(12) > 0; {
			at += int64(random.IntN(10) / 9 * 3)
			end := at + []int64{4, 4, 4, 4, 1, 16}[random.IntN(6)]
			s.Put(Point{at, end, 1})
			at = end
		}
		from := random.Int64N(70) - 10
		to := from + 1 + random.Int64N(40)
		want := slices.DeleteFunc(slices.Clone(s.Points()), func(p Point) bool { return p.End <= from || p.Start >= to })
		got := s.Between(from, to)
		if !slices.Equal(got, want) {
			t.Fatalf("from %d to %d of %v: got %v", from, to, s.Points(), got)
		}
	}
}
