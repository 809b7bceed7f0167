package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

func (h *History) receiveList(name string, payload []byte, now Moment, rules SeriesRules) error {
	points, err := parseList(payload)
	if err != nil || len(points) == 0 {
		return err
	}
	slices.Reverse(points) // so that the last of two with one start stays
	slices.SortStableFunc(points, func(a, b series.Point) int { return cmp.Compare(a.Start, b.Start) })
	points = slices.CompactFunc(points, func(a, b series.Point) bool { return a.Start == b.Start })
	h.setEnds(name, points)

	var refusal error
	check := h.checker(name, points, rules)
	refused := 0
	points = slices.DeleteFunc(points, func(p series.Point) bool {
		cause := check(p.Value)
		switch {
		case math.IsNaN(p.Value):
			return true
		case cause != nil:
		case now.Doubt == "" && p.Start > now.Add(protocol.MaxAhead).Unix():
			cause = fmt.Errorf("it is more than %d days ahead", protocol.MaxAhead/day)
		default:
			return false
		}
		refused++
		if refusal == nil {
			refusal = fmt.Errorf("the value at %s: %w", time.Unix(p.Start, 0).UTC().Format(time.RFC3339), cause)
		}
		return true
	})
	if refused > 1 {
		refusal = fmt.Errorf("%w; %d more were set aside", refusal, refused-1)
	}
	if rules.Screen != nil {
		points, err = rules.Screen(points)
	}
	return cmp.Or(h.putList(name, points), refusal, err)
}

func (h *History) setEnds(name string, points []series.Point) {
	shared := h.Problem.Shared()
	if shared.Series[name].OmitsRepeats {
		series.HoldUntilNext(points, shared.Zone(), shared.Series[name].EndsEarly())
	}
	series.SetEnds(points, h.loneStep(name, points[0].Start), shared.Zone())
}

func (h *History) putList(name string, points []series.Point) error {
	if len(points) == 0 {
		return nil
	}
	held := h.Series(name)
	first := points[0].Start
	last := points[len(points)-1].End
	// Older values are stored for retraining, and leave the memory then.
	limit := max(minPoints, maxPoints/len(h.Names))
	if held.Len()-len(held.Between(first, last))+len(points) > limit {
		return fmt.Errorf("the series would hold more than its limit of %d values: send longer slots or fewer days", limit)
	}
	if h.Put(name, points...) {
		h.listed, h.Revised = true, true
	}
	return nil
}

// loneStep returns how long a value lasts that comes without neighbours: as long as the one before it, if that fits.
func (h *History) loneStep(name string, start int64) time.Duration {
	at := time.Unix(start, 0).In(h.Problem.Shared().Zone())
	steps := []time.Duration{h.Step(name), 30 * time.Minute, 15 * time.Minute, 5 * time.Minute, time.Minute}
	if steps[0] > time.Hour {
		return steps[0]
	}
	before := h.Series(name).Between(start-1, start+1)
	if len(before) > 0 {
		length := time.Duration(before[len(before)-1].End-before[len(before)-1].Start) * time.Second
		if time.Hour%length == 0 {
			steps = slices.Insert(steps, 0, length)
		}
	}
	for _, step := range steps {
		if series.SinceMidnight(at)%step == 0 {
			return step
		}
	}
	return h.Step(name)
}
