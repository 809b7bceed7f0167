// Package fleet reads the manifest that lists a fleet's sites, and trains their models.
// Each site is written as soon as it is finished, and its failure stops no other.
package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const (
	// MaxSites is the number of sites that a manifest may list.
	MaxSites = 20_000

	idMark       = "{id}"
	defaultModel = "models/" + idMark + ".edgerule"
)

// manifest is the file as it is written.
type manifest struct {
	Defaults settings `toml:"defaults"`
	Sites    []entry  `toml:"site"`
}

// settings are the keys that [defaults] and [[site]] share.
type settings struct {
	Spec  string         `toml:"spec"`
	Data  *[]string      `toml:"data"`
	Model string         `toml:"model"`
	Set   map[string]any `toml:"set"`
}

// entry is a [[site]] section: one site, or several that differ only in their id.
type entry struct {
	IDs []string `toml:"id"`
	settings
}

// Load returns the sites of the manifest at path, in its order. It opens none of the files that they name.
func Load(path string) ([]Site, error) {
	document, err := spec.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var m manifest
	if err := document.Decode(&m); err != nil {
		return nil, err
	}
	sites, err := m.sites(document, filepath.Dir(path))
	return sites, document.Locate(err)
}

func (m manifest) sites(document *spec.Document, folder string) ([]Site, error) {
	var sites []Site
	// Some file systems ignore letter case, so these do too.
	ids := map[string]bool{}
	models := map[string]string{}
	shared := overridesOf(m.Defaults.Set, "defaults.set")
	for i, e := range m.Sites {
		key := fmt.Sprint("site.", i+1)
		if len(e.IDs) == 0 {
			return nil, spec.Invalid(key+".id", `is missing: give the controller's id, or a list such as ["north", "south"]`)
		}
		overrides := maps.Clone(shared)
		maps.Copy(overrides, overridesOf(e.Set, key+".set"))
		for _, id := range e.IDs {
			site := e.withDefaults(m.Defaults).site(id, folder, overrides)
			site.manifest = document
			model := strings.ToLower(site.Model)
			switch {
			case len(sites) == MaxSites:
				return nil, spec.Invalid(key, "passes the limit of %d sites", MaxSites)
			case !isID(id):
				return nil, spec.Invalid(key+".id", `names a topic and files, so it needs 1 to 128 characters without any of / \ + # * ? [, and no dot or space at either end, not %.40q`, id)
			case ids[strings.ToLower(id)]:
				return nil, spec.Invalid(key+".id", "lists %q a second time", id)
			case models[model] != "":
				return nil, spec.Invalid(key+".model", "is %s for both %s and %s: put %s in it", site.Model, models[model], id, idMark)
			}
			ids[strings.ToLower(id)] = true
			models[model] = id
			sites = append(sites, site)
		}
	}
	if len(sites) == 0 {
		return nil, spec.Invalid("site", `is missing: list the sites as [[site]] sections, each with id = "NAME"`)
	}
	return sites, nil
}

func isID(id string) bool {
	return spec.IsTopicLevel(id) && !strings.ContainsAny(id, `\*?[`) && strings.Trim(id, ". ") == id
}

// withDefaults fills in the keys that s leaves out.
func (s settings) withDefaults(defaults settings) settings {
	return settings{Spec: cmp.Or(s.Spec, defaults.Spec), Data: cmp.Or(s.Data, defaults.Data), Model: cmp.Or(s.Model, defaults.Model, defaultModel)}
}

func (s settings) site(id, folder string, overrides map[string]override) Site {
	resolve := func(path string) string {
		path = strings.ReplaceAll(path, idMark, id)
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(folder, path)
	}
	site := Site{ID: id, Spec: resolve(s.Spec), Model: resolve(s.Model), overrides: overrides}
	for _, pattern := range spec.Or(s.Data, nil) {
		site.Data = append(site.Data, resolve(pattern))
	}
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		site.Set = append(site.Set, overrides[key].assignment(id))
	}
	return site
}
