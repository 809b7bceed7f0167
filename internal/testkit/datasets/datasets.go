// Package datasets finds the public data sets that some tests and benchmarks
// read. They are kept beside the repository, in ../shared/data.
package datasets

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file in ../shared/data, and skips the test where it is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs ../shared/data/%s beside the repository", name)
	}
	return path
}

// Root returns the repository's root.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}
