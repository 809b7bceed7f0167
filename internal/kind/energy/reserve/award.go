package reserve

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// Award is reserve that the battery owes. It holds its own terms, so that it outlasts a change of the model.
type Award struct {
	Product string    `json:"product"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	// PowerW is 0 for an offer that was turned down.
	PowerW float64 `json:"power_w"`
	Terms
}

// Overlaps reports whether the award covers any of the time from start up to end.
func (a Award) Overlaps(start, end time.Time) bool { return a.Start.Before(end) && a.End.After(start) }

// Replace returns awards, in order of time, with another in place of what its product had for that time.
func Replace(awards []Award, with Award) []Award {
	kept := make([]Award, 0, len(awards)+2)
	for _, old := range awards {
		if old.Product != with.Product || !old.Overlaps(with.Start, with.End) {
			kept = append(kept, old)
			continue
		}
		before, after := old, old
		before.End = with.Start
		after.Start = with.End
		for _, part := range []Award{before, after} {
			if part.Start.Before(part.End) {
				kept = append(kept, part)
			}
		}
	}
	kept = append(kept, with)
	slices.SortStableFunc(kept, func(a, b Award) int { return a.Start.Compare(b.Start) })
	return kept
}

// Room returns what awards tie up, or nil if that is nothing.
func Room(awards []Award, b *battery.Battery) *battery.Reserved {
	ties := Ties(awards, b)
	if len(ties) == 0 {
		return nil
	}
	return &battery.Reserved{Ties: ties}
}

// Ties adds up what awards take of a battery.
func Ties(awards []Award, b *battery.Battery) []battery.Tie {
	var edges []int64
	for _, award := range awards {
		edges = append(edges, award.Start.Unix(), award.End.Unix())
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	ties := make([]battery.Tie, max(0, len(edges)-1))
	for _, award := range awards {
		up, down := award.Sides(award.PowerW, b)
		first, _ := slices.BinarySearch(edges, award.Start.Unix())
		for i := first; edges[i] < award.End.Unix(); i++ {
			ties[i] = battery.Tie{From: edges[i], To: edges[i+1], Up: sum(ties[i].Up, up), Down: sum(ties[i].Down, down)}
		}
	}
	var joined []battery.Tie
	for _, tie := range ties {
		last := len(joined) - 1
		switch {
		case tie.Up.CallW == 0 && tie.Down.CallW == 0:
		case last >= 0 && joined[last].To == tie.From && joined[last].Up == tie.Up && joined[last].Down == tie.Down:
			joined[last].To = tie.To
		default:
			joined = append(joined, tie)
		}
	}
	return joined
}

func sum(a, b battery.Side) battery.Side {
	return battery.Side{CallW: a.CallW + b.CallW, TiedW: a.TiedW + b.TiedW, Level: a.Level + b.Level}
}
