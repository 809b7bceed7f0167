package statedir

import (
	"cmp"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
)

// longestPoint is how far before a span the start of a point that overlaps it is looked for.
const longestPoint = 8 * 24 * time.Hour

// Points returns a series' values as last received that overlap from up to to, in Unix seconds.
func (s *Store) Points(name string, from, to int64) (points []series.Point, err error) {
	err = s.view(func(tx *bolt.Tx) (err error) {
		points, err = latestPoints(tx, name, from, to)
		return err
	})
	return points, err
}

// Recent returns a series' values from lookback before now on. If the series ends before now, lookback counts from there.
func (s *Store) Recent(name string, now time.Time, lookback time.Duration) (points []series.Point, err error) {
	err = s.view(func(tx *bolt.Tx) (err error) {
		bucket := tx.Bucket(seriesBucket).Bucket([]byte(name))
		if bucket == nil {
			return nil
		}
		last, _ := bucket.Cursor().Last()
		if last != nil {
			points, err = latestPoints(tx, name, min(now.Unix(), startOf(last))-int64(lookback/time.Second), math.MaxInt64)
		}
		return err
	})
	return points, err
}

// withoutRepeats leaves out the points before a time that the store holds already. A controller
// recognises only the later ones, so a history that is sent again and again would crowd out the decisions.
func withoutRepeats(tx *bolt.Tx, name string, points []series.Point, before time.Time) (kept []series.Point, err error) {
	const secondsPerRead = 60 * 24 * 3600
	var held series.Series
	var heldFrom, heldTo int64
	for _, p := range points {
		if p.Start >= before.Unix() {
			kept = append(kept, p)
			continue
		}
		if p.Start < heldFrom || p.End > heldTo {
			heldFrom = p.Start
			heldTo = p.End + secondsPerRead
			stored, err := latestPoints(tx, name, heldFrom, heldTo)
			if err != nil {
				return nil, err
			}
			held.Set(stored)
		}
		if !slices.Contains(held.Between(p.Start, p.End), p) {
			kept = append(kept, p)
		}
	}
	return kept, nil
}

func seriesNames(all *bolt.Bucket) (names []string) {
	cursor := all.Cursor()
	for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
		names = append(names, string(name))
	}
	return names
}

func latestPoints(tx *bolt.Tx, name string, from, to int64) ([]series.Point, error) {
	const margin = int64(longestPoint / time.Second)
	var revisions []revision
	err := eachRevision(tx, name, max(from, math.MinInt64+margin)-margin, to, func(r revision) {
		n := len(revisions)
		if n > 0 && revisions[n-1].Start == r.Start && revisions[n-1].End <= r.End {
			revisions = revisions[:n-1]
		}
		revisions = append(revisions, r)
	})
	sortByOrder(revisions)
	var latest series.Series
	for _, r := range revisions {
		latest.Put(r.Point)
	}
	return latest.Between(from, to), err
}

func eachRevision(tx *bolt.Tx, name string, from, to int64, visit func(revision)) error {
	bucket := tx.Bucket(seriesBucket).Bucket([]byte(name))
	if bucket == nil {
		return nil
	}
	// A series' pages lie among the decisions, and the kernel maps each with its neighbours.
	const releaseEvery = 512
	visits := 0
	cursor := bucket.Cursor()
	for key, sealed := cursor.Seek(startKey(from)); key != nil; key, sealed = cursor.Next() {
		visits++
		if visits%releaseEvery == 0 {
			releasePages(tx)
		}
		r, err := decodeRevision(name, key, sealed)
		if err != nil || r.Start >= to {
			return err
		}
		visit(r)
	}
	return nil
}

func sortByOrder(revisions []revision) {
	slices.SortStableFunc(revisions, func(a, b revision) int { return cmp.Compare(a.order, b.order) })
}
