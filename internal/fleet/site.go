package fleet

import (
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Site is one controller, and what its model is made from. Its paths are relative to the working folder.
type Site struct {
	// ID is the controller's id in its topics.
	ID string
	// Spec is empty if the manifest names none. Pushing needs no spec.
	Spec string
	// Data holds files and globs.
	Data []string
	// Set overrides keys of the spec, each as "section.key=value".
	Set []string
	// Model is the site's model file.
	Model string

	manifest  *spec.Document
	overrides map[string]override
}

// Locate turns an error about a key that the manifest sets into one that names
// the manifest's line. It returns other errors as they are.
func (s Site) Locate(err error) error {
	if err == nil {
		return nil
	}
	for _, assignment := range s.Set {
		cause, found := strings.CutPrefix(err.Error(), "--set "+assignment+": ")
		if found {
			key, _, _ := strings.Cut(assignment, "=")
			return fmt.Errorf("%s: %s", s.manifest.Place(s.overrides[strings.ToLower(key)].origin), cause)
		}
	}
	return err
}

// override is a value for a dotted key of the spec. Origin is its own key in the manifest.
type override struct {
	key, origin string
	value       any
}

// overridesOf returns the values of a set table by their keys in lower case.
func overridesOf(set map[string]any, origin string) map[string]override {
	overrides := map[string]override{}
	var walk func(prefix string, table map[string]any)
	walk = func(prefix string, table map[string]any) {
		for name, value := range table {
			section, isSection := value.(map[string]any)
			if isSection {
				walk(prefix+name+".", section)
			} else {
				overrides[strings.ToLower(prefix+name)] = override{prefix + name, origin + "." + prefix + name, value}
			}
		}
	}
	walk("", set)
	return overrides
}

func (o override) assignment(id string) string {
	value := o.value
	template, isText := value.(string)
	if isText {
		value = strings.ReplaceAll(template, idMark, id)
	}
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"value": value}) // it came from TOML
	_, text, _ := strings.Cut(line.String(), "=")
	return o.key + "=" + strings.TrimSpace(text)
}
