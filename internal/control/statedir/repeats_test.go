package statedir

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
)

func revisionCount(t *testing.T, s *Store) (count int) {
	t.Helper()
	must(t, s.view(func(tx *bolt.Tx) error {
		count = tx.Bucket(seriesBucket).Bucket([]byte("price")).Stats().KeyN
		return nil
	}))
	return count
}

// oldPrices returns prices of an hour or a quarter, some days long ago. They have few values, so many equal earlier ones.
func oldPrices(random *rand.Rand) (points []series.Point) {
	for _, daysAgo := range []int{200, 100, 90} {
		start := epoch.AddDate(0, 0, -daysAgo).Unix() + 900*random.Int64N(4)
		seconds := []int64{900, 3600}[random.IntN(2)]
		for range 1 + random.IntN(4) {
			points = append(points, series.Point{Start: start, End: start + seconds, Value: float64(random.IntN(2))})
			start += seconds
		}
	}
	return points
}

func TestAnOldHistoryThatComesAgainIsStoredOnce(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	random := rand.New(rand.NewPCG(1, 2))
	var want series.Series
	id := 0
	commit := func(points []series.Point) {
		id++
		batch := hourly(id)
		batch.Points["price"] = points
		must(t, s.Commit(batch))
	}
	for round := range 100 {
		points := oldPrices(random)
		want.Put(points...)
		commit(points)
		before := revisionCount(t, s)
		commit(points)
		added := revisionCount(t, s) - before

		got, err := s.Points("price", math.MinInt64, epoch.Add(time.Hour).Unix())
		must(t, err)
		if added != 0 || !slices.Equal(got, want.Points()) {
			t.Fatalf("round %d: the repeat added %d values, and the store holds %v, want %v", round, added, got, want.Points())
		}
	}
}
