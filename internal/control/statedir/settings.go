package statedir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	bolt "go.etcd.io/bbolt"
)

const settingsFile = "settings.json"

// settings are what the operator has set. They are kept twice, in a file and in
// the database, so that either can be lost. The higher revision is the later one.
type settings struct {
	Revision uint64          `json:"revision"`
	Values   json.RawMessage `json:"values"`
}

// saveSettings writes the settings file if it does not hold values yet. Nil keeps the present values.
func (s *Store) saveSettings(values []byte) error {
	if values != nil && !bytes.Equal(values, s.settings.Values) {
		s.settings = settings{Revision: s.settings.Revision + 1, Values: values}
		s.settingsFiled = false
	}
	if s.settingsFiled || s.settings.Values == nil {
		return nil
	}
	err := writeChecked(filepath.Join(s.dir, settingsFile), s.settings)
	s.settingsFiled = err == nil
	return err
}

// loadSettings returns the later of the file's settings and the database's.
func (s *Store) loadSettings(inDatabase settings) []byte {
	var inFile settings
	err := readChecked(filepath.Join(s.dir, settingsFile), &inFile)
	s.settingsFiled = err == nil && inFile.Revision >= inDatabase.Revision
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		outcome := "the log's copy is used"
		if inDatabase.Values == nil {
			outcome = "the log has no copy: send the reserve, the limits and the override again"
		}
		s.damage = strings.TrimSpace(fmt.Sprintf("%s cannot be read (%v), and %s. %s", settingsFile, err, outcome, s.damage))
	}
	s.settings = inDatabase
	if s.settingsFiled {
		s.settings = inFile
	}
	return s.settings.Values
}

func (s settings) put(tx *bolt.Tx) error {
	if s.Values == nil {
		return nil
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return tx.Bucket(stateBucket).Put(settingsKey, seal(text))
}

// settingsIn returns the database's copy, or the zero value if it has no sound one.
func settingsIn(tx *bolt.Tx) settings {
	var found settings
	if decodeJSON(tx.Bucket(stateBucket).Get(settingsKey), &found) == nil {
		return found
	}
	// Version 1 kept them within the controller's state.
	var state struct {
		Orders json.RawMessage `json:"orders"`
	}
	if decodeJSON(tx.Bucket(stateBucket).Get(stateKey), &state) == nil {
		return settings{Values: state.Orders}
	}
	return settings{}
}
