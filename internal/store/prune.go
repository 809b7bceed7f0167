package store

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	// crowdedShare of the size is where pruning starts. The rest is room for the pages that a commit copies.
	crowdedShare = 0.75
	// pruneShare of the size goes at a time, so that most commits need not prune.
	pruneShare = 0.02
	// A commit drops at most so many decisions for their age beyond those that it
	// adds, so that a clock which is years ahead does not wipe out the log.
	agedPerCommit = 4
)

func (s *Store) crowded(tx *bolt.Tx) bool {
	stats := tx.DB().Stats()
	used := tx.Size() - int64(stats.FreePageN+stats.PendingPageN)*int64(tx.DB().Info().PageSize)
	return float64(used) > crowdedShare*float64(s.options.MaxBytes)
}

// prune drops the oldest decisions, and the points that no remaining one needs.
func (s *Store) prune(tx *bolt.Tx, batch Batch, crowded bool) error {
	toFree, aged := 0, len(batch.Records)+agedPerCommit
	if crowded {
		toFree = int(pruneShare * float64(s.options.MaxBytes))
	}
	decisions, cutoff := tx.Bucket(decisionsBucket), batch.Now.Add(-s.options.MaxAge)
	// What a batch adds may hold the only answer to a request, so it stays.
	newest := decisions.Sequence()
	if len(batch.Records) > 0 {
		newest = min(newest, batch.Records[0].ID)
	}
	oldest := Record{ID: math.MaxUint64, Time: batch.Now}
	cursor := decisions.Cursor()
	for key, sealed := cursor.First(); key != nil; key, sealed = cursor.Seek(key) {
		var err error
		if oldest, err = decodeRecord(sealed); err != nil {
			return err
		}
		if oldest.ID >= newest || toFree <= 0 && (aged <= 0 || !oldest.Time.Before(cutoff)) {
			break
		}
		toFree, aged = toFree-len(sealed), aged-1
		if oldest.Answer != nil {
			if err := tx.Bucket(requestsBucket).Delete(oldest.RequestID); err != nil {
				return err
			}
		}
		if err := cursor.Delete(); err != nil {
			return err
		}
	}
	if batch.Now.IsZero() && !crowded {
		return nil
	}
	// History outlives the decisions unless room is short, since retraining reads it.
	if !crowded && cutoff.Before(oldest.Time) {
		oldest.Time = cutoff
	}
	return prunePoints(tx.Bucket(seriesBucket), oldest, batch.Lookback, crowded)
}

func prunePoints(all *bolt.Bucket, oldest Record, lookback time.Duration, crowded bool) error {
	for _, name := range seriesNames(all) {
		bucket := all.Bucket([]byte(name))
		last, _ := bucket.Cursor().Last()
		if last == nil {
			continue
		}
		needed := startKey(min(oldest.Time.Unix(), startOf(last)) - int64((lookback+longestPoint)/time.Second))
		var unneeded [][]byte
		var previous []byte
		cursor := bucket.Cursor()
		for key, _ := cursor.First(); key != nil && len(unneeded) < 1<<14; key, _ = cursor.Next() {
			old := bytes.Compare(key, needed) < 0
			switch {
			case old:
				unneeded = append(unneeded, key)
				continue
			case previous != nil && startOf(previous) == startOf(key) && binary.BigEndian.Uint64(key[8:]) <= oldest.ID:
				unneeded = append(unneeded, previous) // every remaining decision saw its successor
			}
			if previous = key; !crowded {
				break
			}
		}
		for _, key := range unneeded {
			if err := bucket.Delete(key); err != nil {
				return err
			}
		}
		if crowded {
			releasePages(all.Tx())
		}
	}
	return nil
}
