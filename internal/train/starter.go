package train

import (
	"io"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
)

// Starter is the training side of a kind that `edgerule init` serves.
type Starter interface {
	// Start writes the kind's own sections of a spec that trains as it is. The
	// caller puts kind and [data] before them, from options.Data as Start leaves it.
	// If the files are ambiguous, the error names the flag that decides.
	Start(draft *spec.Draft, options *InitOptions) error
}

// InitOptions is what `edgerule init` is told.
type InitOptions struct {
	// Files is nil when the user gave none; a kind that needs them returns ErrNoData.
	Files *table.Files
	// Data holds the flags, and the zone that the files' headers imply.
	Data spec.Data
	// Columns is every --column: what the rule decides on, such as the price, the
	// items or the players' actions. Empty leaves the choice to the kind.
	Columns []string
	// Unit is --unit, the unit of those columns.
	Unit string
	// CountRows is --count-rows: a row is one unit sold.
	CountRows bool
	// Series and SeriesUnits are --series and --series-unit: the column and the unit of a series, by its name.
	Series, SeriesUnits map[string]string
	// Findings is set by Start: what it guessed, in words for the user to check. Log gets them, unless it is nil.
	Findings []string
	Log      io.Writer
	// Warn tells the user something that does not stop the work.
	Warn func(format string, args ...any)
}
