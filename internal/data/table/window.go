package table

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Window returns the files with only the rows from first up to past, as Rows counts them. It is for rows without times.
func (f *Files) Window(first, past int) *Files {
	window := *f
	window.window = &[2]int{first, past}
	window.digests = append(slices.Clone(f.digests), fmt.Append(nil, first, past))
	return &window
}

// inWindow returns those of a sheet's rows that the window holds, and adds their number to passed.
func (f *Files) inWindow(rows []int32, passed *int) []int32 {
	if f.window == nil {
		return rows
	}
	before := *passed
	*passed += len(rows)
	return rows[min(max(f.window[0]-before, 0), len(rows)):min(max(f.window[1]-before, 0), len(rows))]
}

// Fingerprint names the few rows before row past by their cells, so that they can be found again in a file that has grown.
func (r *Rows) Fingerprint(past int) string {
	const rows = 8
	var cells []byte
	for _, p := range r.parts {
		for _, row := range p.rows[min(max(past-rows, 0), len(p.rows)):min(max(past, 0), len(p.rows))] {
			for column := range p.sheet.columns {
				cells = append(append(cells, p.sheet.cell(column, int(row))...), 0)
			}
		}
		past -= len(p.rows)
	}
	sum := sha256.Sum256(cells)
	return hex.EncodeToString(sum[:8])
}
