package statedir

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

// build writes a new database at path, with all that is sound in damaged unless that is nil.
func build(path string, damaged *os.File) error {
	os.Remove(path)
	db, err := openDatabase(path, bolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	db.AllocSize = growthBytes
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && damaged != nil {
		err = salvage(damaged, db)
	}
	return cmp.Or(err, db.Sync(), db.Close())
}

// The database is built under another name first, since a power cut on the way leaves an unusable file.
func (s *Store) draftPath() string { return s.path() + ".new" }

func (s *Store) installDraft() error {
	if err := os.Rename(s.draftPath(), s.path()); err != nil {
		return err
	}
	return syncDir(s.dir)
}

func (s *Store) create() error {
	defer os.Remove(s.draftPath())
	if err := build(s.draftPath(), nil); err != nil {
		return err
	}
	return s.installDraft()
}

// repair replaces the database by one with its sound values, and keeps the damaged file beside it.
func (s *Store) repair(damaged *os.File) error {
	defer os.Remove(s.draftPath())
	outcome := "all that could be read is in the new one"
	if err := build(s.draftPath(), damaged); err != nil {
		// A disk without room for the copy may still have room to go on logging.
		outcome = fmt.Sprintf("the new one is empty, since the sound part could not be copied: %v", err)
		if err := build(s.draftPath(), nil); err != nil {
			return err
		}
	}
	kept := unusedPath(s.path() + ".damaged-")
	// With a link, a power cut leaves the damaged file in place, to be repaired again. Not every file system has links.
	if os.Link(s.path(), kept) != nil {
		if err := os.Rename(s.path(), kept); err != nil {
			return err
		}
	}
	s.damage = fmt.Sprintf("the log was damaged: it is kept as %s, and %s", filepath.Base(kept), outcome)
	return s.installDraft()
}

// restoreIfDeleted writes an open database back if its file is gone, since all later commits would be lost with it.
func (s *Store) restoreIfDeleted() error {
	db := s.db.Load()
	if db == nil || s.NeedsRepair() || exists(s.path()) {
		return nil
	}
	// The whole directory may be gone.
	s.versioned = false
	s.settingsFiled = false
	if err := os.MkdirAll(s.dir, dirMode); err != nil {
		return err
	}
	draft, err := os.OpenFile(s.draftPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, fileMode)
	if err != nil {
		return err
	}
	defer os.Remove(s.draftPath())
	err = s.transact(db, (*bolt.DB).View, func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(draft)
		return err
	})
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := s.installDraft(); err != nil {
		return err
	}
	s.damage = "the log was deleted while it was open, and has been written back"
	return s.Close() // the next call opens the new file
}

func unusedPath(prefix string) string {
	for n := 1; ; n++ {
		path := fmt.Sprint(prefix, n)
		if !exists(path) {
			return path
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
