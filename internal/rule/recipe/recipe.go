// Package recipe turns history and context into a predictor's features, and its
// outputs back into the problem's units. Training and the controller share it.
package recipe

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// MaxValues caps a recipe's features and its outputs, over all rows.
const MaxValues = 1 << 22

// Recipe is stored in the model file as JSON, scalers included. It is only read
// once it is valid, so goroutines may share it.
type Recipe interface {
	// Name is how a model file names it.
	Name() string
	// Validate checks a recipe that came from a file, so that reading cannot panic.
	Validate() error
	Shape() Shape
	// Lookback returns how much history it reads.
	Lookback() time.Duration
	NewReader() Reader
}

// Shape is what the predictor sees for one decision. It runs once for each of
// Rows, so one small network can serve every item or slot.
type Shape struct {
	Rows, Inputs, Outputs int
	// Predicted is how many values Restore makes of the outputs; 0 means as many.
	Predicted int
}

// Input is what a decision is made from.
type Input struct {
	// History is as of the planning time or the request.
	History series.View
	// Start is the start of the planned period; zero for a request.
	Start time.Time
	// Context is a request's values.
	Context map[string]any
}

// Reader reads one decision at a time, and allocates nothing when nothing is lacking.
type Reader interface {
	// Read writes Rows × Inputs features. It fills in what it reasonably can, and
	// returns a word on each such thing, valid until the next call: a series' name
	// for a plan, a sentence for a request. Otherwise it returns an error.
	Read(features []float32, input Input) (lacks []string, err error)
	// Restore turns the Rows × Outputs outputs for the last Read into the problem's units.
	Restore(prediction []float64, outputs []float32)
}

// LackError says that too much of these series is missing to decide.
type LackError struct {
	Series []string
}

func (e *LackError) Error() string { return "lacks " + strings.Join(e.Series, ", ") }

// Parse returns the recipe of that name from its JSON. It is a Context, or one of a kind's own, which are given empty.
func Parse(own []Recipe, name string, text []byte) (Recipe, error) {
	for _, r := range append(own, &Context{}, &Context{Calendar: &Calendar{}}) {
		if r.Name() != name {
			continue
		}
		if err := json.Unmarshal(text, r); err != nil {
			return nil, fmt.Errorf("recipe %s: %w", name, err)
		}
		if err := r.Validate(); err != nil {
			return nil, fmt.Errorf("recipe %s: %w", name, err)
		}
		return r, nil
	}
	return nil, fmt.Errorf("the recipe %.40q is unknown: a newer edgerule may have written it", name)
}

// Validate returns an error unless the shape is within the limits.
func (s Shape) Validate() error {
	if s.Rows < 1 || s.Inputs < 0 || s.Outputs < 1 || max(s.Inputs, s.Outputs) > MaxValues/s.Rows {
		return fmt.Errorf("%d rows of %d features and %d outputs are past the limit of %d values", s.Rows, s.Inputs, s.Outputs, MaxValues)
	}
	return nil
}
