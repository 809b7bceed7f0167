// Package contexts reads the rows of users' files as the contexts of requests,
// for the kinds that decide on request.
package contexts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

const (
	// MaxFeatures bounds a context's features, since a linear fit grows with their cube.
	MaxFeatures = 2000
	// Largest is the greatest size of a number in the data; features are float32.
	Largest = 1e15
)

// Fit returns the fields that the [context] section chooses, scaled on the
// training rows. Taken lists the columns that have another use, such as the outcomes.
func Fit(rows *table.Rows, section spec.Context, taken []string, training []int, warn func(string, ...any)) (recipe.Fields, error) {
	fields := recipe.Fields{Strict: section.Strict}
	columns, err := chooseColumns(rows, section, taken)
	if err != nil {
		return fields, err
	}
	categories := newColumnSet(rows, section.Categories)
	for _, column := range columns {
		field, useless, err := fitField(rows, column, categories.has(rows, column), training)
		switch {
		case err != nil:
			return fields, err
		case useless != "":
			warn("the column %q is left out of the context: %s", column, useless)
		default:
			fields.List = append(fields.List, field)
		}
	}
	if fields.Width() > MaxFeatures {
		return fields, spec.Invalid("context.columns", "gives %d features, and the limit is %d: list the columns that matter", fields.Width(), MaxFeatures)
	}
	return fields, nil
}

// columnSet holds columns under the files' own spellings. The spec may spell a
// column otherwise, and an outcome that passed for context would be peeked at.
type columnSet map[string]bool

func newColumnSet(rows *table.Rows, columns []string) columnSet {
	set := columnSet{}
	for _, column := range columns {
		if column != "" { // a key that is not set, rather than the columns without a name
			set.add(rows, column)
		}
	}
	return set
}

func (s columnSet) add(rows *table.Rows, column string) {
	for _, label := range rows.Labels(column) {
		s[label] = true
	}
}

func (s columnSet) has(rows *table.Rows, column string) bool {
	return slices.ContainsFunc(rows.Labels(column), func(label string) bool { return s[label] })
}

func chooseColumns(rows *table.Rows, section spec.Context, taken []string) ([]string, error) {
	all := rows.Columns()
	listed := [][]string{spec.Or(section.Columns, nil), section.Ignore, section.Categories}
	for i, key := range []string{"context.columns", "context.ignore", "context.categories"} {
		for _, column := range listed[i] {
			if !rows.Has(column) {
				return nil, spec.Invalid(key, "names %.40q, which the data lacks; the nearest column is %q", column, spec.Nearest(column, all))
			}
		}
	}
	used := newColumnSet(rows, taken)
	ignored := newColumnSet(rows, section.Ignore)
	var columns []string
	for _, column := range spec.Or(section.Columns, all) {
		isTaken := used.has(rows, column)
		switch {
		case isTaken && section.Columns != nil:
			return nil, spec.Invalid("context.columns", "names %.40q, which has another use in the spec", column)
		case !isTaken && !rows.IsTime(column) && !ignored.has(rows, column):
			columns = append(columns, column)
			used.add(rows, column)
		}
	}
	return columns, nil
}

// fitField returns a column's field, or the reason why the column is useless.
func fitField(rows *table.Rows, column string, isCategory bool, training []int) (field recipe.Field, useless string, err error) {
	var notNumbers error
	if !isCategory {
		var numbers []float64
		numbers, notNumbers = rows.Numbers(column)
		if notNumbers == nil {
			return fitNumber(rows, column, numbers, training)
		}
	}
	texts, err := rows.Texts(column)
	if err != nil {
		return field, "", err
	}
	if !isCategory && mostlyNumbers(texts) {
		return field, "", fmt.Errorf("%w; if the column holds labels, list it in context.categories", notNumbers)
	}
	field, useless = fitCategories(column, texts, training)
	return field, useless, nil
}

// mostlyNumbers tells a column of numbers with a typo from a column of texts.
func mostlyNumbers(texts []string) bool {
	balance := 0
	for _, text := range texts {
		switch {
		case strings.ContainsFunc(text, unicode.IsLetter):
			balance--
		case strings.ContainsFunc(text, unicode.IsDigit):
			balance++
		}
	}
	return balance > 0
}

func fitNumber(rows *table.Rows, column string, numbers []float64, training []int) (field recipe.Field, useless string, err error) {
	known := make([]float64, 0, len(training))
	for _, row := range training {
		if math.Abs(numbers[row]) > Largest {
			return field, "", fmt.Errorf("%s: %s is %g, past the limit of %g", rows.Place(row), column, numbers[row], Largest)
		}
		if !math.IsNaN(numbers[row]) {
			known = append(known, numbers[row])
		}
	}
	if len(known) == 0 {
		return field, "the training rows leave it empty", nil
	}
	mean, deviation := stat.PopMeanStdDev(known, nil)
	field = recipe.Field{
		Name: column, Mean: float32(mean), Deviation: float32(deviation),
		Low: float32(floats.Min(known)), High: float32(floats.Max(known)),
	}
	if field.Low == field.High || !(field.Deviation > 0) {
		return field, "it never changes in the training rows", nil
	}
	return field, "", nil
}

func fitCategories(column string, texts []string, training []int) (field recipe.Field, useless string) {
	type category struct {
		text  string
		count int
	}
	var found []category
	places := map[string]int{}
	known := 0
	for _, row := range training {
		if texts[row] == "" {
			continue
		}
		key := strings.ToLower(texts[row])
		_, seen := places[key]
		if !seen {
			places[key] = len(found)
			found = append(found, category{text: texts[row]})
		}
		found[places[key]].count++
		known++
	}
	switch {
	case len(found) < 2:
		return field, "it never changes in the training rows"
	case 2*len(found) > known && len(found) > 12:
		return field, "nearly every row has a text of its own"
	}
	slices.SortFunc(found, func(a, b category) int { return cmp.Or(b.count-a.count, strings.Compare(a.text, b.text)) })
	field.Name = column
	for _, c := range found[:min(len(found), recipe.MaxCategories)] {
		field.Categories = append(field.Categories, c.text)
		field.Shares = append(field.Shares, float32(c.count)/float32(known))
	}
	return field, ""
}
