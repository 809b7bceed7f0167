// Package recipe turns history and context into a predictor's features, and its
// outputs back into the problem's units. Training and the controller share it.
package recipe

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/network"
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

// Shape gives the predictor's dimensions for one decision. The predictor runs once for each row, so
// one small network can serve every item or slot.
type Shape struct {
	Rows, Inputs, Outputs int
	// Predicted is how many values Restore writes. 0 means Rows × Outputs.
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

// Reader computes the features of one decision at a time. It allocates nothing unless an input is
// missing.
type Reader interface {
	// Read writes Rows × Inputs features. It fills in missing inputs where it reasonably can, and
	// otherwise returns an error. missing has an entry for each input filled in: a series' name for a
	// plan, or a sentence for a request. It is valid until the next call.
	Read(features []float32, input Input) (missing []string, err error)
	// Restore turns the Rows × Outputs outputs for the last Read into the problem's units.
	Restore(prediction []float64, outputs []float32)
}

// A TableReader can also give its features in a form that a network runs faster.
type TableReader interface {
	// ReadTable is Read. The table is valid until the next call.
	ReadTable(input Input) (table *network.Table, missing []string, err error)
}

// MissingError says that too much of these series is missing to make a decision.
type MissingError struct {
	Series []string
}

func (e *MissingError) Error() string { return "lacks " + strings.Join(e.Series, ", ") }

// Parse reads the named recipe from its JSON. The recipe is a Context, or one of the kind's own, which
// are passed as empty values.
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
