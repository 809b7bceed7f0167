package train

import (
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Kind is the training side of a kind of problem.
type Kind interface {
	// Candidates prepares the rows before data.test_from for training.
	Candidates(Job) (learn.CandidateSet, error)
	// Evaluate scores a model's decisions within span, with the earlier rows as history.
	Evaluate(m *model.Model, job Job, span Span) (*Result, error)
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
	// Simulation holds the kind's own settings for Evaluate, or nil for its defaults.
	Simulation any
	// CostsOnly lets Evaluate fill in only the result's Costs, and skip the baselines.
	CostsOnly bool
}

// Quiet returns the job without its warnings, for data that the user has been warned of already.
func (j Job) Quiet() Job {
	j.Warn = func(string, ...any) {}
	return j
}

// Span is the range to score, To exclusive. A zero From means the end of the
// model's training data, and a zero To the end of the files.
type Span struct {
	From, To time.Time
	// Successors take over from the model, oldest first. Stock and charge carry over.
	Successors []Successor
}

// SpecFiler is the training side of a kind whose spec can name further files.
type SpecFiler interface {
	// SpecFiles returns their paths from the working folder. A fleet's site is trained again when one changes.
	SpecFiles(Job) []string
}

// Sizer is the training side of a kind whose battery can be sized. Its Costs are for days, and have a Reference.
type Sizer interface {
	Storage(problem.Problem) Storage
}

// Storage is the batteries that a problem describes.
type Storage struct {
	// KWh and KW are their sums, and FirstKWh is the capacity of the one in [battery]. All may be 0.
	KWh, KW, FirstKWh float64
	Currency          string
	// BehindMeter says that it saves on a bill, and does not earn on a market.
	BehindMeter bool
}

var kinds = map[string]Kind{}

// RegisterKind makes a kind's training side known. Its package calls this from init.
func RegisterKind(name string, kind Kind) { kinds[name] = kind }

// KindNames returns the registered kinds in order.
func KindNames() []string { return slices.Sorted(maps.Keys(kinds)) }

// KindNamed returns a kind's training side, or nil if there is no such kind.
func KindNamed(name string) Kind { return kinds[name] }

// KindOf returns the training side for a valid problem.
func KindOf(p problem.Problem) Kind { return kinds[p.Shared().Kind] }
