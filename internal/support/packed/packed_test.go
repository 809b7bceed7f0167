package packed

import (
	"math/rand/v2"
	"testing"
)

func TestAListKeepsItsValuesAndStoresEachOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, different := range []int{1, 2, 255, 256, 257, 5000} {
		values := make([]int, 2*ChunkLen+7)
		for i := range values {
			values[i] = i % different
		}
		random.Shuffle(ChunkLen, func(i, j int) { values[i], values[j] = values[j], values[i] })
		list := Of(values)
		for i, want := range values {
			if list.At(i) != want {
				t.Fatalf("of %d different values, number %d is %d, want %d", different, i, list.At(i), want)
			}
		}
		if different <= 256 && len(list[0].dictionary) != different {
			t.Errorf("%d different values are stored as %d", different, len(list[0].dictionary))
		}
	}
}
