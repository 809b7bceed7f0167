package train

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// A stand-in is scored on the last of heldParts parts of the data, and on no more than longestHeld.
const (
	heldParts   = 5
	longestHeld = 365 * 24 * time.Hour
)

// Scorer evaluates a model within a span of a job's files.
type Scorer func(*model.Model, Job, Span) (*Result, error)

// Score scores m within span. Without a start, it keeps to the rows that m has not learnt from.
func Score(ctx context.Context, m *model.Model, job Job, span Span, score Scorer, options Options) (*Result, error) {
	if span.From.IsZero() {
		return scoreHeldOut(ctx, m, job, span.To, score, options)
	}
	trained := m.Parts().Provenance
	if span.From.Before(trained.To) && (span.To.IsZero() || span.To.After(trained.From)) {
		job.Warn("the range overlaps the training data, which ends at %s, so the score flatters the rule; for a fair one, leave out --from or train with data.test_from",
			trained.To.In(job.Problem.Shared().Zone()).Format("2006-01-02 15:04"))
	}
	return score(m, job, span)
}

// scoreHeldOut scores m on the rows that it has not learnt from, up to a moment unless that is zero.
// Where it has learnt from them all, a stand-in is scored: the same spec and seed, trained without
// the latest rows. The stand-in chooses its candidate afresh, since m's choice has seen those rows.
func scoreHeldOut(ctx context.Context, m *model.Model, job Job, to time.Time, score Scorer, options Options) (*Result, error) {
	h := heldOutScoring{model: m, job: job, to: to, score: score, options: options}
	trained := m.Parts().Provenance
	if trained.LastRows != "" {
		return h.byRows(ctx)
	}
	if trained.To.IsZero() || !job.Problem.Shared().TestFrom().IsZero() {
		return score(m, job, Span{To: to})
	}
	if trained.DataSHA256 != job.Files.Hash() {
		result, err := score(m, job, Span{To: to})
		if !errors.Is(err, ErrTooLittleData) {
			return result, err
		}
	}
	return h.byDays(ctx)
}

type heldOutScoring struct {
	model   *model.Model
	job     Job
	to      time.Time
	score   Scorer
	options Options
}

// heldOutFrom returns the first day that a stand-in does not learn from, where scoring ends at to unless that is zero.
func heldOutFrom(trained model.Provenance, to time.Time, zone *time.Location) time.Time {
	end := trained.To
	if !to.IsZero() && to.Before(end) {
		end = to
	}
	held := min(end.Sub(trained.From)/heldParts, longestHeld)
	return series.Midnight(end.Add(-held).In(zone), 0)
}

func (h heldOutScoring) byDays(ctx context.Context) (*Result, error) {
	from := heldOutFrom(h.model.Parts().Provenance, h.to, h.job.Problem.Shared().Zone())
	day := from.Format(time.DateOnly)
	standIn, err := h.train(ctx, h.job.Files, from)
	if err != nil {
		return nil, fmt.Errorf("the data has no rows to score after the model's training data, and a stand-in cannot be trained on those before %s: %w", day, err)
	}
	job := h.job
	job.Problem = standIn.Parts().Problem
	result, err := h.score(standIn, job, Span{From: from, To: h.to})
	if err != nil {
		return nil, err
	}
	return h.label(result, StandIn{Model: standIn.ID(), From: day}), nil
}

// byRows scores data without times, whose rows are assumed to be oldest first.
func (h heldOutScoring) byRows(ctx context.Context) (*Result, error) {
	job := h.job
	span := Span{To: h.to}
	rows, err := job.Files.Rows()
	if err != nil || rows.Timed() {
		return h.score(h.model, job, span) // the kind says what is wrong with such files
	}
	count := rows.Len()
	seen := RowsSeen(h.model, rows)
	if seen == 0 {
		return h.score(h.model, job, span)
	}
	if seen < count {
		job.Warn("the model has learnt from the first %d rows, so only the other %d are scored", seen, count-seen)
		job.Files = job.Files.Window(seen, count)
		return h.score(h.model, job, span)
	}
	cut := count - max(1, count/heldParts)
	standIn, err := h.train(ctx, job.Files.Window(0, cut), time.Time{})
	if errors.Is(err, ErrInterrupted) {
		return nil, err
	}
	if err != nil {
		job.Warn("this score is not held out: the model has learnt from all these rows, and no stand-in can be trained on the first %d: %v", cut, err)
		return h.score(h.model, job, span)
	}
	job.Problem = standIn.Parts().Problem
	job.Files = job.Files.Window(cut, count)
	result, err := h.score(standIn, job, span)
	if err != nil {
		return nil, err
	}
	return h.label(result, StandIn{Model: standIn.ID(), LastRows: count - cut}), nil
}

func (h heldOutScoring) train(ctx context.Context, files *table.Files, end time.Time) (*model.Model, error) {
	p, err := ProblemOf(h.model, end)
	if err != nil {
		return nil, err
	}
	set, err := Prepare(Job{Problem: p, Files: files}.Quiet())
	if err != nil {
		return nil, err
	}
	return Finished(Fit(ctx, set, p.Shared().Train, h.options))
}

// label says in every form of the result that it is a stand-in's.
func (h heldOutScoring) label(result *Result, standIn StandIn) *Result {
	standIn.For = h.model.ID()
	h.job.Warn("all of the data overlaps the training data, so the score is that of a stand-in: %s", standIn.describe())
	deploy := fmt.Sprintf("Deploy %s, which has learnt from them too.", standIn.For)
	result.AddKey("stand_in", standIn)
	result.Terminal = append(result.Terminal, report.Text(""), report.Text("The rule above is "+standIn.describe()+"."), report.Text(deploy))
	result.warnings = append(result.warnings, report.Warning("This page scores a stand-in: "+standIn.describe()+". "+deploy))
	return result
}

// RowsSeen returns how many of the rows, which have no times, come before the end of m's training data.
func RowsSeen(m *model.Model, rows *table.Rows) int {
	seen := rows.Len()
	for seen > 0 && rows.Fingerprint(seen) != m.Parts().Provenance.LastRows {
		seen--
	}
	return seen
}

// StandIn says which model was scored in the place of which, and what it had not seen.
type StandIn struct {
	Model string `json:"model"`
	For   string `json:"for_model"`
	// From is the first held-out day. For rows without times, LastRows counts those held out.
	From     string `json:"held_out_from,omitempty"`
	LastRows int    `json:"held_out_rows,omitempty"`
}

func (s StandIn) describe() string {
	held := "the days from " + s.From + " on"
	if s.From == "" {
		held = fmt.Sprintf("the last %d rows", s.LastRows)
	}
	return fmt.Sprintf("model %s, trained like %s but without %s", s.Model, s.For, held)
}
