package train

import (
	"errors"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
)

// ErrNoData says that the work needs files, and the user gave none.
var ErrNoData = errors.New("this rule is learnt from history: give it with --data FILE")

// ReadSeries reads each [series] section of the spec from the files. With
// partial, a series that they lack is a warning, as long as they have another. A fault in them is still an error.
func (j Job) ReadSeries(partial bool, screenOf func(name string) table.Screen) (*series.History, error) {
	if j.Files == nil {
		return nil, ErrNoData
	}
	shared := j.Problem.Shared()
	history := series.NewHistory(shared.Zone(), j.Problem.Sources())
	var absent []error
	for _, source := range shared.Sources() {
		read, err := j.Files.ScreenedSeries(source.Name, shared.Series[source.Name], screenOf(source.Name))
		if err != nil && slices.ContainsFunc(j.Problem.Sources(), func(s series.Source) bool { return s.Optional && s.Name == source.Name }) {
			j.Warn("going on without %s: %v", source.Name, err)
			continue
		}
		if partial && table.IsAbsent(err) {
			absent = append(absent, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		*history.Series(source.Name) = *read
	}
	if len(absent) > 0 && len(absent) == len(shared.Sources()) {
		return nil, absent[0]
	}
	for _, err := range absent {
		j.Warn("%v", err)
	}
	return history, nil
}

// TellFileWarnings gives the warnings about the files, and about what was read from them so far.
func (j Job) TellFileWarnings() {
	if j.Files == nil {
		return
	}
	for _, warning := range j.Files.Warnings() {
		j.Warn("%s", warning)
	}
}
