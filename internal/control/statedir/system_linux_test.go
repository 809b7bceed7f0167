package statedir

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
)

// mappedKB returns how much of the log's file is resident in this process.
func mappedKB(t *testing.T, dir string) (kB int) {
	smaps, err := os.ReadFile("/proc/self/smaps")
	must(t, err)
	_, rest, _ := strings.Cut(string(smaps), dir+"/log.db")
	_, rest, _ = strings.Cut(rest, "Rss:")
	_, err = fmt.Sscan(rest, &kB)
	must(t, err)
	return kB
}

func TestReadingASeriesDoesNotMapTheDecisionsAroundIt(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	const commits, each = 150, 40
	for id := range commits {
		batch := hourly(id + 1)
		batch.Records[0].Reason = strings.Repeat("x", 64<<10)
		batch.Points = map[string][]series.Point{}
		for i := range int64(each) {
			start := batch.Records[0].Time.Unix() + 60*i
			batch.Points["load"] = append(batch.Points["load"], series.Point{Start: start, End: start + 60, Value: 1})
		}
		must(t, s.Commit(batch))
	}
	visits, mostKB := 0, 0
	must(t, s.view(func(tx *bolt.Tx) error {
		return eachRevision(tx, "load", 0, math.MaxInt64, func(revision) {
			visits++
			if visits%100 == 0 {
				mostKB = max(mostKB, mappedKB(t, dir))
			}
		})
	}))
	t.Logf("%d values map at most %d kB", visits, mostKB)
	if visits != commits*each || mostKB > 1400 {
		t.Error("that is too few, or too much")
	}
}
