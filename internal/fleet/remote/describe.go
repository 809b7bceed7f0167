package remote

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Describe puts a result in words.
func Describe(r update.Result) string {
	if r.Reason == "" {
		return safetext.Line(fmt.Sprintf("%s, and runs model %s", r.Outcome, r.Model))
	}
	return safetext.Line(fmt.Sprintf("%s, and runs model %s: %s", r.Outcome, r.Model, r.Reason))
}
