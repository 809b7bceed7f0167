package network

import "github.com/edgerule/edgerule/internal/rule/kernel"

// A Table is up to 48 rows of features that have much in common, such as the hours of a day. A row is its
// run's shared inputs, then indicators of which one is 1, and then its own inputs. A network multiplies the shared
// inputs once for each run, and skips the zeros.
type Table struct {
	Runs []Run
	// Indicators is their number in a row.
	Indicators int
	// Own has a column for each of the table's rows.
	Own kernel.Matrix

	sharedSums [blockUnits]float32
}

// A Run is some rows in order. Each has the indicator after that of the row before.
type Run struct {
	Shared         []float32
	Rows           int
	FirstIndicator int
}

// Write writes the rows in full, row-major.
func (t *Table) Write(features []float32) {
	rows := kernel.Dense(features, t.Own.Cols, len(features)/t.Own.Cols)
	first := 0
	for _, run := range t.Runs {
		for i := range run.Rows {
			row := rows.Row(first + i)
			indicators := row[copy(row, run.Shared):][:t.Indicators]
			clear(indicators)
			indicators[run.FirstIndicator+i] = 1
		}
		first += run.Rows
	}
	kernel.Transpose(rows.ColRange(rows.Cols-t.Own.Rows, t.Own.Rows), t.Own)
}

// ForwardTable is Forward on the table's rows. It adds the same terms in the same order.
func (n *Network) ForwardTable(dst []float32, table *Table, scratch []float32) {
	n.forwardBlock(kernel.Dense(dst, table.Own.Cols, n.Outputs), inputs{table: table}, scratch)
}

var one = []float32{1}

// multiply sets dst = bias + rows·weights.
func (t *Table) multiply(dst kernel.Matrix, bias []float32, weights kernel.Matrix) {
	for col := 0; col < dst.Cols; col += blockUnits {
		count := min(blockUnits, dst.Cols-col)
		t.multiplyRuns(dst.ColRange(col, count), bias[col:], weights.ColRange(col, count))
	}
	kernel.TransposedProduct(dst, dst, t.Own, weights.RowRange(weights.Rows-t.Own.Rows, t.Own.Rows))
}

func (t *Table) multiplyRuns(dst kernel.Matrix, bias []float32, weights kernel.Matrix) {
	sums := kernel.Dense(t.sharedSums[:], 1, dst.Cols)
	first := 0
	for _, run := range t.Runs {
		shared := len(run.Shared)
		kernel.Product(sums, kernel.Dense(bias, 1, dst.Cols), kernel.Dense(run.Shared, 1, shared), weights.RowRange(0, shared))
		indicated := weights.RowRange(shared+run.FirstIndicator, run.Rows)
		ones := kernel.Matrix{Data: one, Rows: run.Rows, Cols: 1}
		kernel.Product(dst.RowRange(first, run.Rows), indicated, ones, sums)
		first += run.Rows
	}
}
