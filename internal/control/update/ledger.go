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
	// Configured is the configured model at the time of the updates.
	Configured string `json:"configured"`
	// Newest is the signing time of the last order that was carried out. Anything older is a replay.
	Newest time.Time `json:"newest,omitzero"`
	// Models are the running update and the one before it. The configured model is the last resort.
	Models []entry `json:"models"`
	// Starts counts the starts in a row that crashed early while the model was on trial.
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

// push makes e the running model, and keeps one model before it.
func (l *ledger) push(e entry) {
	l.Models = append([]entry{e}, l.Models[:min(len(l.Models), 1)]...)
	l.Starts = 0
}

// dropRunning goes back to the previous model.
func (l *ledger) dropRunning() {
	l.Models = l.Models[1:]
	l.Starts = 0
}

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
		parent, err := os.Open(filepath.Dir(string(f)))
		if err == nil {
			_ = parent.Sync() // so that a power cut cannot lose the new folder; not every system supports it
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

// removeUnused removes the models that the ledger on the disk does not name, and what a power cut left half written.
func (f folder) removeUnused() {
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
