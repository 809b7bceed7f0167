package table

import (
	"fmt"
	"slices"
)

// skippedRow is a row whose clock reading does not exist, because the clocks go forward then.
type skippedRow struct {
	index int
	// moment is when the clock would have read so without the change.
	moment int64
}

// placeSkipped settles such rows, whose starts are noTime so far. Some utilities
// give that label to the hour before or after the change, and others fill the
// hour in. followsClock is set if the file has the hour that the clocks repeat.
func (r *timeReader) placeSkipped(rows []int32, values []float64, starts []int64, skipped []skippedRow, followsClock bool) error {
	if len(skipped) == 0 {
		return nil
	}
	taken := slices.Sorted(slices.Values(starts))
	for len(skipped) > 0 {
		change := r.local.nextChange(skipped[0].moment - daySeconds)
		n := 1
		for n < len(skipped) && r.local.nextChange(skipped[n].moment-daySeconds) == change {
			n++
		}
		run := skipped[:n]
		skipped = skipped[n:]
		shift, isFree := r.freeHour(taken, change)
		firstRow := int(rows[run[0].index])
		switch {
		case isFree:
			for _, row := range run {
				starts[row.index] = row.moment + shift
			}
		case r.lenient:
		case values != nil && (followsClock || isZeroFiller(values, run)):
			r.note("%s: left out the hour that the clocks skip, which the file fills in", r.sheet.place(firstRow))
		default:
			return r.fault(firstRow, r.errSkipped())
		}
	}
	return nil
}

// freeHour looks for the one hour beside a change that has no rows, while those
// around it have. It returns how far that hour is from the one after the change.
func (r *timeReader) freeHour(taken []int64, change int64) (shift int64, found bool) {
	length := r.local.offsetAt(change) - r.local.offsetAt(change-1)
	hasRows := func(from int64) bool {
		i, _ := slices.BinarySearch(taken, from)
		return i < len(taken) && taken[i] < from+length
	}
	for _, shift := range []int64{0, -length} {
		hour := change + shift
		if !r.marksEnd && !hasRows(hour) && hasRows(hour-length) && hasRows(hour+length) {
			return shift, true
		}
	}
	return 0, false
}

// isZeroFiller reports whether a run holds zeros between values that are not zero.
func isZeroFiller(values []float64, run []skippedRow) bool {
	before := run[0].index - 1
	after := run[len(run)-1].index + 1
	if before < 0 || after >= len(values) || values[before] == 0 || values[after] == 0 {
		return false
	}
	return !slices.ContainsFunc(run, func(row skippedRow) bool { return values[row.index] != 0 })
}

// errSkipped names both readings and advises neither: the wrong zone shifts half a year.
func (r *timeReader) errSkipped() error {
	return fmt.Errorf("is skipped when the clocks go forward in %s; if the file follows that clock, the row is a filler, so empty its value; "+
		"if its source says that it keeps UTC or one offset all year, data.timezone (--timezone) must name that", r.local.zone)
}
