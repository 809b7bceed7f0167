package contexts

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/edgerule/edgerule/internal/support/safetext"
)

// WriteDecisions writes CSV with a column for each name, and a row for each decision.
func WriteDecisions(w io.Writer, names []string, decisions [][]float64) error {
	records := [][]string{TextCells(names...)}
	for _, values := range decisions {
		records = append(records, NumberCells(values...))
	}
	return csv.NewWriter(w).WriteAll(records)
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
