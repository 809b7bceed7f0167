package spec

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest TOML document that is read.
const MaxBytes = 4 << 20

// Document is parsed TOML that remembers where each key came from.
type Document struct {
	name   string
	tree   map[string]any
	places map[string]string
}

// ReadFile parses the TOML file at path.
func ReadFile(path string) (*Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse parses TOML text, which messages call name.
func Parse(name string, text []byte) (*Document, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxBytes>>20)
	}
	places, err := keyPlaces(name, text)
	if err != nil {
		return nil, err
	}
	d := &Document{name: name, tree: map[string]any{}, places: places}
	if err := toml.Unmarshal(text, &d.tree); err != nil {
		return nil, syntaxError(name, text, err)
	}
	return d, nil
}

// Set overrides keys, each given as "section.key=value". The value is TOML, or else plain text.
func (d *Document) Set(assignments ...string) error {
	for _, assignment := range assignments {
		if err := d.SetBy("--set", assignment); err != nil {
			return err
		}
	}
	return nil
}

// SetBy is Set for one assignment, which messages say came from flag.
func (d *Document) SetBy(flag, assignment string) error {
	key, text, found := strings.Cut(assignment, "=")
	key = strings.TrimSpace(key)
	text = strings.TrimSpace(text)
	if !found || key == "" {
		return fmt.Errorf("%s %s: want key=value, such as train.epochs=20", flag, assignment)
	}
	var parsed struct{ Value any }
	if err := toml.Unmarshal([]byte("Value="+text), &parsed); err != nil {
		parsed.Value = text
	}
	path := strings.Split(key, ".")
	var node any = d.tree
	for i, part := range path {
		here := strings.ToLower(strings.Join(path[:i+1], "."))
		_, known := d.places[here]
		if !known || i == len(path)-1 {
			d.places[here] = flag + " " + assignment
		}
		if i == len(path)-1 && assign(node, part, parsed.Value) {
			return nil
		}
		node = descend(node, part)
		if node == nil {
			break
		}
	}
	return fmt.Errorf("%s %s: the spec has no section for %s", flag, assignment, key)
}

// Clone returns a copy whose keys can be set without changing d.
func (d *Document) Clone() *Document {
	return &Document{name: d.name, tree: cloneNode(d.tree).(map[string]any), places: maps.Clone(d.places)}
}

// Text returns a top-level string or number as text, or "" if there is none.
func (d *Document) Text(key string) string {
	value, _ := conformText(d.tree[spelling(d.tree, key)], key)
	text, _ := value.(string)
	return text
}

// Has reports whether a top-level key is given.
func (d *Document) Has(key string) bool { return d.tree[spelling(d.tree, key)] != nil }

// Decode fills target, a pointer to a struct that holds the defaults. A key
// that target lacks, or a value of the wrong type, is an error with its place.
func (d *Document) Decode(target any) error {
	tree, err := conform(d.tree, reflect.TypeOf(target), "")
	if err != nil {
		return d.Locate(pointToSection(err, reflect.TypeOf(target).Elem()))
	}
	text, err := toml.Marshal(tree)
	if err == nil {
		err = toml.Unmarshal(text, target)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	return nil
}

// KeyError says what is wrong with a key. Keys are dotted, and count the
// entries of an array from 1: "battery.charge_kw", "resource.2.limit".
type KeyError struct {
	Key, Cause string
}

func (e *KeyError) Error() string { return e.Key + " " + e.Cause }

// Invalid returns a KeyError. The message is the key followed by the cause, so write the cause as the
// rest of a sentence.
func Invalid(key, format string, args ...any) error {
	return &KeyError{Key: key, Cause: fmt.Sprintf(format, args...)}
}

// Locate prefixes a KeyError with the file and line of its key, or of its section. It returns other
// errors unchanged.
func (d *Document) Locate(err error) error {
	var invalid *KeyError
	if !errors.As(err, &invalid) {
		return err
	}
	return fmt.Errorf("%s: %w", d.Place(invalid.Key), err)
}

// Place returns the file and line of a dotted key, or else of its section.
func (d *Document) Place(key string) string {
	key = strings.ToLower(key)
	for key != "" {
		place, ok := d.places[key]
		if ok {
			return place
		}
		key = key[:max(0, strings.LastIndex(key, "."))]
	}
	return d.name
}
