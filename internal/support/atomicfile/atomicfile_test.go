//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func oldFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expect(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("holds %q, want %q (%v)", got, want, err)
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	if len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestReplacesWithoutTouchingTheOldFile(t *testing.T) {
	path := oldFile(t)
	reader, _ := os.Open(path)
	defer reader.Close()
	if err := Write(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	expect(t, path, "new")
	seen, _ := io.ReadAll(reader)
	if string(seen) != "old" {
		t.Errorf("a reader saw %q", seen)
	}
	info, _ := os.Stat(path)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("a private file became %v", info.Mode())
	}
}

func TestFailedFillKeepsTheFile(t *testing.T) {
	path, failure := oldFile(t), errors.New("failed")
	err := WriteFrom(path, func(w io.Writer) error {
		fmt.Fprint(w, "half")
		return failure
	})
	if !errors.Is(err, failure) {
		t.Error(err)
	}
	expect(t, path, "old")
}

func TestWritesThroughALink(t *testing.T) {
	path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
	if err := errors.Join(os.Symlink(path, link), Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	expect(t, path, "new")
}

func TestAppendsToARedirectedStream(t *testing.T) {
	path := oldFile(t)
	stream, _ := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	defer stream.Close()
	if err := Write(fmt.Sprintf("/dev/fd/%d", stream.Fd()), []byte("new")); err != nil {
		t.Fatal(err)
	}
	expect(t, path, "oldnew")
}

func TestErrorNamesTheUsersPath(t *testing.T) {
	folder := t.TempDir()
	for path, cause := range map[string]string{folder + "/absent/file": "no such file or directory", folder: "is a directory"} {
		err := Write(path, nil)
		if fmt.Sprint(err) != "cannot write "+path+": "+cause {
			t.Error(err)
		}
	}
}
