package statedir

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// crowdedShare of the size is where pruning starts. The rest is room for the pages that a commit copies.
	crowdedShare = 0.75
	// pruneShare of the size goes at a time, so that most commits need not prune.
	pruneShare = 0.02
	// A commit drops at most so many decisions for their age beyond those that it adds, which bounds its work.
	agedPerCommit = 4
	// maxDroppedPoints of a series go in one commit, for the same reason.
	maxDroppedPoints = 1 << 14
	// seriesPerPruning is less than seriesPerWrite, since dropping points changes several pages of a series.
	seriesPerPruning = 8
	// To make room, at most this share of a series' old points goes at a time, whatever the oldest decision's date says.
	oldPointsShare = 0.125
)

func (s *Store) crowded(tx *bolt.Tx) bool {
	stats := tx.DB().Stats()
	used := tx.Size() - int64(stats.FreePageN+stats.PendingPageN)*int64(tx.DB().Info().PageSize)
	return float64(used) > crowdedShare*float64(s.options.MaxBytes)
}

// pointPruning is the series that still hold points which no decision from the oldest on needs.
type pointPruning struct {
	names    []string
	oldest   protocol.Record
	lookback time.Duration
	crowded  bool
}

// prune drops the oldest decisions, and the points that no remaining one needs. It returns what is too much for one write.
func (s *Store) prune(tx *bolt.Tx, batch Batch, crowded bool) (rest pointPruning, err error) {
	oldest, anyAged, err := s.pruneDecisions(tx, batch, crowded)
	if err != nil || !crowded && (!anyAged || batch.Now.IsZero()) {
		return rest, err
	}
	if !crowded {
		// Unless room is short, a point must be old by both the oldest decision and the clock, since either may be wrong.
		oldest.Time = series.Earliest(oldest.Time, batch.Now.Add(-s.options.MaxAge))
	}
	rest = pointPruning{names: seriesNames(tx.Bucket(seriesBucket)), oldest: oldest, lookback: batch.Lookback, crowded: crowded}
	err = rest.step(tx)
	return rest, err
}

func (s *Store) finishPruning(rest pointPruning) error {
	for len(rest.names) > 0 {
		if err := s.update(rest.step); err != nil {
			return err
		}
	}
	return nil
}

// pruneDecisions returns the oldest decision that stays, and whether it met any past MaxAge.
func (s *Store) pruneDecisions(tx *bolt.Tx, batch Batch, crowded bool) (oldest protocol.Record, anyAged bool, err error) {
	bytesToFree := 0
	if crowded {
		bytesToFree = int(pruneShare * float64(s.options.MaxBytes))
	}
	agedToDrop := len(batch.Records) + agedPerCommit
	decisions := tx.Bucket(decisionsBucket)
	// What a batch adds may hold the only answer to a request, so it stays.
	newest := decisions.Sequence()
	if len(batch.Records) > 0 {
		newest = min(newest, batch.Records[0].ID)
	}
	cursor := decisions.Cursor()
	for key, sealed := cursor.First(); key != nil; key, sealed = cursor.Seek(key) {
		var record storedRecord
		if err := decodeJSON(sealed, &record); err != nil {
			return protocol.Record{}, false, err
		}
		aged := batch.RunTime-time.Duration(record.RunS)*time.Second > s.options.MaxAge
		anyAged = anyAged || aged
		wanted := bytesToFree > 0 || aged && agedToDrop > 0
		if record.ID >= newest || !wanted {
			return record.Record, anyAged, nil
		}
		bytesToFree -= len(sealed)
		agedToDrop--
		if record.Answer != nil {
			if err := tx.Bucket(requestsBucket).Delete(record.RequestID); err != nil {
				return protocol.Record{}, false, err
			}
		}
		if err := cursor.Delete(); err != nil {
			return protocol.Record{}, false, err
		}
	}
	return protocol.Record{ID: math.MaxUint64, Time: batch.Now}, anyAged, nil
}

// step prunes as many series as one write may change.
func (p *pointPruning) step(tx *bolt.Tx) error {
	for changed := 0; changed < seriesPerPruning && len(p.names) > 0; p.names = p.names[1:] {
		bucket := tx.Bucket(seriesBucket).Bucket([]byte(p.names[0]))
		if bucket == nil {
			continue // a repair has lost it meanwhile
		}
		unneeded := p.unneededKeys(bucket)
		for _, key := range unneeded {
			if err := bucket.Delete(key); err != nil {
				return err
			}
		}
		if unneeded != nil {
			changed++
		}
		releasePages(tx)
	}
	return nil
}

func (p *pointPruning) unneededKeys(bucket *bolt.Bucket) [][]byte {
	last, _ := bucket.Cursor().Last()
	if last == nil {
		return nil
	}
	// A series that has stopped keeps its last days.
	needed := startKey(min(p.oldest.Time.Unix(), startOf(last)) - int64((p.lookback+longestPoint)/time.Second))
	if !p.crowded {
		return keysBefore(bucket, needed, maxDroppedPoints)
	}
	limit := min(maxDroppedPoints, int(math.Ceil(oldPointsShare*float64(bucket.Stats().KeyN))))
	return append(keysBefore(bucket, needed, limit), supersededKeys(bucket, needed, p.oldest.ID)...)
}

func keysBefore(bucket *bolt.Bucket, end []byte, limit int) (keys [][]byte) {
	cursor := bucket.Cursor()
	for key, _ := cursor.First(); key != nil && len(keys) < limit && bytes.Compare(key, end) < 0; key, _ = cursor.Next() {
		keys = append(keys, key)
	}
	return keys
}

// supersededKeys returns the revisions from a key on whose successor every decision from oldestID on saw.
func supersededKeys(bucket *bolt.Bucket, from []byte, oldestID uint64) (keys [][]byte) {
	var previous []byte
	cursor := bucket.Cursor()
	for key, _ := cursor.Seek(from); key != nil && len(keys) < maxDroppedPoints; key, _ = cursor.Next() {
		if previous != nil && startOf(previous) == startOf(key) && binary.BigEndian.Uint64(key[8:]) <= oldestID {
			keys = append(keys, previous)
		}
		previous = key
	}
	return keys
}
