package statedir

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// Live reads a log from any goroutine, and never makes its writer wait.
type Live struct {
	view func(func(*bolt.Tx) error) error
}

// Live returns the reader for other goroutines than the controller's.
func (s *Store) Live() Live {
	return Live{func(work func(*bolt.Tx) error) error {
		db := s.db.Load()
		if db == nil {
			return errors.New("the log is not open")
		}
		return s.transact(db, (*bolt.DB).View, work)
	}}
}

// Live returns the same for a copy.
func (r *Reader) Live() Live { return Live{r.view} }

// Fill sets the series of history to the stored values that overlap from up to to, in Unix seconds.
func (l Live) Fill(history *series.History, sources []series.Source, from, to int64) error {
	return l.view(func(tx *bolt.Tx) error {
		for _, source := range sources {
			points, err := latestPoints(tx, source.Name, from, to)
			if err != nil {
				return err
			}
			history.Series(source.Name).Set(points)
			releasePages(tx) // a shop's thousands of series would map the whole file
		}
		return nil
	})
}

// Back calls visit with the newest decisions, newest first, until it returns false or they have filled so many bytes of the log.
func (l Live) Back(bytes int, visit func(protocol.Record) bool) error {
	return l.view(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(decisionsBucket).Cursor()
		for key, sealed := cursor.Last(); key != nil && bytes > 0; key, sealed = cursor.Prev() {
			record, err := decodeRecord(sealed)
			if err != nil || !visit(record) {
				return err
			}
			bytes -= len(sealed)
			if len(sealed) > tx.DB().Info().PageSize {
				releasePages(tx) // a shop's large answers lie all over the file
			}
		}
		return nil
	})
}

// Latest returns at most count of the decisions that Back visits, oldest first.
func (l Live) Latest(count, bytes int) (records []protocol.Record, err error) {
	err = l.Back(bytes, func(record protocol.Record) bool {
		records = append(records, record)
		return len(records) < count
	})
	slices.Reverse(records)
	return records, err
}

// After returns the first count decisions with an id above id, oldest first. LastID is the log's highest.
func (l Live) After(id uint64, count int) (records []protocol.Record, lastID uint64, err error) {
	err = l.view(func(tx *bolt.Tx) error {
		decisions := tx.Bucket(decisionsBucket)
		lastID = decisions.Sequence()
		cursor := decisions.Cursor()
		for key, sealed := cursor.Seek(idKey(id + 1)); key != nil && len(records) < count; key, sealed = cursor.Next() {
			record, err := decodeRecord(sealed)
			if err != nil {
				return err
			}
			record.Basis = nil
			records = append(records, record)
		}
		return nil
	})
	return records, lastID, err
}

// Points is Store.Points.
func (l Live) Points(name string, from, to int64) (points []series.Point, err error) {
	err = l.view(func(tx *bolt.Tx) (err error) {
		points, err = latestPoints(tx, name, from, to)
		return err
	})
	return points, err
}
