package table

import (
	"fmt"
	"io"
)

// The limits on bytes, rows and cells hold for all the files of a call together.
const (
	maxFiles         = 10_000
	maxBytes         = 512 << 20
	maxRows          = 10_000_000
	maxCells         = 100_000_000
	maxColumns       = 10_000
	maxRowBytes      = 1 << 20
	maxWorkbookBytes = 64 << 20
	maxUnpackedBytes = 256 << 20
	maxMeterSlots    = 5_000_000
)

var (
	errTooManyBytes   = fmt.Errorf("the data is larger than the limit of %d MiB", maxBytes>>20)
	errTooManyRows    = fmt.Errorf("the data has more rows than the limit of %d", maxRows)
	errTooManyCells   = fmt.Errorf("the data has more cells than the limit of %d", maxCells)
	errTooManyColumns = fmt.Errorf("the row has more columns than the limit of %d", maxColumns)
	errRowTooLong     = fmt.Errorf("the row is longer than the limit of %d MiB, or a quote is never closed", maxRowBytes>>20)
)

// budget is what is left of the limits.
type budget struct{ bytes, rows, cells int64 }

func newBudget() *budget { return &budget{bytes: maxBytes, rows: maxRows, cells: maxCells} }

func (b *budget) takeRow(cells int) error {
	b.rows--
	b.cells -= int64(cells)
	switch {
	case cells > maxColumns:
		return errTooManyColumns
	case b.rows < 0:
		return errTooManyRows
	case b.cells < 0:
		return errTooManyCells
	}
	return nil
}

// metered holds a stream, whose size is not known beforehand, to the budget.
type metered struct {
	source io.Reader
	room   *budget
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	if m.room.bytes -= int64(n); m.room.bytes < 0 {
		return 0, errTooManyBytes
	}
	return n, err
}
