// Package historyfile is the file that holds a controller's history: its series under the
// names and in the units of the model's spec, and its requests. docs/updates.md describes it.
package historyfile

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// History is what a controller has logged.
type History struct {
	// Controller is its id, or empty in an export.
	Controller string
	// AsOf is when the log was last read. A value whose slot ends later may be only the total so far.
	AsOf time.Time
	// Cursor is where the next pull goes on, in the controller's own words.
	Cursor string

	Series map[string]*series.Series
	Units  map[string]string
	// Requests are by the id of their decision, which rises with time.
	Requests map[uint64]Request
}

// Request is a request that was answered.
type Request struct {
	Time time.Time
	// Context is its JSON object.
	Context string
}

// New returns an empty history.
func New() *History {
	return &History{Series: map[string]*series.Series{}, Units: map[string]string{}, Requests: map[uint64]Request{}}
}

// Put stores values of a series, in place of what it held during their slots.
func (h *History) Put(name string, points ...series.Point) {
	if h.Series[name] == nil {
		h.Series[name] = &series.Series{}
	}
	h.Series[name].Put(points...)
}

// SetUnit notes a series' unit, unless the history has it in another.
func (h *History) SetUnit(name, unit string) error {
	held := h.Units[name]
	if held != "" && unit != "" && !strings.EqualFold(held, unit) {
		return fmt.Errorf("%s is in %s, and the earlier values are in %s", name, unit, held)
	}
	if unit != "" {
		h.Units[name] = unit
	}
	return nil
}

// Merge adds another file of the same controller. Where both have a value, the one that was read later holds.
func (h *History) Merge(other *History) error {
	if h.Controller != "" && other.Controller != "" && h.Controller != other.Controller {
		return fmt.Errorf("it is the history of %s, and another file is that of %s", other.Controller, h.Controller)
	}
	if other.AsOf.Before(h.AsOf) {
		*h, *other = *other, *h
	}
	for name, unit := range other.Units {
		if err := h.SetUnit(name, unit); err != nil {
			return err
		}
	}
	for name, values := range other.Series {
		h.Put(name, values.Points()...)
	}
	maps.Copy(h.Requests, other.Requests)
	h.Controller = cmp.Or(h.Controller, other.Controller)
	h.AsOf = other.AsOf
	return nil
}

// maxAhead is more than any forecast that a controller takes.
const maxAhead = 17 * 24 * time.Hour

// DropMisdated forgets the values that lie further ahead than any forecast, of both
// now and AsOf. They are readings that a controller took while its clock was wrong.
func (h *History) DropMisdated(now time.Time) {
	end := max(now.Unix(), h.AsOf.Unix()) + int64(maxAhead/time.Second)
	for name, values := range h.Series {
		h.Series[name] = series.New(values.Between(math.MinInt64, end))
	}
}

// Names returns the series' names in order.
func (h *History) Names() []string { return slices.Sorted(maps.Keys(h.Series)) }

// RequestIDs returns the keys of Requests, oldest first.
func (h *History) RequestIDs() []uint64 { return slices.Sorted(maps.Keys(h.Requests)) }

// Summary says in a line what the history holds.
func (h *History) Summary() string {
	var values int
	var times []int64
	for _, s := range h.Series {
		points := s.Points()
		if len(points) > 0 {
			values = values + len(points)
			times = append(times, points[0].Start, points[len(points)-1].End)
		}
	}
	for _, request := range h.Requests {
		times = append(times, request.Time.Unix())
	}
	if times == nil {
		return "nothing"
	}
	return fmt.Sprintf("%d values of %d series and %d requests, from %s to %s", values, len(h.Series), len(h.Requests), stamp(slices.Min(times)), stamp(slices.Max(times)))
}

func stamp(unix int64) string { return time.Unix(unix, 0).UTC().Format(time.RFC3339) }
