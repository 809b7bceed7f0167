package statedir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// Reader reads a copy of a state directory's log, whether or not its controller runs.
type Reader struct {
	db *bolt.DB
	// Dir is the state directory.
	Dir string
	// Damaged says that the log is damaged, and that the copy has only what is sound.
	Damaged bool
}

// OpenReader copies the log to a temporary file, which Close removes.
func OpenReader(dir string) (*Reader, error) {
	if _, err := readVersion(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the state directory %s: %w", dir, err)
	}
	reader, err := openCopy(dir)
	if errors.Is(err, fs.ErrNotExist) && !exists(filepath.Join(dir, databaseFile)) {
		return nil, fmt.Errorf("%s is not a controller's state directory: it has no %s", dir, databaseFile)
	}
	if err != nil {
		return nil, fmt.Errorf("the log in %s: %w", dir, err)
	}
	return reader, nil
}

func openCopy(dir string) (*Reader, error) {
	file, err := os.CreateTemp("", "edgerule-log-*")
	if err != nil {
		return nil, err
	}
	path := file.Name()
	defer os.Remove(path) // where the system allows it while the file is open, not even a kill leaves it behind
	defer file.Close()
	if err := copyDatabase(file, dir); err != nil {
		return nil, err
	}
	reader := &Reader{Dir: dir}
	err = verify(file)
	if errors.Is(err, ErrDamaged) {
		reader.Damaged = true
		path += ".sound"
		defer os.Remove(path)
		err = build(path, file)
	}
	if err != nil {
		return nil, err
	}
	reader.db, err = openDatabase(path, bolt.Options{ReadOnly: true})
	return reader, err
}

// RepairedUpTo returns the id of the last decision whose inputs damage may have taken, or 0.
func (r *Reader) RepairedUpTo() (id uint64, err error) {
	err = r.view(func(tx *bolt.Tx) error {
		value, err := unseal(tx.Bucket(stateBucket).Get(repairedKey))
		if err == nil {
			id = binary.BigEndian.Uint64(value)
		}
		return nil
	})
	return id, err
}

// Close releases the copy.
func (r *Reader) Close() error {
	defer os.Remove(r.db.Path())
	return r.db.Close()
}

func (r *Reader) view(work func(*bolt.Tx) error) error {
	return guard(func() error { return r.db.View(work) })
}

func eachRecord(tx *bolt.Tx, visit func(protocol.Record) error) error {
	return tx.Bucket(decisionsBucket).ForEach(func(_, sealed []byte) error {
		record, err := decodeRecord(sealed)
		if err != nil {
			return err
		}
		return visit(record)
	})
}

// Replay goes through the log as it was written: it calls put with each value of
// a series before it calls decided with the first decision that saw it.
func (r *Reader) Replay(put func(name string, point series.Point), decided func(protocol.Record) error) error {
	return r.view(func(tx *bolt.Tx) error {
		var revisions []revision
		for _, name := range seriesNames(tx.Bucket(seriesBucket)) {
			if err := eachRevision(tx, name, math.MinInt64, math.MaxInt64, func(r revision) { revisions = append(revisions, r) }); err != nil {
				return err
			}
		}
		sortByOrder(revisions)
		return eachRecord(tx, func(record protocol.Record) error {
			for ; len(revisions) > 0 && revisions[0].version <= record.ID; revisions = revisions[1:] {
				put(revisions[0].name, revisions[0].Point)
			}
			return decided(record)
		})
	})
}

// Export calls visit with each decision, oldest first, completed as the fields of Command say.
func (r *Reader) Export(visit func(protocol.Record) error) error {
	return r.view(func(tx *bolt.Tx) error {
		history := map[string]*series.Series{}
		for _, name := range seriesNames(tx.Bucket(seriesBucket)) {
			points, err := latestPoints(tx, name, math.MinInt64, math.MaxInt64)
			if err != nil {
				return err
			}
			history[name] = series.New(points)
		}
		var held *protocol.Record
		release := func(next *protocol.Record) error {
			record := held
			held = next
			if record == nil {
				return nil
			}
			complete(record, next, history)
			return visit(*record)
		}
		if err := eachRecord(tx, func(record protocol.Record) error { return release(&record) }); err != nil {
			return err
		}
		return release(nil)
	})
}

func complete(r *protocol.Record, next *protocol.Record, history map[string]*series.Series) {
	r.Basis = nil
	if r.Command == nil {
		return
	}
	if next != nil && next.Time.Before(r.Until) && !next.Time.Before(r.Time) {
		r.Until = next.Time
	}
	end := max(r.Until.Unix(), r.Time.Unix()+1)
	r.Series = map[string]float64{}
	for name, values := range history {
		mean, known := values.Mean(r.Time.Unix(), end)
		switch {
		case !known:
		case name == "price" && r.Mode == "":
			r.Price = &mean
		default:
			r.Series[name] = mean
		}
	}
}
