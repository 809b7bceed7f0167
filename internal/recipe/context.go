package recipe

import (
	"errors"
	"time"
)

// Context is the recipe that reads a request's context and nothing else.
type Context struct {
	Fields
	// Output j, in the problem's units, is Centers[j] + Scales[j]·(the predictor's output j).
	Centers []float64 `json:"centers"`
	Scales  []float64 `json:"scales"`
}

// Name implements Recipe.
func (*Context) Name() string { return "context" }

// Validate implements Recipe.
func (c *Context) Validate() error {
	if len(c.Centers) != len(c.Scales) {
		return errors.New("its centers and scales differ in number")
	}
	return c.Fields.Validate()
}

// Shape implements Recipe. Without fields there is one feature, which is always 0.
func (c *Context) Shape() Shape {
	return Shape{Rows: 1, Inputs: max(1, c.Width()), Outputs: len(c.Centers)}
}

// Lookback implements Recipe.
func (*Context) Lookback() time.Duration { return 0 }

// NewReader implements Recipe.
func (c *Context) NewReader() Reader { return &contextReader{recipe: c} }

type contextReader struct {
	recipe *Context
	notes  []string
}

func (r *contextReader) Read(features []float32, input Input) (lacks []string, err error) {
	r.notes, err = r.recipe.Read(features, input.Context, r.notes[:0])
	return r.notes, err
}

func (r *contextReader) Restore(prediction []float64, outputs []float32) {
	for j, output := range outputs {
		prediction[j] = r.recipe.Centers[j] + r.recipe.Scales[j]*float64(output)
	}
}
