package statedir

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

const (
	modelsDir   = "models"
	modelSuffix = ".edgerule"
	keptModels  = 16
)

// ModelPath returns where a state directory keeps the model with that id.
func ModelPath(dir, id string) string {
	return filepath.Join(dir, modelsDir, filepath.Base(id)+modelSuffix)
}

// KeepModel stores a model's file, so that its decisions can be replayed. It keeps the 16 that were stored last.
func (s *Store) KeepModel(id string, file []byte) error {
	path := ModelPath(s.dir, id)
	if kept, err := os.ReadFile(path); err == nil && bytes.Equal(kept, file) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), dirMode); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	var older []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), modelSuffix) {
			older = append(older, info)
		}
	}
	slices.SortFunc(older, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range older[min(len(older), keptModels-1):] {
		os.Remove(filepath.Join(filepath.Dir(path), info.Name()))
	}
	return atomicfile.WritePrivate(path, file)
}
