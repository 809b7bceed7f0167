package workstation

import (
	"errors"
	"fmt"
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

// ErrTooLittleData marks the errors that more data would mend.
var ErrTooLittleData = errors.New("too little data")

// TooLittleData returns an error with that text which is an ErrTooLittleData.
func TooLittleData(format string, args ...any) error {
	return tooLittleData{fmt.Errorf(format, args...)}
}

type tooLittleData struct{ error }

func (tooLittleData) Is(target error) bool { return target == ErrTooLittleData }
