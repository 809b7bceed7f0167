package projector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// maxDimension bounds a set's rows and its variables.
const maxDimension = 1 << 22

// Rows is a sparse [mat.Matrix], built row by row for [NewPolyhedron]. Unlike a
// dense matrix it may have no rows at all.
type Rows struct {
	variables int
	rows      [][]coefficient
	err       error
}

type coefficient struct {
	variable int
	value    float64
}

// NewRows returns a matrix with no rows yet, and a column for each variable.
func NewRows(variables int) *Rows { return &Rows{variables: variables} }

// Add appends the row Σ values[k]·y[columns[k]] and returns its number. A
// column that is repeated adds up. [NewPolyhedron] reports any mistake.
func (r *Rows) Add(columns []int, values []float64) int {
	number := len(r.rows)
	if len(columns) != len(values) {
		r.err = cmp.Or(r.err, fmt.Errorf("projector: row %d has %d columns but %d values", number, len(columns), len(values)))
		columns = nil
	}
	row := make([]coefficient, len(columns))
	for k, j := range columns {
		row[k] = coefficient{j, values[k]}
	}
	r.rows = append(r.rows, tidyRow(row))
	return number
}

// Dims returns the number of rows and of variables.
func (r *Rows) Dims() (rows, variables int) { return len(r.rows), r.variables }

// At returns the coefficient of variable j in row i.
func (r *Rows) At(i, j int) float64 {
	k, found := slices.BinarySearchFunc(r.rows[i], j, func(c coefficient, j int) int { return cmp.Compare(c.variable, j) })
	if !found {
		return 0
	}
	return r.rows[i][k].value
}

// T returns the transpose.
func (r *Rows) T() mat.Matrix { return mat.Transpose{Matrix: r} }

// DoNonZero implements [mat.NonZeroDoer].
func (r *Rows) DoNonZero(visit func(i, j int, v float64)) {
	for i, row := range r.rows {
		for _, c := range row {
			visit(i, c.variable, c.value)
		}
	}
}

// tidyRow sorts a row by variable, adds up repeats and drops zeros.
func tidyRow(row []coefficient) []coefficient {
	slices.SortStableFunc(row, func(a, b coefficient) int { return cmp.Compare(a.variable, b.variable) })
	merged := row[:0]
	for _, c := range row {
		last := len(merged) - 1
		if last >= 0 && merged[last].variable == c.variable {
			merged[last].value += c.value
		} else {
			merged = append(merged, c)
		}
	}
	return slices.DeleteFunc(merged, func(c coefficient) bool { return c.value == 0 })
}

// isNil also sees a nil pointer inside the interface, whose methods would panic.
func isNil(x any) bool {
	v := reflect.ValueOf(x)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// readRows returns a checked, sparse copy of a matrix.
func readRows(matrix mat.Matrix) (rows [][]coefficient, variables int, err error) {
	if isNil(matrix) {
		return nil, 0, errors.New("projector: the matrix is nil")
	}
	own, ok := matrix.(*Rows)
	if ok && own.err != nil {
		return nil, 0, own.err
	}
	count, variables := matrix.Dims()
	if variables < 1 || max(count, variables) > maxDimension {
		return nil, 0, fmt.Errorf("projector: the matrix is %d by %d, want at least one column and at most %d each way", count, variables, maxDimension)
	}
	rows = make([][]coefficient, count)
	visitNonZero(matrix, func(i, j int, v float64) {
		switch {
		case err != nil:
		case i < 0 || i >= count || j < 0 || j >= variables:
			err = fmt.Errorf("projector: row %d, column %d lies outside the %d by %d matrix", i, j, count, variables)
		case math.IsNaN(v) || math.IsInf(v, 0):
			err = fmt.Errorf("projector: row %d, column %d is %v", i, j, v)
		default:
			rows[i] = append(rows[i], coefficient{j, v})
		}
	})
	for i := range rows {
		rows[i] = tidyRow(rows[i])
	}
	return rows, variables, err
}

func visitNonZero(matrix mat.Matrix, visit func(i, j int, v float64)) {
	sparse, ok := matrix.(mat.NonZeroDoer)
	if ok {
		sparse.DoNonZero(visit)
		return
	}
	rows, columns := matrix.Dims()
	for i := range rows {
		for j := range columns {
			v := matrix.At(i, j)
			if v != 0 {
				visit(i, j, v)
			}
		}
	}
}
