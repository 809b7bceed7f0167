package recipe

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/edgerule/edgerule/internal/support/phrase"
)

// MaxCategories is how many of a text field's categories get a feature.
const MaxCategories = 64

// MaxDeviations is how many standard deviations outside the training range a number may be. Beyond
// that it is clamped.
const MaxDeviations = 10

// Field is one value of a context: a number, or a text with Categories.
type Field struct {
	Name string `json:"name"`
	// Mean and Deviation standardise a number. Low and High are the training data's range.
	Mean      float32 `json:"mean,omitempty"`
	Deviation float32 `json:"deviation,omitempty"`
	Low       float32 `json:"low,omitempty"`
	High      float32 `json:"high,omitempty"`
	// Shares says how often each of Categories came up.
	Categories []string  `json:"categories,omitempty"`
	Shares     []float32 `json:"shares,omitempty"`
}

// Fields turns a context into features. Each feature is 0 at the training data's average, and a value
// that cannot be used falls back to that average.
type Fields struct {
	List []Field `json:"fields,omitempty"`
	// Strict returns an error where that fallback would be taken.
	Strict bool `json:"strict,omitempty"`
}

// Width returns the field's number of features.
func (f *Field) Width() int { return max(1, len(f.Categories)) }

// Width returns the number of features.
func (f Fields) Width() int {
	width := 0
	for i := range f.List {
		width += f.List[i].Width()
	}
	return width
}

// Validate checks fields that came from a file.
func (f Fields) Validate() error {
	for _, field := range f.List {
		isCategory := len(field.Categories) > 0
		if len(field.Shares) != len(field.Categories) || len(field.Categories) > MaxCategories || !isCategory && field.Deviation <= 0 {
			return fmt.Errorf("the field %.40q has no valid scale", field.Name)
		}
	}
	return nil
}

// Read writes the context's features, and appends a sentence to notes for each fallback.
func (f Fields) Read(features []float32, context map[string]any, notes []string) ([]string, error) {
	var missing []string
	for i := range f.List {
		field := &f.List[i]
		dst := features[:field.Width()]
		features = features[len(dst):]
		value := context[field.Name]
		if IsBlank(value) {
			clear(dst)
			missing = append(missing, field.Name)
			continue
		}
		problem, fallback, err := field.Read(dst, value)
		switch {
		case err != nil:
			return notes, err
		case problem != "" && f.Strict:
			return notes, errors.New(problem)
		case problem != "":
			notes = append(notes, problem+": "+fallback)
		}
	}
	switch {
	case missing == nil:
		return notes, nil
	case f.Strict:
		return notes, fmt.Errorf("the context lacks %s", phrase.FirstFew(missing))
	}
	return append(notes, "the context lacks "+phrase.FirstFew(missing)+": used the average of the training data"), nil
}

// Read writes the features of a value that is not blank. If it uses a fallback, it describes the
// problem and the fallback.
func (f *Field) Read(dst []float32, value any) (problem, fallback string, err error) {
	if len(f.Categories) > 0 {
		return f.readCategory(dst, value)
	}
	number, err := Number(f.Name, value)
	if err != nil {
		return "", "", err
	}
	margin := MaxDeviations * float64(f.Deviation)
	clamped := max(float64(f.Low)-margin, min(float64(f.High)+margin, number))
	dst[0] = float32((clamped - float64(f.Mean)) / float64(f.Deviation))
	if clamped != number {
		problem = fmt.Sprintf("%s is %g, far outside the training data's %g to %g", f.Name, number, f.Low, f.High)
		return problem, fmt.Sprintf("used %.4g", clamped), nil
	}
	return "", "", nil
}

func (f *Field) readCategory(dst []float32, value any) (problem, fallback string, err error) {
	var text string
	switch value := value.(type) {
	case string:
		text = strings.TrimSpace(value)
	case float64:
		text = strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		text = strconv.FormatBool(value)
	default:
		return "", "", fmt.Errorf("%s must be a text, such as %q", f.Name, f.Categories[0])
	}
	found := slices.IndexFunc(f.Categories, func(category string) bool { return strings.EqualFold(category, text) })
	if found < 0 {
		clear(dst)
		return fmt.Sprintf("%s is %.40q, which training has not seen", f.Name, text), "used the average of its categories", nil
	}
	for i, share := range f.Shares {
		dst[i] = -2 * share
	}
	dst[found] += 2 // an even split then has a standard deviation of 1, like a number
	return "", "", nil
}

// IsBlank reports whether a context's value stands for no value.
func IsBlank(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case float64:
		return math.IsNaN(value)
	}
	return value == nil
}

// Number returns a context's value as a finite number. True and yes are 1, false and no are 0.
func Number(name string, value any) (float64, error) {
	number := math.NaN()
	switch value := value.(type) {
	case float64:
		number = value
	case int:
		number = float64(value)
	case bool:
		number = 0
		if value {
			number = 1
		}
	case string:
		text := strings.ToLower(strings.TrimSpace(value))
		switch text {
		case "true", "yes":
			number = 1
		case "false", "no":
			number = 0
		default:
			parsed, err := strconv.ParseFloat(text, 64)
			if err == nil {
				number = parsed
			}
		}
	}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%s must be a number, not %.40q", name, fmt.Sprint(value))
	}
	return number, nil
}
