package train

import (
	"time"
)

// Costs is what each scored decision of a rule cost, oldest first. Their mean is the evaluation's headline figure.
type Costs struct {
	// Unit follows a figure in a sentence, such as "EUR/day" or "per row".
	Unit   string
	Values []float64
	// Times holds the start of each decision's day, period or row. It is nil for data without times.
	Times []time.Time
}
