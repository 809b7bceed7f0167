package workstation

import (
	"cmp"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/table"
)

// Starter is the workstation half of a kind that `edgerule init` serves.
type Starter interface {
	// Start writes the kind's own sections of a spec that trains as it is. The
	// caller puts kind and [data] before them, from outset.Data as Start leaves it.
	// What the files leave open is an error that names the flag which settles it.
	Start(draft *spec.Draft, outset *Outset) error
}

// Outset is what `edgerule init` is told.
type Outset struct {
	// Files is nil when the user gave none; a kind that needs them returns ErrNoData.
	Files *table.Files
	// Data holds the flags, and the zone that the files' headers imply.
	Data spec.Data
	// Columns is every --column: what the rule decides on, such as the price, the
	// items or the players' actions. Empty leaves the choice to the kind.
	Columns []string
	// Unit is --unit, the unit of those columns.
	Unit string
	// Warn tells the user something that does not stop the work.
	Warn func(format string, args ...any)
}

// HoldOut sets data.test_from so that the last fifth of the time from first to
// last, but no more than a year, is left for evaluation.
func (o *Outset) HoldOut(first, last time.Time) {
	const year = 365 * 24 * time.Hour
	zone, _ := spec.LoadZone("", cmp.Or(o.Data.Timezone, "UTC")) // the files were opened with it
	day := series.Midnight(last.Add(-min(last.Sub(first)/5, year)).In(zone), 0)
	if day.After(first) {
		o.Data.TestFrom = spec.Date(day.Format(time.DateOnly))
	}
}

// HoldOutRows is HoldOut for the span of the files' rows, if they have times.
func (o *Outset) HoldOutRows() error {
	rows, err := o.Files.Rows()
	if err != nil {
		return err
	}
	if times := rows.Times(); times != nil {
		o.HoldOut(slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare))
	}
	return nil
}
