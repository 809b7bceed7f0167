package train

import (
	"io"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Kind is a kind's workstation half.
type Kind interface {
	// Candidates prepares the rows before data.test_from for training.
	Candidates(Job) (learn.CandidateSet, error)
	// Evaluate scores a model's decisions within span, with the earlier rows as history.
	Evaluate(m *model.Model, job Job, span Span) (Evaluation, error)
	// History returns the problem's series as the files hold them, for a controller.
	// A series that they lack stays empty, with a warning.
	History(Job) (*series.History, error)
	Samples() []Generator
}

// Job is a problem with the user's files.
type Job struct {
	Problem problem.Problem
	// SpecDir is the folder of the spec, for the paths in it; empty for a model's spec.
	SpecDir string
	// Files is nil when the user gave none.
	Files *table.Files
	// Warn tells the user something that does not stop the work.
	Warn func(format string, args ...any)
}

// Span is the range to score, To exclusive. A zero From means the end of the
// model's training data, and a zero To the end of the files.
type Span struct {
	From, To time.Time
	// Successors take over from the model, oldest first. Stock and charge carry over.
	Successors []Successor
}

// Evaluation is a model's results beside its baselines.
type Evaluation interface {
	// WriteTable writes the results for a terminal.
	WriteTable(io.Writer) error
	// Summary returns the results for --json.
	Summary() any
	// Costs returns the rule's costs, by which retraining compares models.
	Costs() Costs
	// WriteDecisions writes the CSV of --decisions.
	WriteDecisions(io.Writer) error
	// WriteReport writes the page of --report.
	WriteReport(io.Writer) error
}
