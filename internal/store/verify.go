package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"

	bolt "go.etcd.io/bbolt"
)

// Verify reads the whole database at path, and returns ErrDamaged if it cannot be
// trusted. Some damage ends the process, so a daemon runs it in a child.
func Verify(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() == 0 {
		return fmt.Errorf("%w: the file is empty", ErrDamaged)
	}
	db, err := openDatabase(path, bolt.Options{ReadOnly: true, PreLoadFreelist: true})
	if errors.Is(err, errInUse) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOMEM) || info.IsDir() {
		return err
	}
	if err == nil {
		defer db.Close()
		err = guard(func() error { return db.View(func(tx *bolt.Tx) error { return verify(tx, info.Size()) }) })
	}
	if err != nil && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

func verify(tx *bolt.Tx, fileSize int64) (err error) {
	if tx.Size() > fileSize {
		return errors.New("the file is cut short")
	}
	for _, name := range [][]byte{decisionsBucket, requestsBucket, seriesBucket, stateBucket} {
		if err := verifyValues(tx, tx.Bucket(name)); err != nil {
			return err
		}
	}
	for finding := range tx.Check() {
		err = cmp.Or(err, finding)
	}
	return err
}

func verifyValues(tx *bolt.Tx, bucket *bolt.Bucket) error {
	if bucket == nil {
		return errors.New("a bucket is missing")
	}
	read := 0
	return bucket.ForEach(func(key, value []byte) error {
		if value == nil {
			return verifyValues(tx, bucket.Bucket(key))
		}
		if read += len(value); read > MinBytes {
			read = 0
			releasePages(tx)
		}
		_, err := unseal(value)
		return err
	})
}

// guard turns the panics and faults with which bbolt meets a damaged page into ErrDamaged.
func guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return work()
}
