package statedir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// withFile runs work on the database file at path, sound or not, while no controller can open it.
func withFile(path string, work func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// This takes the lock, and reads only the meta pages. If they are damaged, nobody else has the file open either.
	db, err := openDatabase(path, bolt.Options{ReadOnly: true})
	if errors.Is(err, errInUse) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EISDIR) {
		return err
	}
	if err == nil {
		defer db.Close()
	}
	return work(file)
}

// verify reads a whole database, and returns ErrDamaged unless every page and value is sound.
func verify(file *os.File) error {
	pages, err := newPageFile(file)
	if err != nil {
		return err
	}
	sound := true
	sequences := map[string]uint64{}
	lastID := uint64(0)
	pages.walk(func(e entry) {
		name, inSeries := strings.CutPrefix(e.bucket, seriesPath)
		switch {
		case e.isBucket && e.bucket == "":
			sequences[string(e.key)] = e.sequence
		case e.isBucket:
			sound = sound && e.bucket == string(seriesBucket)
		case inSeries:
			point, err := decodeRevision(name, e.key, e.value)
			sound = sound && err == nil && point.order <= sequences[string(seriesBucket)]
		case e.bucket == string(decisionsBucket):
			id, ok := recordID(e.value)
			sound = sound && ok && bytes.Equal(e.key, idKey(id))
			lastID = id
		default:
			_, err := unseal(e.value)
			sound = sound && err == nil && (e.bucket == string(requestsBucket) || e.bucket == string(stateBucket) && isStateKey(e.key))
		}
	})
	for _, name := range buckets {
		_, found := sequences[string(name)]
		sound = sound && found
	}
	if !sound || !pages.sound() || sequences[string(decisionsBucket)] != lastID {
		return ErrDamaged
	}
	return nil
}

// guard turns the panics and faults with which bbolt meets a damaged page into ErrDamaged.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return work()
}
