package table

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// maxGapRows keeps a mistyped year from filling the output.
const maxGapRows = 10_000

// WriteSeries writes a column as CSV: each slot's start in UTC, and its value or nothing.
func (f *Files) WriteSeries(w io.Writer, s spec.Series) error {
	slots, err := f.slots(string(s.Column), s, nil)
	if err != nil {
		return err
	}
	for _, p := range slots {
		if s.StepMinutes > 0 && p.End-p.Start != int64(s.StepMinutes)*60 {
			return fmt.Errorf("--step-minutes is for instant and counter readings; the rows of %q are slots of %s", s.Column, describeLength(p.End-p.Start))
		}
	}
	out := bufio.NewWriterSize(w, 64<<10)
	line := []byte("time,value\n")
	for i, p := range slots {
		if i > 0 {
			line = f.appendGap(line, slots[i-1], p.Start)
		}
		line = appendStart(line, p.Start)
		if !isGap(p) {
			line = strconv.AppendFloat(line, p.Value, 'f', -1, 64)
		}
		line = append(line, '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
	}
	return out.Flush()
}

// appendGap appends an empty row for each missing slot between before and until.
func (f *Files) appendGap(lines []byte, before series.Point, until int64) []byte {
	length := before.End - before.Start
	for start, n := before.End, 0; start < until && n < maxGapRows; n++ {
		lines = append(appendStart(lines, start), '\n')
		local := time.Unix(start, 0).In(f.dayZone())
		start += length
		if length >= 23*3600 && series.SinceMidnight(local) == 0 {
			start = series.Midnight(local, int((length+daySeconds/2)/daySeconds)).Unix()
		}
	}
	return lines
}

func appendStart(line []byte, start int64) []byte {
	return append(time.Unix(start, 0).UTC().AppendFormat(line, time.RFC3339), ',')
}
