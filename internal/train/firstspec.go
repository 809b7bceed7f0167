package train

import (
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// FirstSpec returns a commented spec for the files at paths, and checks that it
// would train on them. The kind must be a Starter.
func FirstSpec(name string, kind Kind, paths []string, options InitOptions) (string, error) {
	if len(paths) > 0 {
		var err error
		options.Files, err = table.Open(paths, options.Data)
		if err != nil {
			return "", err
		}
		options.Data.Timezone = options.Files.AdoptZone()
		options.Data.DateOrder = options.Files.DateOrder()
		if err := options.Files.CheckFlagsApply(); err != nil {
			return "", err
		}
	}
	var head, body spec.Draft
	if err := kind.(Starter).Start(&body, &options); err != nil {
		return "", err
	}
	head.Comment("A first spec, written by edgerule init. Next:")
	head.Comment("  edgerule train SPEC%s -o %s.edgerule", dataFlags(paths), name)
	head.Comment("  edgerule evaluate %s.edgerule%s --report report.html", name, dataFlags(paths))
	head.Blank()
	head.Key("kind", name, "")
	if options.Files != nil {
		head.Section("data")
		head.DataKeys(options.Data)
	}
	text := head.String() + body.String()
	return text, checkFirstSpec(text, kind, options)
}

func dataFlags(paths []string) string {
	var flags strings.Builder
	for _, path := range paths {
		flags.WriteString(" --data " + table.ShellWord(path))
	}
	return flags.String()
}

// checkFirstSpec prepares the files for training, and shows the user what the spec reads.
func checkFirstSpec(text string, kind Kind, options InitOptions) error {
	document, err := spec.Parse("the spec", []byte(text))
	if err != nil {
		return err
	}
	job := Job{Files: options.Files, Warn: options.Warn}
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
	return explain(kind, job, options)
}
