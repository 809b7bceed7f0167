package secretfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s3cret")
	for saved, want := range map[string]string{
		"pä \n":                         "pä \n",
		"\ufeffpä":                      "pä",
		"\xff\xfep\x00\xe4\x00":         "pä",
		"p\xe4":                         "p\xe4",
		strings.Repeat("p", maxBytes+1): "",
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Read(path)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%.20q is read as %.20q, with the error %v", saved, got, err)
		}
	}
}

func TestAnErrorLeavesOutThePath(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "s3cret")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{folder, folder + "-absent"} {
		_, err := Read(path)
		if err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got the error %v", err)
		}
	}
}
