package series

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAPackedSeriesActsAsAPlainOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		sources := []Source{{Name: "s", Known: []Known{Live, Afterwards}[round%2]}}
		plain := NewHistory(time.UTC, sources)
		packed := NewHistory(time.UTC, nil)
		packed.Pack()
		packed.SetSources(sources)
		moment := func() int64 { return random.Int64N(200) - 100 }
		point := func() Point {
			start := moment()
			return Point{start, start + random.Int64N(9), []float64{0, 42, random.NormFloat64()}[random.IntN(3)]}
		}
		for range 40 {
			points := []Point{point(), point()}
			cut := moment() - 60
			for _, h := range []*History{plain, packed} {
				h.Series("s").Put(points...)
				h.Series("s").DropBefore(cut)
			}
			want, got := plain.Series("s"), packed.Series("s")
			from := moment()
			to := from + 1 + random.Int64N(50)
			if !slices.Equal(got.Points(), want.Points()) || !slices.Equal(got.Between(from, to), want.Between(from, to)) {
				t.Fatalf("from %d to %d: got %v of %v, want %v", from, to, got.Between(from, to), got.Points(), want.Points())
			}
			var cells [2][2]float64
			now := time.Unix(moment(), 0)
			for k, h := range []*History{plain, packed} {
				h.AsOf(now).Read(cells[k][:], "s", []int64{from, to, to + 20})
			}
			if !SameBits(cells[0][:], cells[1][:]) {
				t.Fatalf("a view reads %v, want %v", cells[1], cells[0])
			}
		}
	}
}

func TestDailySalesPackIntoAQuarter(t *testing.T) {
	const days, day = 182, 24 * 3600
	var s Series
	s.Pack()
	for k := range int64(days) {
		s.Put(Point{k * day, (k + 1) * day, math.Round(40 + 30*math.Sin(float64(k)))})
	}
	if cap(s.packed.bytes) > days*24/4 {
		t.Errorf("%d days take %d bytes", days, cap(s.packed.bytes))
	}
}
