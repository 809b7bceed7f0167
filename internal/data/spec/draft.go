package spec

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Draft builds the text of a commented spec. It escapes all names and texts, since they come from
// users' files. The zero value is ready to use.
type Draft struct {
	text strings.Builder
}

// String returns the TOML so far.
func (d *Draft) String() string { return d.text.String() }

// Comment writes one line of comment.
func (d *Draft) Comment(format string, args ...any) {
	d.text.WriteString(strings.TrimSpace("# "+safetext.Line(fmt.Sprintf(format, args...))) + "\n")
}

// Blank writes an empty line.
func (d *Draft) Blank() { d.text.WriteByte('\n') }

// Section begins [a.b] after an empty line.
func (d *Draft) Section(path ...string) { d.text.WriteString("\n[" + dotted(path) + "]\n") }

// Entry begins [[a.b]] after an empty line.
func (d *Draft) Entry(path ...string) { d.text.WriteString("\n[[" + dotted(path) + "]]\n") }

// SectionHint writes [a.b] as a comment, for the hints that follow it.
func (d *Draft) SectionHint(path ...string) { d.text.WriteString("# [" + dotted(path) + "]\n") }

// Key writes key = value, with a remark beside it unless that is empty. The
// value is a text, number, bool or Date, or a slice or string-keyed map of them.
func (d *Draft) Key(key string, value any, remark string) { d.line("", key, value, remark) }

// Hint writes a commented-out key that the user may want to set.
func (d *Draft) Hint(key string, value any, remark string) { d.line("# ", key, value, remark) }

func (d *Draft) line(prefix, key string, value any, remark string) {
	const remarkColumn = 30
	line := prefix + dotted([]string{key}) + " = " + literal(reflect.ValueOf(value))
	if remark != "" {
		line = fmt.Sprintf("%-*s  # %s", remarkColumn, line, safetext.Line(remark))
	}
	d.text.WriteString(line + "\n")
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func literal(value reflect.Value) string {
	var items []string
	switch value.Kind() {
	case reflect.Interface:
		return literal(value.Elem())
	case reflect.String:
		if value.Type() == reflect.TypeFor[Date]() {
			return value.String()
		}
		return quote(value.String())
	case reflect.Float32, reflect.Float64:
		return strconv.FormatFloat(value.Float(), 'g', 12, 64)
	case reflect.Slice:
		for _, item := range value.Seq2() {
			items = append(items, literal(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Map:
		pairs := map[string]string{}
		for key, item := range value.Seq2() {
			pairs[key.String()] = literal(item)
		}
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			items = append(items, dotted([]string{key})+" = "+pairs[key])
		}
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return fmt.Sprint(value)
}

// quote returns a TOML string in double quotes, as people write them. go-toml would use single quotes.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case unicode.IsControl(r):
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = append(quoted, string(r)...)
		}
	}
	return string(quoted) + `"`
}
