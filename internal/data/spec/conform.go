package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/support/safetext"
)

// conform checks a TOML value against the Go type that will hold it, so that errors can name the
// spec's keys. It returns the value converted for that type.
func conform(value any, want reflect.Type, key string) (any, error) {
	switch want.Kind() {
	case reflect.Pointer:
		return conform(value, want.Elem(), key)
	case reflect.Struct, reflect.Map:
		return conformTable(value, want, key)
	case reflect.Slice:
		return conformArray(value, want.Elem(), key)
	case reflect.String:
		return conformText(value, key)
	case reflect.Bool:
		_, ok := value.(bool)
		if !ok {
			return nil, Invalid(key, "must be true or false, not %s", describe(value))
		}
	case reflect.Float32, reflect.Float64:
		number, ok := toNumber(value)
		if !ok || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, Invalid(key, "must be a number, not %s", describe(value))
		}
	case reflect.Int, reflect.Int64, reflect.Uint64:
		return conformWhole(value, want, key)
	}
	return value, nil
}

func conformTable(value any, want reflect.Type, key string) (any, error) {
	table, ok := value.(map[string]any)
	if !ok && want == reflect.TypeFor[Term]() {
		table = map[string]any{"column": value}
		ok = true
	}
	if !ok {
		return nil, Invalid(key, "must be a section, such as [%s], not %s", key, describe(value))
	}
	fields := fieldTypes(want)
	conformed := make(map[string]any, len(table))
	for _, written := range slices.Sorted(maps.Keys(table)) {
		name := strings.ToLower(written)
		field := fields[name]
		if want.Kind() == reflect.Map {
			name = written
			field = want.Elem()
		}
		if field == nil {
			nearest := Nearest(name, slices.Sorted(maps.Keys(fields)))
			return nil, unknownKey{Invalid(join(key, written), "is not a known key; the nearest is %s", join(key, nearest)), name}
		}
		_, twice := conformed[name]
		if twice {
			return nil, Invalid(join(key, written), "is given twice")
		}
		var err error
		conformed[name], err = conform(table[written], field, join(key, written))
		if err != nil {
			return nil, err
		}
	}
	return conformed, nil
}

// unknownKey is the error for a key that its section does not have. name is the key's last part.
type unknownKey struct {
	error
	name string
}

func (u unknownKey) Unwrap() error { return u.error }

// pointToSection says where an unknown key belongs, if other sections of the document's type have it.
func pointToSection(err error, document reflect.Type) error {
	var unknown unknownKey
	if !errors.As(err, &unknown) {
		return err
	}
	var sections []string
	for name, section := range fieldTypes(document) {
		if name == unknown.name && section.Kind() == reflect.String {
			return fmt.Errorf("%w, and %s belongs above the first section", err, name)
		}
		header := "[" + name + "]"
		switch section.Kind() {
		case reflect.Map:
			header = "[" + name + ".NAME]"
			section = section.Elem()
		case reflect.Slice:
			header = "[" + header + "]"
			section = section.Elem()
		case reflect.Pointer:
			section = section.Elem()
		}
		if fieldTypes(section)[unknown.name] != nil {
			sections = append(sections, header)
		}
	}
	slices.Sort(sections)
	if sections == nil {
		return err
	}
	return fmt.Errorf("%w, and %s belongs under %s", err, unknown.name, strings.Join(sections, " or "))
}

func conformArray(value any, element reflect.Type, key string) (any, error) {
	_, isTable := value.(map[string]any)
	if isTable { // its keys have their places without a number
		conformed, err := conform(value, element, key)
		return []any{conformed}, err
	}
	array, ok := value.([]any)
	if !ok {
		array = []any{value} // one value where a list may stand
	}
	conformed := make([]any, len(array))
	for i := range array {
		var err error
		conformed[i], err = conform(array[i], element, join(key, strconv.Itoa(i+1)))
		if err != nil {
			return nil, err
		}
	}
	return conformed, nil
}

func conformText(value any, key string) (any, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case int64, toml.LocalDate, toml.LocalTime, toml.LocalDateTime:
		return fmt.Sprint(value), nil
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 64), nil
	case time.Time:
		return value.Format(time.RFC3339), nil
	}
	return nil, Invalid(key, "must be text in quotes, not %s", describe(value))
}

func conformWhole(value any, want reflect.Type, key string) (any, error) {
	whole, ok := value.(int64)
	number, isFloat := value.(float64)
	if isFloat && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		whole = int64(number)
		ok = true
	}
	switch {
	case !ok:
		return nil, Invalid(key, "must be a whole number, not %s", describe(value))
	case want.Kind() == reflect.Uint64 && whole < 0:
		return nil, Invalid(key, "must not be negative")
	case want.Kind() == reflect.Int && whole != int64(int32(whole)):
		return nil, Invalid(key, "is too large")
	}
	return whole, nil
}

func toNumber(value any) (float64, bool) {
	whole, ok := value.(int64)
	if ok {
		return float64(whole), true
	}
	number, ok := value.(float64)
	return number, ok
}

// fieldTypes returns a struct's TOML keys, with those of the structs that it embeds.
func fieldTypes(t reflect.Type) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

func describe(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("the text %.40q", safetext.WithoutPasswords(value))
	case map[string]any:
		return "a section"
	case []any:
		return "a list"
	}
	return fmt.Sprint(value)
}

// Nearest returns the choice that a misspelt word most likely meant.
func Nearest(word string, choices []string) string {
	const longestWord = 100
	word = strings.ToLower(word[:min(len(word), longestWord)])
	nearest := ""
	least := math.MaxInt
	for _, choice := range choices {
		distance := 2 * levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if strings.HasPrefix(choice, word+"_") { // the unit was left out
			distance = 1
		}
		if distance < least {
			nearest = choice
			least = distance
		}
	}
	return nearest
}

// OneOf sets *value to the choice that it spells in any letter case, or returns an error that lists them.
func OneOf[T ~string](key string, value *T, choices ...T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(string(*value)), string(choice)) {
			*value = choice
			return nil
		}
		names[i] = strconv.Quote(string(choice))
	}
	if *value == "" {
		return Invalid(key, "is missing: give one of %s", strings.Join(names, ", "))
	}
	return Invalid(key, "must be one of %s, not %.40q", strings.Join(names, ", "), *value)
}

// Within returns an error unless low ≤ value ≤ high.
func Within[T int | float64](key string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return Invalid(key, "must be from %v to %v, not %v", low, high, value)
}

// Positive is Within for a key that is required, and is 0 if it was left out.
func Positive(key string, value, low, high float64) error {
	if value <= 0 {
		return Invalid(key, "must be given, and above 0")
	}
	return Within(key, value, low, high)
}
