package update

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

const (
	folderName    = "updates"
	ledgerFile    = "state.json"
	ledgerVersion = 1
)

var errLedgerNewer = errors.New("a newer edgeruled wrote it")

// ledger says which model runs. Replacing its file is the one step that commits
// an update or a rollback, so a power cut leaves the old state or the new.
type ledger struct {
	Version int `json:"version"`
	// Configured is the model that the controller was started with when the updates came.
	Configured string `json:"configured"`
	// Newest is when the last order that was obeyed had been signed.
	Newest time.Time `json:"newest,omitzero"`
	// Models are the running one and the one before it. After them comes the configured one.
	Models []entry `json:"models"`
	// Starts counts the starts in a row, on trial, that ended soon and without a clean stop.
	Starts int                   `json:"starts,omitempty"`
	Last   protocol.UpdateResult `json:"last,omitzero"`
}

// entry is a model that came over the network.
type entry struct {
	ID string `json:"id"`
	// Key is the fingerprint of its signer.
	Key    string    `json:"key"`
	Since  time.Time `json:"since"`
	Proven bool      `json:"proven,omitempty"`
}

func (l ledger) onTrial() bool { return len(l.Models) > 0 && !l.Models[0].Proven }

// withRunning returns the ledger with a changed entry for the running model.
func (l ledger) withRunning(change func(*entry)) ledger {
	l.Models = slices.Clone(l.Models)
	if len(l.Models) > 0 {
		change(&l.Models[0])
	}
	return l
}

// folder is the part of a state directory that holds the ledger and its models.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.Base(name)) }

func modelFile(id string) string { return id + ".edgerule" }

func (f folder) read() (l ledger, err error) {
	text, err := os.ReadFile(f.path(ledgerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &l)
	}
	switch {
	case l.Version > ledgerVersion:
		err = errLedgerNewer
	case err == nil && l.Version < 1:
		err = errors.New("it has no version")
	}
	if err != nil {
		return ledger{}, fmt.Errorf("%s cannot be read: %w", f.path(ledgerFile), err)
	}
	return l, nil
}

func (f folder) write(l ledger) error {
	l.Version = ledgerVersion
	text, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return f.put(ledgerFile, text)
}

func (f folder) put(name string, data []byte) error {
	if err := os.Mkdir(string(f), 0o700); err == nil {
		if parent, err := os.Open(filepath.Dir(string(f))); err == nil {
			_ = parent.Sync() // or a power cut could lose the new folder; not every system can
			parent.Close()
		}
	}
	return atomicfile.Write(f.path(name), data)
}

func (f folder) load(id string) (*model.Model, error) {
	m, err := model.Load(f.path(modelFile(id)))
	if err == nil && m.ID() != id {
		return nil, fmt.Errorf("%s holds another model", f.path(modelFile(id)))
	}
	return m, err
}

// sweep removes the models that the ledger on the disk does not name, and what a power cut left half written.
func (f folder) sweep() {
	l, err := f.read()
	if err != nil {
		return
	}
	files, _ := os.ReadDir(string(f))
	for _, file := range files {
		name := file.Name()
		if name != ledgerFile && !slices.ContainsFunc(l.Models, func(e entry) bool { return modelFile(e.ID) == name }) {
			os.Remove(f.path(name))
		}
	}
}
