package table

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Window returns the files restricted to the rows from first up to, but not including, past. It is for
// data without times.
func (f *Files) Window(first, past int) *Files {
	window := *f
	window.window = &[2]int{first, past}
	window.digests = append(slices.Clone(f.digests), fmt.Append(nil, first, past))
	return &window
}

// inWindow returns those of a sheet's rows that are in the window. passed counts the rows of earlier
// sheets, and is advanced.
func (f *Files) inWindow(rows []int32, passed *int) []int32 {
	if f.window == nil {
		return rows
	}
	before := *passed
	*passed += len(rows)
	return clampedRange(rows, f.window[0]-before, f.window[1]-before)
}

// clampedRange returns rows[first:past], with both bounds clamped to the slice.
func clampedRange(rows []int32, first, past int) []int32 {
	first = min(max(first, 0), len(rows))
	past = min(max(past, 0), len(rows))
	return rows[first:past]
}

// Fingerprint hashes the few rows before row past, so that they can be found again in a file that has
// grown.
func (r *Rows) Fingerprint(past int) string {
	const rows = 8
	var cells []byte
	for _, p := range r.parts {
		for _, row := range clampedRange(p.rows, past-rows, past) {
			for column := range p.sheet.columns {
				cells = append(append(cells, p.sheet.cell(column, int(row))...), 0)
			}
		}
		past -= len(p.rows)
	}
	sum := sha256.Sum256(cells)
	return hex.EncodeToString(sum[:8])
}
