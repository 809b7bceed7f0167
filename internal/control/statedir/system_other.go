//go:build !linux

package statedir

import (
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"
)

func releasePages(*bolt.Tx) {}

func socketPath(dir *os.File) string { return filepath.Join(dir.Name(), socketFile) }

func syncDir(string) error { return nil }
