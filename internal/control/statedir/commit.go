package statedir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// maxPrunes is how often a write that does not fit makes room and tries again.
	maxPrunes = 8
	// seriesPerWrite bounds a transaction's memory, which holds the pages of each series that it changes.
	seriesPerWrite = 32
)

// Batch is what one commit writes, whole or not at all. Only the points of more than seriesPerWrite series
// go ahead in writes of their own, so a decision is never stored without the values that it saw.
type Batch struct {
	// Points are the series' new values. The batch's new decisions saw them, and no earlier one did.
	Points map[string][]series.Point
	// Records are oldest first. One that is already stored is replaced.
	Records []*protocol.Record
	// State replaces the controller's state, unless it is nil.
	State []byte
	// Settings is JSON that replaces the operator's settings, unless it is nil. It is saved even if the database fails.
	Settings []byte
	// RunTime is how long controllers have run on this log in all. Decisions age by it, since no clock can make it jump.
	RunTime time.Duration
	// Now is the time, or zero while the clock is in doubt. It can only hold pruning back.
	Now time.Time
	// Lookback is how much of each series a decision needs.
	Lookback time.Duration
}

// Commit writes batch and syncs it to the disk. It prunes the log too.
func (s *Store) Commit(batch Batch) error {
	restoreErr := s.restoreIfDeleted()
	// The database holds the settings too, and the next commit tries these files again.
	_ = s.writeVersion()
	_ = s.saveSettings(batch.Settings)
	if restoreErr != nil {
		return restoreErr
	}
	names := slices.Sorted(maps.Keys(batch.Points))
	for ; len(names) > seriesPerWrite; names = names[seriesPerWrite:] {
		err := s.updateMakingRoom(batch, func(tx *bolt.Tx) error { return writePoints(tx, batch, names[:seriesPerWrite]) })
		if err != nil {
			return err
		}
	}
	var rest pointPruning
	err := s.updateMakingRoom(batch, func(tx *bolt.Tx) (err error) {
		if err := writePoints(tx, batch, names); err != nil {
			return err
		}
		if err := write(tx, batch); err != nil {
			return err
		}
		if err := s.settings.put(tx); err != nil {
			return err
		}
		rest, err = s.prune(tx, batch, s.crowded(tx))
		return err
	})
	if err == nil {
		_ = s.finishPruning(rest) // the batch is stored, and a later commit prunes again
	}
	return err
}

// updateMakingRoom runs work in a transaction and, while that does not fit the file, prunes and tries again.
func (s *Store) updateMakingRoom(batch Batch, work func(*bolt.Tx) error) error {
	err := s.update(work)
	for tries := 0; tries < maxPrunes && errors.Is(err, bolterrors.ErrMaxSizeReached); tries++ {
		var rest pointPruning
		err = s.update(func(tx *bolt.Tx) (err error) {
			rest, err = s.prune(tx, batch, true)
			return err
		})
		if err == nil {
			err = s.finishPruning(rest)
		}
		if err == nil {
			err = s.update(work)
		}
	}
	return err
}

// write stores a batch's decisions and its state.
func write(tx *bolt.Tx, batch Batch) error {
	decisions := tx.Bucket(decisionsBucket)
	for _, record := range batch.Records {
		text, err := json.Marshal(storedRecord{Record: *record, RunS: int64(batch.RunTime / time.Second)})
		if err != nil {
			return err
		}
		var requestID []byte
		if record.Answer != nil {
			requestID = record.RequestID
		}
		err = cmp.Or(putRecord(tx, record.ID, requestID, seal(text)), decisions.SetSequence(max(decisions.Sequence(), record.ID)))
		if err != nil {
			return err
		}
	}
	if batch.State == nil {
		return nil
	}
	return tx.Bucket(stateBucket).Put(stateKey, seal(batch.State))
}

// putRecord stores a decision, and indexes it by requestID unless that is nil.
func putRecord(tx *bolt.Tx, id uint64, requestID, sealed []byte) error {
	decisions := tx.Bucket(decisionsBucket)
	decisions.FillPercent = 1 // ids only rise
	if err := decisions.Put(idKey(id), sealed); err != nil || requestID == nil {
		return err
	}
	return tx.Bucket(requestsBucket).Put(requestID, seal(idKey(id)))
}

// writePoints stores the named series' points. It keys each by its version too, so a value that a decision saw is never overwritten.
func writePoints(tx *bolt.Tx, batch Batch, names []string) error {
	if len(names) == 0 {
		return nil
	}
	version := tx.Bucket(decisionsBucket).Sequence() + 1
	order, err := tx.Bucket(seriesBucket).NextSequence()
	if err != nil {
		return err
	}
	for _, name := range names {
		bucket, err := bucketOfSeries(tx, name)
		if err != nil {
			return err
		}
		points, err := withoutRepeats(tx, name, batch.Points[name], batch.Now.Add(-batch.Lookback))
		if err != nil {
			return err
		}
		for _, point := range points {
			if err := bucket.Put(revision{Point: point, name: name, version: version, order: order}.encode()); err != nil {
				return err
			}
		}
	}
	return nil
}

// bucketOfSeries returns a series' bucket for writing, and creates it if need be.
func bucketOfSeries(tx *bolt.Tx, name string) (*bolt.Bucket, error) {
	bucket, err := tx.Bucket(seriesBucket).CreateBucketIfNotExists([]byte(name))
	if err != nil {
		return nil, err
	}
	bucket.FillPercent = 0.9
	nameKey := []byte(nameKeyPrefix + name)
	if tx.Bucket(stateBucket).Get(nameKey) != nil {
		return bucket, nil
	}
	return bucket, tx.Bucket(stateBucket).Put(nameKey, seal(nil))
}

// Saved is what a controller left behind.
type Saved struct {
	// LastID is the highest decision id so far. LastTime and RunTime are those of that decision.
	LastID   uint64
	LastTime time.Time
	RunTime  time.Duration
	// State and Settings are nil if there are none.
	State, Settings []byte
}

// Load returns what the last commit left. It returns the settings even with an error.
func (s *Store) Load() (saved Saved, err error) {
	var inDatabase settings
	err = s.view(func(tx *bolt.Tx) error {
		inDatabase = settingsIn(tx)
		saved.LastID = tx.Bucket(decisionsBucket).Sequence()
		_, sealed := tx.Bucket(decisionsBucket).Cursor().Last()
		if sealed != nil {
			var last storedRecord
			if err := decodeJSON(sealed, &last); err != nil {
				return err
			}
			saved.LastTime = last.Time
			saved.RunTime = time.Duration(last.RunS) * time.Second
		}
		sealed = tx.Bucket(stateBucket).Get(stateKey)
		if sealed == nil {
			return nil
		}
		state, err := unseal(sealed)
		saved.State = bytes.Clone(state)
		return err
	})
	saved.Settings = s.loadSettings(inDatabase)
	return saved, err
}

// Answered returns the decision on the request with that id, or nil if the log has none.
func (s *Store) Answered(requestID json.RawMessage) (found *protocol.Record, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		sealed := tx.Bucket(requestsBucket).Get(requestID)
		if sealed == nil {
			return nil
		}
		id, err := unseal(sealed)
		if err != nil {
			return err
		}
		record, err := decodeRecord(tx.Bucket(decisionsBucket).Get(id))
		if err != nil {
			return err
		}
		if record.Answer == nil || !bytes.Equal(record.RequestID, requestID) {
			return fmt.Errorf("%w: a request's id leads to another's answer", ErrDamaged)
		}
		found = &record
		return nil
	})
	return found, err
}
