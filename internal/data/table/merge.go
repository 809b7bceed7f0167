package table

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// merge sorts the points of all parts by time, and keeps one for each start. Two different values for
// the same time are an error.
func (q *query) merge(points []series.Point) ([]series.Point, error) {
	if isSorted(points) {
		return points, nil
	}
	order := make([]int32, len(points))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(points[a].Start, points[b].Start), cmp.Compare(a, b)) })
	kept := order[:1]
	for _, index := range order[1:] {
		before := kept[len(kept)-1]
		earlier := &points[before]
		p := &points[index]
		switch {
		case p.Start > earlier.Start && p.Start >= earlier.End:
			kept = append(kept, index)
		case isGap(*p):
		case isGap(*earlier) && p.Start > earlier.Start:
			earlier.End = p.Start
			kept = append(kept, index)
		case isGap(*earlier):
			kept[len(kept)-1] = index
		case p.Value == earlier.Value:
			q.repeats++
			if q.repeats == 1 {
				part, row := q.origin(index)
				q.firstRepeat = part.sheet.place(row)
			}
			if p.End > p.Start {
				earlier.End = max(earlier.End, p.End)
			}
		case q.isMetered():
			kept[len(kept)-1] = index // a sensor can change twice in a second
		default:
			return nil, q.conflict(before, index, p.Start)
		}
	}
	merged := make([]series.Point, len(kept))
	for i, index := range kept {
		merged[i] = points[index]
	}
	return merged, nil
}

// isSorted reports whether the points are in order and do not overlap, as they usually are.
func isSorted(points []series.Point) bool {
	for i := 1; i < len(points); i++ {
		if points[i].Start <= points[i-1].Start || points[i].Start < points[i-1].End {
			return false
		}
	}
	return true
}

// origin returns the part and row that the point with the given index came from.
func (q *query) origin(index int32) (*part, int) { return locateRow(q.parts, int(index)) }

func (q *query) conflict(a, b int32, moment int64) error {
	first, firstRow := q.origin(a)
	second, secondRow := q.origin(b)
	problem := fmt.Sprintf("%s: two values of %q for %s: %s here and %s at %s", second.sheet.place(secondRow), q.column,
		time.Unix(moment, 0).In(q.zone()).Format(time.RFC3339),
		second.sheet.cell(second.column, secondRow), first.sheet.cell(first.column, firstRow), first.sheet.place(firstRow))
	choice := differingKey(first, firstRow, second, secondRow)
	if choice != "" {
		return fmt.Errorf("%s; choose with data.where, as in --where %s", problem, choice)
	}
	if first.sheet != second.sheet {
		return fmt.Errorf("%s; leave one file out, or choose with series.%s.file", problem, q.name)
	}
	return fmt.Errorf("%s; if the clocks went back then, set data.timezone (--timezone) to the file's own zone, and otherwise choose rows with data.where (--where) or remove one", problem)
}

// differingKey suggests a --where argument that separates two rows, as "COLUMN=TEXT or COLUMN=OTHER".
// It returns "" if they differ only in their values.
func differingKey(first *part, firstRow int, second *part, secondRow int) string {
	s := first.sheet
	numeric := ""
	for column, kind := range s.kinds {
		others := second.sheet.matches(s.label(column))
		if column == first.column || first.times.uses(column) || kind == holdsTime || len(others) != 1 {
			continue
		}
		cell := s.cell(column, firstRow)
		other := second.sheet.cell(others[0], secondRow)
		if cell == other {
			continue
		}
		choice := ShellWord(s.label(column)+"="+clip(min(cell, other))) + " or " + ShellWord(s.label(column)+"="+clip(max(cell, other)))
		_, isClock := parseClockCell(cell)
		if kind == holdsText && !isClock {
			return choice
		}
		if numeric == "" && hasWord(s.headers[column], keyWords) {
			numeric = choice
		}
	}
	return numeric
}
