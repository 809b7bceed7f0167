package input

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// Put stores the points that the series does not hold already, and reports whether there were any.
func (h *History) Put(name string, points ...series.Point) (changed bool) {
	held := h.Series(name)
	for _, p := range points {
		same := held.Between(p.Start, p.End)
		if len(same) == 1 && same[0] == p {
			continue
		}
		if h.unsaved[name] == nil {
			h.unsaved[name] = map[int64]bool{}
		}
		unsaved := h.unsaved[name]
		cuts := len(same) > 0 && same[len(same)-1].End > p.End
		for _, replaced := range same {
			if replaced.Start > p.Start {
				delete(unsaved, replaced.Start)
			}
		}
		unsaved[p.Start] = true
		if cuts {
			unsaved[p.End] = true // the rest of a longer point is one of its own now
		}
		held.Put(p)
		changed = true
	}
	return changed
}

// UnsavedPoints returns the points that the store lacks, by series.
func (h *History) UnsavedPoints() map[string][]series.Point {
	points := make(map[string][]series.Point, len(h.unsaved))
	for name, starts := range h.unsaved {
		from := int64(math.MaxInt64)
		for start := range starts {
			from = min(from, start)
		}
		for _, p := range h.Series(name).Between(from, math.MaxInt64) {
			if starts[p.Start] {
				points[name] = append(points[name], p)
			}
		}
	}
	return points
}

// MarkUnsaved has the next commit write everything, for a new database.
func (h *History) MarkUnsaved() {
	for _, name := range h.Names {
		for _, p := range h.Series(name).Points() {
			if h.unsaved[name] == nil {
				h.unsaved[name] = map[int64]bool{}
			}
			h.unsaved[name][p.Start], h.listed = true, true
		}
	}
}

// Trim forgets what no decision reads. A series that has stopped keeps its last days.
func (h *History) Trim(now time.Time) {
	for _, name := range h.Names {
		held := h.Series(name)
		last, ok := held.Last()
		if !ok {
			continue
		}
		cutoff := min(now.Unix(), last.Start) - int64(h.Keep/time.Second)
		for _, p := range held.Between(math.MinInt64, cutoff) {
			if p.End <= cutoff {
				delete(h.unsaved[name], p.Start)
			}
		}
		held.DropBefore(cutoff)
	}
}

// Unsaved reports whether there are points that the store lacks.
func (h *History) Unsaved() bool { return len(h.unsaved) > 0 }

// Urgent reports whether some of those came in a list, which nobody may send again.
func (h *History) Urgent() bool { return h.listed }

// MarkSaved notes that the store has every point.
func (h *History) MarkSaved() {
	h.listed = false
	clear(h.unsaved)
}
