package modbus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

const (
	ledgerFile = "modbus.json"
	// saveInterval bounds how often new counts alone are saved, which spares the controller's own flash.
	saveInterval = time.Minute
)

// release is the writes that hand a device back. It holds all that they need, since the configuration may have changed by then.
type release struct {
	Device  string       `json:"device"`
	Profile string       `json:"profile"`
	Line    lineSettings `json:"line"`
	Writes  []write      `json:"writes"`
}

// flashCount counts a device's writes to flash, in all and on one day in UTC.
type flashCount struct {
	Total uint64 `json:"total"`
	Day   string `json:"day"`
	Today uint64 `json:"today"`
}

// ledger is what survives a restart, in the state directory.
type ledger struct {
	path string
	// saving is held while the file is written, so that a slow disk never holds mutex, which the controller takes.
	saving sync.Mutex

	mutex sync.Mutex
	state struct {
		// Unreleased holds a release from before a device's first command until the device has confirmed it.
		Unreleased  []*release            `json:"unreleased"`
		FlashWrites map[string]flashCount `json:"flash_writes"`
	}
	unsaved bool
	savedAt time.Time
}

// readLedger returns an empty ledger beside any error.
func readLedger(stateDir string) (*ledger, error) {
	l := &ledger{path: filepath.Join(stateDir, ledgerFile)}
	text, err := os.ReadFile(l.path)
	if err == nil {
		err = json.Unmarshal(text, &l.state)
	}
	if err == nil && slices.ContainsFunc(l.state.Unreleased, isDamaged) {
		err = errors.New("a release is incomplete")
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	return &ledger{path: l.path}, fmt.Errorf("%s cannot be read: %w", l.path, err)
}

func isDamaged(r *release) bool {
	return r == nil || slices.ContainsFunc(r.Writes, func(w write) bool { return len(w.Words) == 0 })
}

func (l *ledger) change(apply func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	apply()
	l.unsaved = true
}

// hold saves a release, or fails.
func (l *ledger) hold(r *release) error {
	l.change(func() { l.state.Unreleased = append(l.state.Unreleased, r) })
	err := l.save()
	if err != nil {
		l.drop(r)
	}
	return err
}

// drop forgets a release that has been sent.
func (l *ledger) drop(r *release) {
	l.change(func() {
		l.state.Unreleased = slices.DeleteFunc(l.state.Unreleased, func(other *release) bool { return other == r })
	})
	_ = l.save() // it is tried again, and a release that is sent twice does no harm
}

func (l *ledger) countFlashWrite(device string) {
	count := l.flashWrites(device)
	count.Total++
	count.Today++
	l.change(func() {
		if l.state.FlashWrites == nil {
			l.state.FlashWrites = map[string]flashCount{}
		}
		l.state.FlashWrites[device] = count
	})
}

func (l *ledger) flashWrites(device string) flashCount {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	count := l.state.FlashWrites[device]
	today := time.Now().UTC().Format(time.DateOnly)
	if count.Day != today {
		count.Day = today
		count.Today = 0
	}
	return count
}

// saveIfDue saves changes, unless it has just done so.
func (l *ledger) saveIfDue() error {
	l.mutex.Lock()
	due := time.Since(l.savedAt) > saveInterval
	l.mutex.Unlock()
	if !due {
		return nil
	}
	return l.save()
}

func (l *ledger) save() error {
	l.saving.Lock()
	defer l.saving.Unlock()
	l.mutex.Lock()
	if !l.unsaved {
		l.mutex.Unlock()
		return nil
	}
	text, _ := json.Marshal(l.state) // it holds only text and whole numbers
	l.unsaved = false
	l.savedAt = time.Now()
	l.mutex.Unlock()
	err := atomicfile.WritePrivate(l.path, text)
	if err != nil {
		l.change(func() {})
	}
	return err
}
