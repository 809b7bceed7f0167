package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

// The limits on bytes, rows and cells hold for all the files of a call together.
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
type budget struct{ bytes, rows, cells int64 }

func newBudget() *budget { return &budget{bytes: maxBytes, rows: maxRows, cells: maxCells} }

func (b *budget) takeRow(cells int) error {
	b.rows--
	b.cells -= int64(cells)
	if cells > maxDatesAcross {
		return errTooManyColumns
	}
	return b.overdrawn()
}

func (b *budget) overdrawn() error {
	switch {
	case b.rows < 0:
		return errTooManyRows
	case b.cells < 0:
		return errTooManyCells
	}
	return nil
}

// refuseOversized counts the bytes, lines and separators of all files before any
// is parsed, which would take many times as long. Reading reports a file that cannot be opened.
func refuseOversized(paths []string, room budget) error {
	var regular []string
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && path != "-" {
			regular, size = append(regular, path), size+info.Size()
			if size > room.bytes {
				return fmt.Errorf("%s: %w", path, errTooManyBytes)
			}
		}
	}
	if size <= min(room.rows, room.cells) {
		return nil
	}
	for _, path := range regular {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(counted{&room}, file)
		file.Close()
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// counted takes the lines and cells of what is written to it from the budget.
type counted struct{ room *budget }

func (c counted) Write(p []byte) (int, error) {
	lines := bytes.Count(p, []byte{'\n'})
	separated := 0
	for _, separator := range []byte(separators) {
		separated = max(separated, bytes.Count(p, []byte{separator}))
	}
	c.room.rows -= int64(lines)
	c.room.cells -= int64(lines + separated)
	return len(p), c.room.overdrawn()
}

// metered holds a stream, whose size is not known beforehand, to the budget.
type metered struct {
	source io.Reader
	room   *budget
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	m.room.bytes -= int64(n)
	if m.room.bytes < 0 {
		return 0, errTooManyBytes
	}
	return n, err
}
