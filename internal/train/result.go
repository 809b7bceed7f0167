package train

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Result is how a model did beside its baselines. A kind fills it in, and its methods write it.
type Result struct {
	// Costs are the rule's own. Retraining compares models by them.
	Costs Costs
	// Summary is a struct with the kind's keys of --json.
	Summary any
	// Terminal is what the terminal shows. Each block is a report.Table, or a report.Text
	// for one line. An empty Text starts a new paragraph.
	Terminal []report.Block
	// Decisions is the file of --decisions.
	Decisions Decisions
	// Page draws the page of --report, which only some runs ask for.
	Page func() (report.Page, error)

	// keys are added to the summary's.
	keys []summaryKey
	// warnings head the page.
	warnings []report.Block
}

// Costs is what each scored decision of a rule cost, oldest first. Their mean is the headline figure.
type Costs struct {
	// Unit follows a figure in a sentence, such as "EUR/day" or "per row".
	Unit   string
	Values []float64
	// Reference holds the same costs with nothing decided, such as a bill without the battery. It may be nil.
	Reference []float64
	// WithoutStorage holds those of a site that plans its other assets and has no battery. Only Job.CostsOnly gives them.
	WithoutStorage []float64
	// Times holds the start of each decision's day, period or row. It is nil for data without times.
	Times []time.Time
}

type summaryKey struct {
	name  string
	value any
}

// AddKey adds a key to the JSON, after those of the summary.
func (r *Result) AddKey(name string, value any) {
	r.keys = append(r.keys, summaryKey{name, value})
}

// MarshalJSON returns the object of --json.
func (r *Result) MarshalJSON() ([]byte, error) {
	object, err := json.Marshal(r.Summary)
	if err != nil {
		return nil, err
	}
	for _, key := range r.keys {
		value, err := json.Marshal(key.value)
		if err != nil {
			return nil, err
		}
		unclosed := object[:len(object)-1]
		object = fmt.Appendf(unclosed, ",%q:%s}", key.name, value)
	}
	return object, nil
}

// WriteTable writes the result for a terminal, with an empty line around each table that has rows.
func (r *Result) WriteTable(w io.Writer) error {
	var paragraphs []string
	afterText := false
	for _, block := range r.Terminal {
		switch block := block.(type) {
		case report.Text:
			if block == "" {
				afterText = false
				continue
			}
			if !afterText {
				paragraphs = append(paragraphs, "")
			}
			paragraphs[len(paragraphs)-1] += safetext.Line(string(block)) + "\n"
			afterText = true
		case report.Table:
			if len(block.Rows) > 0 {
				paragraphs = append(paragraphs, alignColumns(block))
				afterText = false
			}
		default:
			return fmt.Errorf("a terminal cannot show a %T", block)
		}
	}
	_, err := io.WriteString(w, strings.Join(paragraphs, "\n"))
	return err
}

// alignColumns sets a table's first column to the left, and the others to the right.
func alignColumns(table report.Table) string {
	const gap = "   "
	rows := slices.Insert(slices.Clone(table.Rows), 0, table.Header)
	nameWidth := 0
	for _, row := range rows {
		nameWidth = max(nameWidth, utf8.RuneCountInString(safetext.Line(row[0])))
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 0, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintf(columns, "%-*s\t", nameWidth, safetext.Line(row[0]))
		for _, cell := range row[1:] {
			fmt.Fprint(columns, gap, safetext.Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a strings.Builder never fails
	return text.String()
}

// WriteReport writes the page of --report.
func (r *Result) WriteReport(w io.Writer) error {
	page, err := r.Page()
	if err != nil {
		return err
	}
	page.Sections = slices.Insert(page.Sections, 0, report.Section{Blocks: r.warnings})
	return page.Write(w)
}
