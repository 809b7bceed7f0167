package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/train"
)

const (
	recordSuffix  = ".inputs"
	recordVersion = 1
)

// inputs holds the hashes of what a site's model is made from.
type inputs struct {
	// Spec covers its values after the overrides, and the files that it names.
	Spec string `json:"spec_sha256"`
	Data string `json:"data_sha256"`
}

// record is the file beside a site's model that says which inputs gave it.
type record struct {
	Version int `json:"version"`
	inputs
	// Model is the id of the model that the inputs gave, and Replaces that of the one before it.
	Model     string `json:"model"`
	Replaces  string `json:"replaces,omitempty"`
	Retrained bool   `json:"retrained,omitempty"`
}

// readRecord returns the site's record if it is about m, or about a model that m was retrained from. Otherwise it is empty.
func readRecord(site Site, m *model.Model) (record, error) {
	var r record
	text, _ := os.ReadFile(site.Model + recordSuffix)
	readable := json.Unmarshal(text, &r) == nil
	switch {
	case r.Version > recordVersion:
		return record{}, fmt.Errorf("%s%s was written by a newer edgerule", site.Model, recordSuffix)
	case readable && m != nil && (m.ID() == r.Model || m.ID() != r.Replaces && m.Parts().Provenance.RetrainedFrom != ""):
		return r, nil
	}
	return record{}, nil
}

func writeRecord(site Site, r record, before, after *model.Model) error {
	r.Version = recordVersion
	r.Model = after.ID()
	if before != nil {
		r.Replaces = before.ID()
	}
	return atomicfile.WriteFrom(site.Model+recordSuffix, func(w io.Writer) error { return json.NewEncoder(w).Encode(r) })
}

func hashInputs(site Site, document *spec.Document) (inputs, error) {
	p, err := model.ParseProblem(document)
	if err != nil {
		return inputs{}, err
	}
	values, err := toml.Marshal(p)
	if err != nil {
		return inputs{}, err
	}
	var named []string
	kind, namesFiles := train.KindOf(p).(train.SpecFiler)
	if namesFiles {
		named = kind.SpecFiles(train.Job{Problem: p, SpecDir: filepath.Dir(site.Spec)})
	}
	specHash, specErr := hashFiles(values, named, site.Model)
	dataHash, dataErr := hashFiles(nil, site.Data, site.Model)
	return inputs{specHash, dataHash}, cmp.Or(specErr, dataErr)
}

// hashFiles returns the hash of text and the files that patterns match. Their names count, since series.NAME.file chooses by them.
func hashFiles(text []byte, patterns []string, output string) (string, error) {
	all := sha256.New()
	all.Write(text)
	for _, pattern := range patterns {
		paths, err := table.Expand([]string{pattern})
		if err != nil {
			return "", err
		}
		for _, path := range paths {
			if filepath.Clean(path) == filepath.Clean(output) {
				return "", fmt.Errorf("%s is an input, and would be overwritten by the model", path)
			}
			sum, err := hashFile(path)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(all, "%q %x\n", filepath.Base(path), sum)
		}
	}
	return hex.EncodeToString(all.Sum(nil)), nil
}

func hashFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; name a folder's files as in %q", path, filepath.Join(path, "*.csv"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
