package table

import (
	"fmt"
	"slices"
)

// skippedRow is a row whose local time does not exist, because the clocks go forward then.
type skippedRow struct {
	index int
	// moment is the row's Unix time by the offset before the change.
	moment int64
}

// placeSkipped places or drops the skipped rows, whose starts are noTime on entry. Some utilities use
// the skipped hour's label for the hour before or after the change. Others add a filler value.
// followsClock is set if the file also has the repeated hour, which proves that it uses local time.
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

// freeHour looks for an hour just before or after a clock change that has no rows, although the hours
// on both sides do. It returns that hour's offset from the change, in seconds.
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

// errSkipped explains both possible causes without recommending either, since the wrong zone would
// shift half a year of data.
func (r *timeReader) errSkipped() error {
	return fmt.Errorf("is skipped when the clocks go forward in %s; if the file follows that clock, the row is a filler, so empty its value; "+
		"if its source says that it keeps UTC or one offset all year, data.timezone (--timezone) must name that", r.local.zone)
}
