package convex

import (
	"slices"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// Context is the [context] section of a convex problem.
type Context struct {
	spec.Context
	// Keep lists columns that are known when deciding, however closely they follow an outcome.
	Keep []string `toml:"keep,omitempty"`
	// Calendar says whether the rule reads the weekday and season of a dated
	// file. Left out, it does where they explain an outcome, or Holidays is set.
	Calendar *bool `toml:"calendar,omitempty"`
	// Holidays names the country or region whose public holidays the rule reads.
	Holidays string `toml:"holidays,omitempty"`
}

func (c Context) validate() error {
	if _, err := holiday.Of(c.Holidays); err != nil {
		return spec.Invalid("context.holidays", "%v", err)
	}
	if c.Holidays != "" && !spec.Or(c.Calendar, true) {
		return spec.Invalid("context.holidays", "has no use while context.calendar is false")
	}
	return nil
}

// Named returns every column that the section names.
func (c Context) Named() []string {
	return slices.Concat(spec.Or(c.Columns, nil), c.Ignore, c.Categories, c.Keep)
}
