//go:build !gpu

package open

import (
	"strings"
	"testing"
)

func TestOpenSaysWhatToUseInstead(t *testing.T) {
	for name, want := range map[string]string{"cuda": "make build-gpu", "gpu": "cpu or cuda"} {
		_, err := Open(name)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) = %v, want an error with %q", name, err, want)
		}
	}
}
