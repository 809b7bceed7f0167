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

// Past describes the whole days to score.
type Past struct {
	// History may be filled later, up to the first use of the Scorer.
	History *series.History
	// Until is the midnight that ends the last day.
	Until time.Time
	Days  int
	Rule  Rule
}

// Scorer scores past days in the same way as the kind's validation.
type Scorer interface {
	// AddAnswer gets the logged answers, newest first.
	AddAnswer(at time.Time, context map[string]any, decision map[string]float64)
	Scores() []Score
}

// Score is one day's gain over doing nothing, and the gain that was possible with hindsight.
type Score struct{ Gained, Offered float64 }
