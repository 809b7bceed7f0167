package push

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/inert"
	"github.com/edgerule/edgerule/internal/update"
)

// Describe puts a result in words.
func Describe(r update.Result) string {
	if r.Reason == "" {
		return inert.Line(fmt.Sprintf("%s, and runs model %s", r.Outcome, r.Model))
	}
	return inert.Line(fmt.Sprintf("%s, and runs model %s: %s", r.Outcome, r.Model, r.Reason))
}
