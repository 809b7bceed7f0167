// Package inspect describes a model file to a person or a script.
package inspect

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// Description is the output of `edgerule inspect --json`.
type Description struct {
	ID          string           `json:"id"`
	Kind        string           `json:"kind"`
	Bytes       int              `json:"bytes"`
	Recipe      string           `json:"recipe,omitempty"`
	Predictor   *Predictor       `json:"predictor,omitempty"`
	Decoder     string           `json:"decoder"`
	Series      []string         `json:"series"`
	HistoryDays int              `json:"history_days"`
	Example     map[string]any   `json:"example_context,omitempty"`
	Training    model.Provenance `json:"training"`
	Spec        string           `json:"spec"`

	zone *time.Location
}

// Predictor is a network's shape.
type Predictor struct {
	Inputs     int    `json:"inputs"`
	Hidden     int    `json:"hidden"`
	Outputs    int    `json:"outputs"`
	Activation string `json:"activation"`
	LinearPath bool   `json:"linear_path"`
	Precision  string `json:"precision"`
}

// Describe returns what m holds.
func Describe(m *model.Model) (Description, error) {
	rule, err := m.NewRule()
	if err != nil {
		return Description{}, err
	}
	parts := m.Parts()
	d := Description{
		ID: m.ID(), Kind: parts.Problem.Shared().Kind, Bytes: len(m.Bytes()), Decoder: parts.Decoder,
		Series: []string{}, HistoryDays: int(math.Ceil(rule.Lookback().Hours() / 24)),
		Example: parts.Example, Training: parts.Provenance, Spec: m.Spec(), zone: parts.Problem.Shared().Zone(),
	}
	for _, source := range parts.Problem.Sources() {
		d.Series = append(d.Series, source.Name)
	}
	if parts.Recipe != nil {
		d.Recipe = parts.Recipe.Name()
	}
	n := parts.Predictor
	if n != nil {
		d.Predictor = &Predictor{n.Inputs, n.Hidden, n.Outputs, string(n.Activation), n.LinearWeights != nil, "float32"}
		if parts.HalfPrecision {
			d.Predictor.Precision = "float16"
		}
	}
	return d, nil
}

// Write prints the description for a terminal.
func (d Description) Write(out io.Writer) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "model\t%s, %s, %.1f KiB\n", d.ID, d.Kind, float64(d.Bytes)/1024)
	if d.Recipe != "" {
		fmt.Fprintf(w, "recipe\t%s\n", d.Recipe)
	}
	p := d.Predictor
	if p != nil {
		fmt.Fprintf(w, "predictor\t%d inputs, %d hidden units, %d outputs, %s\n", p.Inputs, p.Hidden, p.Outputs, p.Precision)
	}
	fmt.Fprintf(w, "decoder\t%s\n", d.Decoder)
	if len(d.Series) > 0 {
		fmt.Fprintf(w, "series\t%s; reads %d days of history\n", phrase.FirstFew(d.Series), d.HistoryDays)
	}
	example, err := json.Marshal(d.Example)
	if err == nil && len(d.Example) > 0 {
		fmt.Fprintf(w, "example context\t%.200s\n", example)
	}
	d.writeTraining(w)
	if err := w.Flush(); err != nil {
		return err
	}
	_, err = io.WriteString(out, strings.Map(withoutControls, text.String()+"\n"+d.Spec))
	return err
}

// withoutControls replaces control characters, so that a model file cannot send commands to the
// terminal.
func withoutControls(r rune) rune {
	if unicode.IsControl(r) && r != '\n' {
		return ' '
	}
	return r
}

func (d Description) writeTraining(w io.Writer) {
	t := d.Training
	if t.Method != "" {
		fmt.Fprintf(w, "method\t%s, seed %d\n", methodName(t.Method, t.Candidate), t.Seed)
	}
	if t.Interrupted {
		fmt.Fprintln(w, "\tinterrupted: the best model so far")
	}
	if t.Examples > 0 {
		fmt.Fprintf(w, "learnt from\t%d examples, data SHA-256 %.12s\n", t.Examples, t.DataSHA256)
	}
	if !t.To.IsZero() {
		fmt.Fprintf(w, "\t%s up to %s\n", t.From.In(d.zone).Format(time.DateOnly), t.To.In(d.zone).Format(time.DateOnly))
	}
	for _, trial := range t.Trials {
		fmt.Fprintf(w, "validation\t%.6g %s: %s\n", trial.ValidationCost, t.CostUnit, methodName(trial.Method, trial.Candidate))
	}
	if t.CompactionCost != 0 {
		fmt.Fprintf(w, "compaction\t%+.3g %s\n", t.CompactionCost, t.CostUnit)
	}
}

func methodName(method, candidate string) string {
	if candidate == "" {
		return method
	}
	return method + " (" + candidate + ")"
}
