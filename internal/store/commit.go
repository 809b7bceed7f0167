package store

import (
	"encoding/json"
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgerule/edgerule/internal/series"
)

// Batch is what one commit writes, whole or not at all.
type Batch struct {
	// Points are the series' new values. The batch's new decisions saw them, and no earlier one did.
	Points map[string][]series.Point
	// Records are oldest first. One that is already stored is replaced.
	Records []*Record
	// State replaces the controller's state, unless it is nil.
	State []byte
	// Settings is JSON that replaces the operator's settings, unless it is nil. It is saved even if the database fails.
	Settings []byte
	// Now dates the log for pruning; zero while the clock is in doubt.
	Now time.Time
	// Lookback is how much of each series a decision needs.
	Lookback time.Duration
}

// Commit writes batch and syncs it to the disk. It prunes the log in the same write.
func (s *Store) Commit(batch Batch) error {
	settingsErr := s.saveSettings(batch.Settings)
	commit := func(tx *bolt.Tx) error {
		if err := write(tx, batch); err != nil {
			return err
		}
		if err := s.settings.put(tx); err != nil {
			return err
		}
		return s.prune(tx, batch, s.crowded(tx))
	}
	err := s.transact((*bolt.DB).Update, commit)
	for tries := 0; tries < 8 && errors.Is(err, bolterrors.ErrMaxSizeReached); tries++ {
		if err = s.transact((*bolt.DB).Update, func(tx *bolt.Tx) error { return s.prune(tx, batch, true) }); err == nil {
			err = s.transact((*bolt.DB).Update, commit)
		}
	}
	// A batch that is in the database is logged, with its settings. The next commit tries their file again.
	if err != nil {
		return errors.Join(err, settingsErr)
	}
	return nil
}

func write(tx *bolt.Tx, batch Batch) error {
	decisions := tx.Bucket(decisionsBucket)
	if err := writePoints(tx.Bucket(seriesBucket), batch.Points, decisions.Sequence()+1); err != nil {
		return err
	}
	decisions.FillPercent = 1 // ids only rise
	for _, record := range batch.Records {
		text, err := json.Marshal(record)
		if err != nil {
			return err
		}
		err = errors.Join(decisions.Put(idKey(record.ID), seal(text)), decisions.SetSequence(max(decisions.Sequence(), record.ID)))
		if err == nil && record.Answer != nil {
			err = tx.Bucket(requestsBucket).Put(record.RequestID, seal(idKey(record.ID)))
		}
		if err != nil {
			return err
		}
	}
	if batch.State == nil {
		return nil
	}
	return tx.Bucket(stateBucket).Put(stateKey, seal(batch.State))
}

// writePoints keys each point by its version too, so a value that a decision saw is never overwritten.
func writePoints(all *bolt.Bucket, points map[string][]series.Point, version uint64) error {
	if len(points) == 0 {
		return nil
	}
	order, err := all.NextSequence()
	if err != nil {
		return err
	}
	for name, points := range points {
		bucket, err := all.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		bucket.FillPercent = 0.9
		for _, point := range points {
			if err := bucket.Put(revision{Point: point, version: version, order: order}.encode()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Saved is what a controller left behind.
type Saved struct {
	// LastID is the highest decision id so far, and LastTime is when that was made.
	LastID   uint64
	LastTime time.Time
	State    []byte
	// Settings is nil if the operator's settings were never saved.
	Settings []byte
}

// Load returns what the last commit left. It returns the settings even with an error.
func (s *Store) Load() (saved Saved, err error) {
	var inDatabase settings
	err = s.transact((*bolt.DB).View, func(tx *bolt.Tx) error {
		inDatabase = settingsIn(tx)
		saved.LastID = tx.Bucket(decisionsBucket).Sequence()
		if _, sealed := tx.Bucket(decisionsBucket).Cursor().Last(); sealed != nil {
			last, err := decodeRecord(sealed)
			if err != nil {
				return err
			}
			saved.LastTime = last.Time
		}
		sealed := tx.Bucket(stateBucket).Get(stateKey)
		if sealed == nil {
			return nil
		}
		state, err := unseal(sealed)
		saved.State = append(saved.State, state...)
		return err
	})
	saved.Settings = s.loadSettings(inDatabase)
	return saved, err
}

// Answered returns the decision on the request with that id, or nil if the log has none.
func (s *Store) Answered(requestID json.RawMessage) (found *Record, err error) {
	err = s.transact((*bolt.DB).View, func(tx *bolt.Tx) error {
		sealed := tx.Bucket(requestsBucket).Get(requestID)
		if sealed == nil {
			return nil
		}
		id, err := unseal(sealed)
		if err != nil {
			return err
		}
		record, err := decodeRecord(tx.Bucket(decisionsBucket).Get(id))
		found = &record
		return err
	})
	return found, err
}
