// Package store is a controller's state directory: the log of decisions, the
// series with each revision that a decision saw, and the models that decided.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgerule/edgerule/internal/atomicfile"
)

const (
	formatVersion = 1
	versionFile   = "VERSION"
	databaseFile  = "log.db"
	socketFile    = "log.sock"

	lockWait = time.Second
	// growthBytes is how much the file grows at a time.
	growthBytes = 64 << 10
)

// The log's bounds, where Options leave them out, and the range of its size.
const (
	DefaultMaxAge   = 400 * 24 * time.Hour
	DefaultMaxBytes = 64 << 20
	MinBytes        = 1 << 20
	MaxBytes        = 512 << 20
)

var (
	// ErrDamaged says that the database cannot be trusted.
	ErrDamaged = errors.New("the log is damaged")

	errInUse   = errors.New("another controller is using it")
	errVersion = errors.New("this program cannot read it")
)

// Options bound the log. The zero value works.
type Options struct {
	// The oldest decisions go when they pass MaxAge, or to keep the file within MaxBytes.
	MaxAge   time.Duration
	MaxBytes int
	// Verify takes the place of this package's Verify, to run it in another process.
	Verify func(path string) error
}

// Store is the writer of a state directory. It serves one goroutine at a time.
type Store struct {
	dir     string
	options Options
	// db is nil while the database cannot be opened. The socket's goroutine reads it too.
	db       atomic.Pointer[bolt.DB]
	listener net.Listener
	setAside string
	// settings are the latest, and settingsFiled says that their file holds them.
	settings      settings
	settingsFiled bool
}

// Open opens or creates a state directory, and sets a damaged database aside. It
// fails for what an operator must put right: a wrong path or permission, a newer
// format, or a second controller. A full or failing disk shows in each later call instead.
func Open(dir string, options Options) (*Store, error) {
	options.MaxAge, options.MaxBytes = cmp.Or(options.MaxAge, DefaultMaxAge), cmp.Or(options.MaxBytes, DefaultMaxBytes)
	if options.MaxAge < 0 || options.MaxBytes < MinBytes || options.MaxBytes > MaxBytes {
		return nil, fmt.Errorf("the log needs an age above 0 and a size from %d to %d MiB", MinBytes>>20, MaxBytes>>20)
	}
	if options.Verify == nil {
		options.Verify = Verify
	}
	s := &Store{dir: dir, options: options}
	_, err := s.open()
	for _, mistake := range []error{errInUse, errVersion, fs.ErrPermission, fs.ErrNotExist, fs.ErrExist, syscall.ENOTDIR, syscall.EISDIR} {
		if errors.Is(err, mistake) {
			return nil, fmt.Errorf("the state directory %s: %w", dir, err)
		}
	}
	return s, nil
}

// SetAside returns where the latest damaged database was moved to, or "" if there was none.
func (s *Store) SetAside() string { return s.setAside }

// Close releases the directory.
func (s *Store) Close() error {
	if s.listener != nil {
		s.listener.Close()
	}
	if db := s.db.Swap(nil); db != nil {
		return db.Close()
	}
	return nil
}

func (s *Store) path() string { return filepath.Join(s.dir, databaseFile) }

func (s *Store) open() (*bolt.DB, error) {
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	if err := s.prepareDir(); err != nil {
		return nil, err
	}
	info, err := os.Stat(s.path())
	if err == nil && errors.Is(s.options.Verify(s.path()), ErrDamaged) {
		if err = s.moveAside(); err == nil {
			err = fs.ErrNotExist
		}
	}
	size := s.options.MaxBytes
	if errors.Is(err, fs.ErrNotExist) {
		err = create(s.path())
	} else if err == nil {
		size = max(size, int(min(info.Size(), MaxBytes))) // the file never shrinks
	}
	if err != nil {
		return nil, err
	}
	// Mapping it all at once means that a commit never waits for a reader.
	db, err := openDatabase(s.path(), bolt.Options{InitialMmapSize: 2 * size, MaxSize: size})
	if err != nil {
		return nil, err
	}
	db.AllocSize = growthBytes
	s.db.Store(db)
	s.listen()
	return db, nil
}

func (s *Store) prepareDir() error {
	if err := os.MkdirAll(s.dir, 0o750); err != nil {
		return err
	}
	err := checkVersion(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return atomicfile.Write(filepath.Join(s.dir, versionFile), fmt.Appendln(nil, formatVersion))
	}
	return err
}

// checkVersion refuses a newer format. A VERSION that is no number is damage, which must not stop a controller.
func checkVersion(dir string) error {
	text, err := os.ReadFile(filepath.Join(dir, versionFile))
	if version, _ := strconv.Atoi(strings.TrimSpace(string(text))); version > formatVersion {
		return fmt.Errorf("%w: its format is version %d, and this reads up to %d", errVersion, version, formatVersion)
	}
	return err
}

func openDatabase(path string, options bolt.Options) (db *bolt.DB, err error) {
	options.Timeout = lockWait
	err = guard(func() (err error) {
		db, err = bolt.Open(path, 0o640, &options)
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errInUse
	}
	return db, err
}

// create makes the database under another name first, since a power cut during bbolt's set-up leaves an unusable file.
func create(path string) error {
	draft := path + ".new"
	os.Remove(draft)
	defer os.Remove(draft)
	db, err := openDatabase(draft, bolt.Options{})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{decisionsBucket, requestsBucket, seriesBucket, stateBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return nil
	})
	if err := cmp.Or(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func (s *Store) moveAside() error {
	for n := 1; ; n++ {
		target := fmt.Sprintf("%s.damaged-%d", s.path(), n)
		if _, err := os.Lstat(target); err == nil {
			continue
		}
		if err := os.Rename(s.path(), target); err != nil {
			return err
		}
		s.setAside = target
		return nil
	}
}

// transact runs work in a transaction. If that meets damage, the database is set aside, and the next call starts a new one.
func (s *Store) transact(kind func(*bolt.DB, func(*bolt.Tx) error) error, work func(*bolt.Tx) error) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	err = guard(func() error {
		return kind(db, func(tx *bolt.Tx) error {
			defer releasePages(tx)
			return work(tx)
		})
	})
	if errors.Is(err, ErrDamaged) {
		s.db.Store(nil)
		go db.Close() // after a panic its locks may be held for ever
		return errors.Join(err, s.moveAside())
	}
	return err
}
