package retrain

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// Reason says why a model is replaced or kept.
type Reason string

// The first two reasons replace the model.
const (
	Better         Reason = "better"
	SpecChanged    Reason = "spec_changed"
	NotBetter      Reason = "not_better"
	TooLittleData  Reason = "too_little_data"
	NothingToLearn Reason = "nothing_to_learn"
)

// Outcome is the result of retraining. docs/retraining.md describes its JSON.
type Outcome struct {
	// Replaced says whether Model is a new one. ID is that of the model to use from now on.
	Replaced bool   `json:"replaced"`
	ID       string `json:"model"`
	Previous string `json:"previous_model"`
	Reason   Reason `json:"reason"`
	Detail   string `json:"detail,omitempty"`
	// Comparison is nil where there was none.
	Comparison *Comparison  `json:"comparison,omitempty"`
	Model      *model.Model `json:"-"`
}

// between fills in the previous model and the one to use now, which may be the same.
func (o Outcome) between(before, after *model.Model) Outcome {
	o.Replaced = before != after
	o.ID = after.ID()
	o.Previous = before.ID()
	o.Model = after
	return o
}

// Why returns the reason with its figures, as the end of a sentence.
func (o Outcome) Why() string {
	switch {
	case o.Reason == SpecChanged:
		return "it was trained under the given spec on all the data, with no comparison"
	case o.Comparison == nil:
		return o.Detail
	case o.Detail != "":
		return "the new model " + o.Comparison.String() + "; " + o.Detail
	}
	return "the new model " + o.Comparison.String()
}

// Comparison compares a newer rule with an older one, on the same decisions.
type Comparison struct {
	// From and Last are the first and the last day, and empty for data without times.
	From      string `json:"from,omitempty"`
	Last      string `json:"last,omitempty"`
	Decisions int    `json:"decisions"`
	Unit      string `json:"cost_unit"`
	// Cost and PreviousCost are means, and Saving is the second less the first.
	Cost          float64 `json:"cost"`
	PreviousCost  float64 `json:"previous_cost"`
	Saving        float64 `json:"saving"`
	StandardError float64 `json:"standard_error"`

	beyondLuck bool
}

func compare(before, after train.Costs) (Comparison, error) {
	count := len(before.Values)
	if len(after.Values) != count || !slices.EqualFunc(before.Times, after.Times, time.Time.Equal) {
		return Comparison{}, fmt.Errorf("the two models cannot be compared: the data lets one make %d decisions, and the other %d", count, len(after.Values))
	}
	c := Comparison{Decisions: count, Unit: before.Unit, Cost: stat.Mean(after.Values, nil), PreviousCost: stat.Mean(before.Values, nil)}
	lead := learn.Lead(after.Values, before.Values)
	c.Saving = lead.Mean
	c.StandardError = lead.StandardError
	c.beyondLuck = lead.BeyondLuck()
	sum := c.Saving + c.StandardError
	if math.IsNaN(sum) || math.IsInf(sum, 0) {
		return c, errors.New("the two models cannot be compared, since a cost is not finite: look for absurd values in the latest data")
	}
	if before.Times != nil {
		c.From = before.Times[0].Format(time.DateOnly)
		c.Last = before.Times[count-1].Format(time.DateOnly)
	}
	return c, nil
}

// String continues a sentence whose subject is the newer rule.
func (c Comparison) String() string {
	verdict := "is better"
	where := fmt.Sprintf("the last %d rows", c.Decisions)
	if c.Saving < 0 {
		verdict = "is worse"
	}
	if c.From != "" {
		where = fmt.Sprintf("%d decisions from %s to %s", c.Decisions, c.From, c.Last)
	}
	if c.Saving == 0 {
		return fmt.Sprintf("does the same, %s %s on %s", report.Number(c.Cost), c.Unit, where)
	}
	return fmt.Sprintf("%s by %s %s (standard error %s), at %s against %s on %s", verdict,
		report.Number(math.Abs(c.Saving)), c.Unit, report.Number(c.StandardError), report.Number(c.Cost), report.Number(c.PreviousCost), where)
}
