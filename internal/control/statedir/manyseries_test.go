package statedir

import (
	"fmt"
	"math"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

func TestManySeriesAreWrittenAndPrunedInSteps(t *testing.T) {
	const count, days = 2*seriesPerWrite + 5, 30
	dir := t.TempDir()
	s := open(t, dir, Options{MaxAge: 5 * 24 * time.Hour})
	for day := 1; day <= days; day++ {
		batch := hourly(24 * day)
		points := batch.Points["price"]
		clear(batch.Points)
		for k := range count {
			batch.Points[fmt.Sprint("item", k)] = points
		}
		must(t, s.Commit(batch))
	}
	must(t, s.view(func(tx *bolt.Tx) error {
		writes := tx.Bucket(seriesBucket).Sequence()
		if writes != 3*days {
			return fmt.Errorf("the points took %d writes, want 3 a day", writes)
		}
		return nil
	}))
	for k := range count {
		points, err := s.Points(fmt.Sprint("item", k), math.MinInt64, math.MaxInt64)
		must(t, err)
		// They are the days of the log, of the lookback and of the longest point, and the latest.
		if len(points) != 5+2+8+1 || points[len(points)-1].Value != 24*days {
			t.Fatalf("series %d holds %v", k, points)
		}
	}
	latest := map[string]float64{}
	must(t, read(t, dir).Replay(func(name string, point series.Point) { latest[name] = point.Value }, func(record protocol.Record) error {
		for k := range count {
			if latest[fmt.Sprint("item", k)] != float64(record.ID) {
				return fmt.Errorf("decision %d replays with %v", record.ID, latest)
			}
		}
		return nil
	}))
}
