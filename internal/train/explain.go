package train

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Explainer is a Starter that has better figures to show than those of each --column.
type Explainer interface {
	// Explain reads the job's files by its spec, as training will.
	Explain(Job) (Explanation, error)
}

// Explanation is what a first spec makes of the files, for the user to check at a glance.
type Explanation struct {
	Lines []string
	// Uses reports whether the spec reads anything from one of the files.
	Uses func(file *table.Files) bool
}

// explain tells the user what the job's spec reads, and which files it does not.
func explain(kind Kind, job Job, options InitOptions) error {
	job = job.Quiet()
	var explanation Explanation
	var err error
	explainer, ok := kind.(Explainer)
	if ok {
		explanation, err = explainer.Explain(job)
	} else {
		explanation, err = explainColumns(job.Files, options.Columns)
	}
	if err != nil {
		return err
	}
	for _, file := range job.Files.Each() {
		if !explanation.Uses(file) {
			options.Warn("%s is not used: the spec reads none of its columns", file.Name())
		}
	}
	if options.Log != nil {
		fmt.Fprintln(options.Log, "Check that this is what your files say:")
		for _, line := range slices.Concat(options.Findings, explanation.Lines) {
			fmt.Fprintln(options.Log, "  "+safetext.Line(line))
		}
	}
	return nil
}

func explainColumns(files *table.Files, wanted []string) (Explanation, error) {
	const shown = 10
	rows, err := files.Rows()
	if err != nil {
		return Explanation{}, err
	}
	lines := []string{fmt.Sprintf("%s rows", Rounded(float64(rows.Len())))}
	times := rows.CopyTimes()
	if times != nil {
		first := slices.MinFunc(times, time.Time.Compare)
		last := slices.MaxFunc(times, time.Time.Compare)
		lines[0] += fmt.Sprintf(" from %s to %s", first.Format(time.DateOnly), last.Format(time.DateOnly))
	}
	for _, name := range wanted[:min(shown, len(wanted))] {
		values, err := rows.Numbers(name)
		if err != nil {
			return Explanation{}, err
		}
		values = slices.DeleteFunc(values, math.IsNaN)
		if len(values) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %s on average, from %s to %s",
				name, Rounded(stat.Mean(values, nil)), Rounded(slices.Min(values)), Rounded(slices.Max(values))))
		}
	}
	return Explanation{Lines: lines, Uses: func(file *table.Files) bool { return slices.ContainsFunc(wanted, file.Has) }}, nil
}

// Rounded writes a figure for a glance: whole from 10 on, and with two significant digits below.
func Rounded(value float64) string {
	size := math.Abs(value)
	if size >= 10 || size == 0 {
		return report.Fixed(value, 0)
	}
	decimals := min(9, 1-int(math.Floor(math.Log10(size))))
	return strings.TrimSuffix(strings.TrimRight(report.Fixed(value, decimals), "0"), ".")
}
