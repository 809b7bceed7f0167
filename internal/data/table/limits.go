package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/edgerule/edgerule/internal/support/memory"
)

// The limits on bytes, rows and cells apply to all the files of one call together.
const (
	maxFiles         = 10_000
	maxBytes         = 512 << 20
	maxRows          = 10_000_000
	maxCells         = 100_000_000
	maxColumns       = 10_000
	maxDatesAcross   = 50_000
	maxRowBytes      = 1 << 20
	maxWorkbookBytes = 64 << 20
	maxUnpackedBytes = 256 << 20
	maxMeterSlots    = 5_000_000
)

var (
	errTooManyBytes   = fmt.Errorf("the data is larger than the limit of %d MiB", maxBytes>>20)
	errTooManyRows    = fmt.Errorf("the data has more rows than the limit of %d", maxRows)
	errTooManyCells   = fmt.Errorf("the data has more cells than the limit of %d", maxCells)
	errTooManyColumns = fmt.Errorf("the row has more columns than the limit of %d, or of %d with dates across", maxColumns, maxDatesAcross)
	errRowTooLong     = fmt.Errorf("the row is longer than the limit of %d MiB, or a quote is never closed", maxRowBytes>>20)
)

// budget is what is left of the limits.
type budget struct {
	bytes, rows, cells int64
	// unchecked counts the cells that were read since the memory was last checked.
	unchecked int
}

func newBudget() *budget { return &budget{bytes: maxBytes, rows: maxRows, cells: maxCells} }

func (b *budget) takeRow(cells int) error {
	b.rows--
	b.cells -= int64(cells)
	if cells > maxDatesAcross {
		return errTooManyColumns
	}
	return cmp.Or(b.exceeded(), b.checkMemory(cells))
}

// checkMemory now and then asks for room to store the next cells, and to work on the rows so far.
func (b *budget) checkMemory(cells int) error {
	const checkedCells, bytesPerCell, bytesPerRow = 100_000, 100, 64
	b.unchecked += cells
	if b.unchecked < checkedCells {
		return nil
	}
	b.unchecked = 0
	if err := memory.Check(checkedCells*bytesPerCell + (maxRows-b.rows)*bytesPerRow); err != nil {
		return fmt.Errorf("the rows up to here already need %w", err)
	}
	return nil
}

func (b *budget) exceeded() error {
	switch {
	case b.rows < 0:
		return errTooManyRows
	case b.cells < 0:
		return errTooManyCells
	}
	return nil
}

// refuseOversized checks the limits by counting the bytes, lines and separators of all files. That is
// much faster than parsing them. A file that cannot be opened is reported later, when it is read.
func refuseOversized(paths []string, quota budget) error {
	var regular []string
	var size int64
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || path == "-" {
			continue
		}
		regular = append(regular, path)
		size += info.Size()
		if size > quota.bytes {
			return fmt.Errorf("%s: %w", path, errTooManyBytes)
		}
	}
	if size <= min(quota.rows, quota.cells) {
		return nil
	}
	for _, path := range regular {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(budgetWriter{&quota}, file)
		file.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// budgetWriter subtracts the lines and cells written to it from the budget.
type budgetWriter struct{ quota *budget }

func (c budgetWriter) Write(p []byte) (int, error) {
	lines := bytes.Count(p, []byte{'\n'})
	separated := 0
	for _, separator := range []byte(separators) {
		separated = max(separated, bytes.Count(p, []byte{separator}))
	}
	c.quota.rows -= int64(lines)
	c.quota.cells -= int64(lines + separated)
	return len(p), c.quota.exceeded()
}

// budgetReader subtracts the bytes read from the budget. It limits streams, whose size is unknown.
type budgetReader struct {
	source io.Reader
	quota  *budget
}

func (m *budgetReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.quota.bytes -= int64(n)
	if m.quota.bytes < 0 {
		return 0, errTooManyBytes
	}
	return n, err
}
