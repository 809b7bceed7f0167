package train

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// Adviser is the training side of a kind that `edgerule decide` serves.
type Adviser interface {
	// Decide writes the decisions that the question asks for as CSV.
	Decide(w io.Writer, m *model.Model, job Job, question Question) error
}

// Question is what `edgerule decide` is asked.
type Question struct {
	// For is the day to decide for; zero leaves it to the kind.
	For time.Time
	// Context holds values as typed, which take the place of the files'.
	Context map[string]any
}

// CheckContext returns an error if the question's context has a field that is not among names.
// A field that differs only in letter case is renamed to match.
func (q Question) CheckContext(names []string) error {
	for _, name := range slices.Sorted(maps.Keys(q.Context)) {
		match := slices.IndexFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
		switch {
		case len(names) == 0:
			return fmt.Errorf("--context %s: the model reads no context", name)
		case match < 0:
			return fmt.Errorf("--context %s: the model reads no such field; the nearest is %s", name, spec.Nearest(name, names))
		case !slices.Contains(names, name):
			q.Context[names[match]] = q.Context[name]
			delete(q.Context, name)
		}
	}
	return nil
}
