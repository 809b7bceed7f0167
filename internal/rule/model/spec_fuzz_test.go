package model

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// FuzzSpecOfEachKind starts from the examples. What is accepted must be usable.
func FuzzSpecOfEachKind(f *testing.F) {
	paths, _ := filepath.Glob("../../../examples/*.toml")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		document, err := spec.Parse("spec.toml", text)
		if err != nil {
			return
		}
		p, err := ParseProblem(document)
		if err != nil {
			return
		}
		if len(p.Sources()) > 0 && p.Step() <= 0 || p.Shared().Zone() == nil {
			t.Fatalf("it has the step %v in the zone %v", p.Step(), p.Shared().Zone())
		}
		if m, err := New(Parts{Problem: p, Decoder: "solve"}); err == nil {
			_ = decide(t, m) // an error is a proper answer
		}
	})
}
