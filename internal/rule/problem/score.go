package problem

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// Scorable is a Problem whose outcomes a controller learns, so that it can score its past days.
type Scorable interface {
	// NewScorer may return nil.
	NewScorer(Past) Scorer
}

// Past is the whole days that a Scorer scores.
type Past struct {
	// History may be filled later, up to the first use of the Scorer.
	History *series.History
	// Until is the midnight that ends the last of so many Days.
	Until time.Time
	Days  int
	Rule  Rule
}

// Scorer scores a kind's days as its validation does.
type Scorer interface {
	// AddAnswer gets the logged answers, newest first.
	AddAnswer(at time.Time, context map[string]any, decision map[string]float64)
	Scores() []Score
}

// Score is one day's gain over doing nothing, and the most that it could have been.
type Score struct{ Gained, Offered float64 }
