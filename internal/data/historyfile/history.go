// Package historyfile reads and writes the file that holds a controller's history: its series, with
// the names and units of the model's spec, and its requests. docs/updates.md describes the format.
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
	// AsOf is when the log was last read. A slot that ends later may be incomplete.
	AsOf time.Time
	// Cursor is where the next pull continues. Only the controller interprets it.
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

// Put stores values of a series, replacing any that overlap them.
func (h *History) Put(name string, points ...series.Point) {
	if h.Series[name] == nil {
		h.Series[name] = &series.Series{}
	}
	h.Series[name].Put(points...)
}

// SetUnit records a series' unit. It returns an error if the series already has a different one.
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

// Merge adds another history of the same controller. Where both have a value, the one pulled later
// wins.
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

// maxAhead is longer than any forecast that a controller accepts.
const maxAhead = 17 * 24 * time.Hour

// DropMisdated removes values more than maxAhead after both now and AsOf. A controller recorded them
// while its clock was wrong.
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
			values += len(points)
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
