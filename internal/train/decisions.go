package train

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Decisions is a table with a row for each decision.
type Decisions struct {
	// TimeColumn names a first column, which holds Times. If it is empty there is none.
	TimeColumn string
	Times      []string
	// Columns names the values of each row.
	Columns []string
	Rows    [][]float64
}

// WriteCSV writes the table with its header.
func (d Decisions) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	header := TextCells(d.Columns...)
	if d.TimeColumn != "" {
		header = slices.Insert(header, 0, d.TimeColumn)
	}
	_ = out.Write(header) // out.Error reports it
	for i, row := range d.Rows {
		record := NumberCells(row...)
		if d.TimeColumn != "" {
			record = slices.Insert(record, 0, d.Times[i])
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

// NumberCells returns numbers as cells of a CSV file, with every digit, so that a limit still holds for what is read back.
func NumberCells(values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		format := byte('f')
		if math.Abs(value) < 1e-9 {
			format = 'g' // rounding residue would be a long run of zeros
		}
		cells[i] = strconv.FormatFloat(value+0, format, -1, 64) // +0 drops the sign of a negative zero
	}
	return cells
}

// TextCells returns users' texts as cells that a spreadsheet does not run as formulas.
func TextCells(texts ...string) []string {
	cells := slices.Clone(texts)
	for i, text := range cells {
		cells[i] = safetext.Cell(text)
	}
	return cells
}
