// Package statedir is a controller's state directory: the log of decisions, the series with
// each revision that a decision saw, the operator's settings, and the models that decided.
package statedir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

const (
	// Version 2 has the settings file, and points with their series' tag. It reads version 1 as it is.
	formatVersion = 2
	versionFile   = "VERSION"
	databaseFile  = "log.db"
	socketFile    = "log.sock"

	// The log shows when people are at home, so it is its owner's alone.
	dirMode  = 0o700
	fileMode = 0o600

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
	// ErrDamaged says that a call met damage in the database. The store's next call repairs it.
	ErrDamaged = errors.New("the log is damaged")

	errInUse   = errors.New("another controller is using it")
	errVersion = errors.New("this program cannot read it")
)

// Options bound the log. The zero value works.
type Options struct {
	// The oldest decisions go when the controller has run for MaxAge since, or to keep the file within MaxBytes.
	MaxAge   time.Duration
	MaxBytes int
}

// Store is the writer of a state directory. It serves one goroutine at a time.
type Store struct {
	dir     string
	options Options
	// db is nil while the database cannot be opened. Other goroutines read it too.
	db atomic.Pointer[bolt.DB]
	// broken is the database in which a call on any goroutine last met damage.
	broken   atomic.Pointer[bolt.DB]
	listener net.Listener
	damage   string
	// versioned says that the directory's VERSION is this program's.
	versioned bool
	// settings are the latest, and settingsFiled says that their file holds them.
	settings      settings
	settingsFiled bool
}

// Open opens or creates a state directory, and repairs a damaged database. It
// fails for what an operator must put right: a wrong path or permission, a newer
// format, or a second controller. A full or failing disk shows in each later call instead.
func Open(dir string, options Options) (*Store, error) {
	options.MaxAge = cmp.Or(options.MaxAge, DefaultMaxAge)
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	if options.MaxAge < 0 || options.MaxBytes < MinBytes || options.MaxBytes > MaxBytes {
		return nil, fmt.Errorf("the log needs an age above 0 and a size from %d to %d MiB", MinBytes>>20, MaxBytes>>20)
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

// Damage describes the latest damage that was found and what became of it, or is empty.
func (s *Store) Damage() string { return s.damage }

// NeedsRepair reports whether a call, perhaps a reader's, has met damage that the next call will repair.
func (s *Store) NeedsRepair() bool { return s.broken.Load() != nil && s.broken.Load() == s.db.Load() }

// Close releases the directory.
func (s *Store) Close() error {
	if s.listener != nil {
		s.listener.Close()
		s.listener = nil
	}
	broken := s.NeedsRepair()
	db := s.db.Swap(nil)
	if db == nil {
		return nil
	}
	if broken {
		go db.Close() // after a panic its locks may be held for ever
		return nil
	}
	return db.Close()
}

func (s *Store) path() string { return filepath.Join(s.dir, databaseFile) }

// open returns the database, and first opens, creates or repairs it if need be.
func (s *Store) open() (*bolt.DB, error) {
	if s.NeedsRepair() {
		if err := s.repairOpen(); err != nil {
			return nil, err
		}
	}
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	if err := s.prepare(); err != nil {
		return nil, err
	}
	info, err := os.Stat(s.path())
	if err != nil {
		return nil, err
	}
	size := max(s.options.MaxBytes, int(min(info.Size(), MaxBytes))) // the file never shrinks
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

// repairOpen repairs the database that this store has open, and leaves the new one closed.
func (s *Store) repairOpen() error {
	file, err := os.Open(s.path())
	if err == nil {
		defer file.Close()
		err = s.repair(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	go s.db.Swap(nil).Close() // after a panic its locks may be held for ever
	return nil
}

// prepare leaves a private directory with a sound database.
func (s *Store) prepare() error {
	if err := os.MkdirAll(s.dir, dirMode); err != nil {
		return err
	}
	version, err := readVersion(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.versioned = version == formatVersion
	s.makePrivate()
	err = withFile(s.path(), func(file *os.File) error {
		err := verify(file)
		if errors.Is(err, ErrDamaged) {
			return s.repair(file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(s.writeVersion(), s.create())
	}
	return err
}

// ownNames matches what a controller keeps in its state directory.
var ownNames = regexp.MustCompile(`^(VERSION|log\.(db.*|sock)|(settings|leaps)\.json|savings\.json.*|web-token|models|updates)$`)

// makePrivate closes what is open to other users. A directory that also holds other things keeps its own mode.
// Errors are ignored: not every file system has modes, and control does not depend on them.
func (s *Store) makePrivate() {
	entries, _ := os.ReadDir(s.dir)
	shared := false
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		switch {
		case !ownNames.MatchString(entry.Name()):
			shared = true
		case entry.IsDir():
			_ = os.Chmod(path, dirMode)
		case entry.Type().IsRegular():
			_ = os.Chmod(path, fileMode)
		}
	}
	if !shared {
		_ = os.Chmod(s.dir, dirMode)
	}
}

// writeVersion keeps an older program from misreading what this one is about to write.
func (s *Store) writeVersion() error {
	if s.versioned {
		return nil
	}
	err := atomicfile.WritePrivate(filepath.Join(s.dir, versionFile), fmt.Appendln(nil, formatVersion))
	s.versioned = err == nil
	return err
}

// readVersion refuses a newer format. A VERSION that is no number is damage, which must not stop a controller.
func readVersion(dir string) (int, error) {
	text, err := os.ReadFile(filepath.Join(dir, versionFile))
	version, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if version > formatVersion {
		return 0, fmt.Errorf("%w: its format is version %d, and this reads up to %d", errVersion, version, formatVersion)
	}
	return version, err
}

func openDatabase(path string, options bolt.Options) (db *bolt.DB, err error) {
	options.Timeout = lockWait
	err = guard(func() (err error) {
		db, err = bolt.Open(path, fileMode, &options)
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errInUse
	}
	return db, err
}

// transact runs work in a transaction of db, on any goroutine, and notes damage for the next call to repair.
func (s *Store) transact(db *bolt.DB, kind func(*bolt.DB, func(*bolt.Tx) error) error, work func(*bolt.Tx) error) error {
	err := guard(func() error {
		return kind(db, func(tx *bolt.Tx) error {
			defer releasePages(tx)
			return work(tx)
		})
	})
	if errors.Is(err, ErrDamaged) {
		s.broken.Store(db)
	}
	return err
}

func (s *Store) update(work func(*bolt.Tx) error) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	return s.transact(db, (*bolt.DB).Update, work)
}

// view runs work, and if that meets damage, once more on the repaired database.
func (s *Store) view(work func(*bolt.Tx) error) error {
	once := func() error {
		db, err := s.open()
		if err != nil {
			return err
		}
		return s.transact(db, (*bolt.DB).View, work)
	}
	err := once()
	if errors.Is(err, ErrDamaged) {
		return once()
	}
	return err
}
