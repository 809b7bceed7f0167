package statedir

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

const leapsFile = "leaps.json"

// Leap is a step forward of the clock, with what is needed to undo it if the clock comes back.
type Leap struct {
	// From and To are the times before and after it, at the log's RunTime.
	From    time.Time     `json:"from"`
	To      time.Time     `json:"to"`
	RunTime time.Duration `json:"run_ns"`
	// State is the controller's before it.
	State json.RawMessage `json:"state"`
}

// SaveLeaps replaces the saved leaps. They have a file of their own, so that commits do not write them again.
func (s *Store) SaveLeaps(leaps []Leap) error {
	path := filepath.Join(s.dir, leapsFile)
	if len(leaps) == 0 {
		return os.RemoveAll(path)
	}
	return writeChecked(path, leaps)
}

// Leaps returns what SaveLeaps was given, or nothing if that cannot be read.
func (s *Store) Leaps() []Leap {
	var leaps []Leap
	if readChecked(filepath.Join(s.dir, leapsFile), &leaps) != nil {
		return nil
	}
	return leaps
}
