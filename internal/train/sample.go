package train

import (
	"io"

	"github.com/spf13/pflag"
)

// MaxRows is the most rows that a sample may have.
const MaxRows = 10_000_000

// Generator is one NAME of `edgerule sample`.
type Generator struct {
	Name, Summary string
	DefaultRows   int
	// Flags adds the generator's own flags, and returns the function that writes the CSV with them.
	Flags func(*pflag.FlagSet) Writer
}

// Writer writes rows of CSV, the same for the same seed.
type Writer func(w io.Writer, rows int, seed uint64) error
