package train

import (
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// FirstSpec returns a commented spec for the files at paths, once it has
// prepared them for training by that spec. The kind must be a Starter.
func FirstSpec(name string, kind Kind, paths []string, outset InitOptions) (string, error) {
	if len(paths) > 0 {
		var err error
		outset.Files, err = table.Open(paths, outset.Data)
		if err != nil {
			return "", err
		}
		outset.Data.Timezone = outset.Files.AdoptZone()
		outset.Data.DateOrder = outset.Files.DateOrder()
		if err := outset.Files.CheckFlagsApply(); err != nil {
			return "", err
		}
	}
	var head, body spec.Draft
	if err := kind.(Starter).Start(&body, &outset); err != nil {
		return "", err
	}
	head.Comment("A first spec, written by edgerule init. Next:")
	head.Comment("  edgerule train SPEC%s -o %s.edgerule", dataFlags(paths), name)
	head.Comment("  edgerule evaluate %s.edgerule%s --report report.html", name, dataFlags(paths))
	head.Blank()
	head.Key("kind", name, "")
	if outset.Files != nil {
		head.Section("data")
		head.DataKeys(outset.Data)
	}
	text := head.String() + body.String()
	return text, rehearse(text, kind, outset)
}

func dataFlags(paths []string) string {
	var flags strings.Builder
	for _, path := range paths {
		flags.WriteString(" --data " + table.ShellWord(path))
	}
	return flags.String()
}

// rehearse finds now what would stop training later, and shows what the spec reads.
func rehearse(text string, kind Kind, outset InitOptions) error {
	document, err := spec.Parse("the spec", []byte(text))
	if err != nil {
		return err
	}
	job := Job{Files: outset.Files, Warn: outset.Warn}
	job.Problem, err = model.ParseProblem(document)
	if err != nil {
		return err
	}
	_, err = kind.Candidates(job)
	if err != nil {
		return fmt.Errorf("a first spec would not train: %w", err)
	}
	if job.Files == nil {
		return nil
	}
	job.TellFileWarnings()
	return explain(kind, job, outset)
}
