package contexts

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// Open returns the job's rows.
func Open(job train.Job) (*table.Rows, error) {
	if job.Files == nil {
		return nil, train.ErrNoData
	}
	layOut := func(h *historyfile.History, own *table.Rows) ([]string, [][]string) {
		return requestRows(h, own, job.Problem.Shared().Zone())
	}
	if err := job.Files.LayOutPulled(layOut); err != nil {
		return nil, err
	}
	return job.Files.Rows()
}

// Between returns the rows from from up to to, oldest first; a zero time is no
// limit. Without times it returns every row.
func Between(rows *table.Rows, from, to time.Time) []int {
	chosen := make([]int, 0, rows.Len())
	for row := range rows.Len() {
		at := rows.Time(row)
		if !rows.Timed() || (from.IsZero() || !at.Before(from)) && (to.IsZero() || at.Before(to)) {
			chosen = append(chosen, row)
		}
	}
	byTime := func(a, b int) int { return rows.Time(a).Compare(rows.Time(b)) }
	if !slices.IsSortedFunc(chosen, byTime) {
		// The row breaks ties, since a stable sort of millions of rows is slow.
		slices.SortFunc(chosen, func(a, b int) int { return cmp.Or(byTime(a, b), a-b) })
	}
	return chosen
}

// Training returns the rows before data.test_from, oldest first, with their range and number as provenance.
func Training(rows *table.Rows, shared *spec.Common) ([]int, model.Provenance, error) {
	end := shared.TestFrom()
	if !rows.Timed() && !end.IsZero() {
		return nil, model.Provenance{}, spec.Invalid("data.test_from", "needs a time column, and the data has none")
	}
	training := Between(rows, time.Time{}, end)
	if len(training) == 0 {
		return nil, model.Provenance{}, spec.Invalid("data.test_from", "leaves no rows to learn from: the data starts on %s", slices.MinFunc(rows.CopyTimes(), time.Time.Compare).Format(time.DateOnly))
	}
	provenance := model.Provenance{Examples: len(training)}
	if rows.Timed() {
		provenance.From = rows.Time(training[0]).UTC()
		provenance.To = rows.Time(training[len(training)-1]).Add(time.Second).UTC()
	}
	return training, provenance, nil
}

// Scored returns the rows that an evaluation scores, oldest first: those within
// span, or all of a file without times.
func Scored(rows *table.Rows, m *model.Model, job train.Job, span train.Span) ([]int, error) {
	trained := m.Parts().Provenance
	if !rows.Timed() {
		if !span.From.IsZero() || !span.To.IsZero() {
			return nil, errors.New("--from and --to need a time column, and the data has none")
		}
		if Overlaps(rows, nil, m, job) {
			job.Warn("the range overlaps the training data: this is the file that the rule was learnt from, so the score flatters it")
		}
	}
	if span.From.IsZero() {
		span.From = trained.To
	}
	scored := Between(rows, span.From, span.To)
	if len(scored) == 0 {
		return nil, train.TooLittleData("the data has no rows to score from %s on: give later data, or choose a range with --from and --to",
			span.From.In(job.Problem.Shared().Zone()).Format(time.DateOnly))
	}
	return scored, nil
}

// Overlaps reports whether the model was learnt from some of the scored rows.
func Overlaps(rows *table.Rows, scored []int, m *model.Model, job train.Job) bool {
	trained := m.Parts().Provenance
	if !rows.Timed() {
		return trained.DataSHA256 == job.Files.Hash()
	}
	return slices.ContainsFunc(scored, func(row int) bool { return !rows.Time(row).Before(trained.From) && rows.Time(row).Before(trained.To) })
}
