package battery

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Side is what reserve takes of a battery in one direction.
type Side struct {
	// CallW is the most that a call can ask for. Trading leaves TiedW free. What lies between
	// the two is the margin, which only restores the charge.
	CallW float64 `json:"call_w,omitzero"`
	TiedW float64 `json:"tied_w,omitzero"`
	// Level is the share of the capacity that stays free at that end of the band.
	Level float64 `json:"level,omitzero"`
}

// Tie is what reserve takes from one Unix time up to another. A call for Up discharges.
type Tie struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
	Up   Side  `json:"up,omitzero"`
	Down Side  `json:"down,omitzero"`
}

// Reserved is the room that a battery keeps for awarded reserve.
type Reserved struct {
	// Ties are in order of time, and do not overlap.
	Ties []Tie `json:"ties"`
	// TargetAt is the Unix time at which the charge should be at its end target, or 0.
	TargetAt int64 `json:"target_at,omitzero"`
}

// Due returns r with its end target at another time, if it has one.
func (r *Reserved) Due(at time.Time) *Reserved {
	if r == nil || r.TargetAt == 0 {
		return r
	}
	return &Reserved{Ties: r.Ties, TargetAt: at.Unix()}
}

// During returns the most that is tied at any moment from one Unix time up to another.
func (r *Reserved) During(from, to int64) Tie {
	most := func(a, b Side) Side { return Side{max(a.CallW, b.CallW), max(a.TiedW, b.TiedW), max(a.Level, b.Level)} }
	during := Tie{From: from, To: to}
	for _, tie := range r.between(from, to) {
		during.Up = most(during.Up, tie.Up)
		during.Down = most(during.Down, tie.Down)
	}
	return during
}

// between returns the ties that overlap the time from one Unix time up to another.
func (r *Reserved) between(from, to int64) []Tie {
	if r == nil || from >= to {
		return nil
	}
	first := sort.Search(len(r.Ties), func(i int) bool { return r.Ties[i].To > from })
	past := sort.Search(len(r.Ties), func(i int) bool { return r.Ties[i].From >= to })
	return r.Ties[first:past]
}

// Room returns the levels that a tie leaves of the band. If it needs more than the band, that is one level.
func (b *Battery) Room(tie Tie, limits Limits) Band {
	band := b.Band(limits)
	needed := tie.Up.Level + tie.Down.Level
	if needed > band.Width() {
		level := band.Low + band.Width()*tie.Up.Level/needed
		return Band{level, level}
	}
	return Band{band.Low + tie.Up.Level, band.High - tie.Down.Level}
}

// Swing returns how far the level can fall and rise during a tie: by trading, or with the margin too.
func (b *Battery) Swing(tie Tie, limits Limits, withMargin bool) (fall, rise float64) {
	chargeW, dischargeW := b.PowerLimits(limits.At(tie.From))
	hours := float64(tie.To-tie.From) / 3600
	upW, downW := tie.Up.TiedW, tie.Down.TiedW
	if withMargin {
		upW, downW = tie.Up.CallW, tie.Down.CallW
	}
	return -b.Change(max(0, dischargeW-upW), hours), b.Change(-max(0, chargeW-downW), hours)
}

// nearest returns the part of b that lies in other, or else the level of b that is nearest to it.
func (b Band) nearest(other Band) Band {
	return Band{within(other.Low, b.Low, b.High), within(other.High, b.Low, b.High)}
}

// leadingTo returns the levels at from that trading can take to within goal at to, keeping each tie on the way.
func (b *Battery) leadingTo(goal Band, from, to int64, state State) Band {
	back := func(tie Tie) {
		if tie.From >= tie.To {
			return
		}
		room := b.Room(tie, state.Limits)
		goal = room.nearest(goal)
		fall, rise := b.Swing(tie, state.Limits, false)
		retention := b.Retention(float64(tie.To-tie.From) / 3600)
		goal = room.nearest(Band{(goal.Low - rise) / retention, (goal.High + fall) / retention})
		to = tie.From
	}
	for _, tie := range slices.Backward(state.Reserved.between(from, to)) {
		back(Tie{From: max(tie.To, from), To: to})
		tie.From = max(tie.From, from)
		tie.To = min(tie.To, to)
		back(tie)
	}
	back(Tie{From: from, To: to})
	return goal
}

// needAt returns the levels at a Unix time from which all later ties can be kept.
func (b *Battery) needAt(at int64, state State) Band {
	const lookahead = 3 * 24 * 3600
	return b.leadingTo(b.Band(state.Limits), at, at+lookahead, state)
}

// CanKeep reports whether trading can keep all ties from the state's charge at a Unix time.
func (b *Battery) CanKeep(at int64, state State) bool {
	need := b.needAt(at, state)
	level := state.SocPercent / 100
	return level >= need.Low-roomRounding && level <= need.High+roomRounding
}

// Reach returns the levels that the battery can have at a later Unix time, keeping each tie on the way as far as it can.
func (b *Battery) Reach(from, to int64, state State, withMargin bool) Band {
	reach := Band{state.SocPercent / 100, state.SocPercent / 100}
	advance := func(tie Tie) {
		if tie.From >= tie.To {
			return
		}
		room := b.Room(tie, state.Limits)
		reach = reach.nearest(room)
		fall, rise := b.Swing(tie, state.Limits, withMargin)
		retention := b.Retention(float64(tie.To-tie.From) / 3600)
		reach = Band{retention*reach.Low - fall, retention*reach.High + rise}.nearest(room)
		from = tie.To
	}
	for _, tie := range state.Reserved.between(from, to) {
		advance(Tie{From: from, To: min(tie.From, to)})
		tie.From = max(tie.From, from)
		tie.To = min(tie.To, to)
		advance(tie)
	}
	advance(Tie{From: from, To: to})
	return reach
}

// roomRounding is the share of the capacity by which a level may miss its room.
const roomRounding = 1e-7

// window returns the changes from one Unix time to another that keep the awards, within the state's limits.
// It reaches into the margin only to restore the charge, which it then reports.
func (b *Battery) window(from, to int64, state State) (low, high float64, restores bool) {
	tie := state.Reserved.During(from, to)
	level := b.Retention(float64(to-from)/3600) * state.SocPercent / 100
	room := b.Room(tie, state.Limits)
	need := room.nearest(b.needAt(to, state))
	band := b.Band(state.Limits)
	// Where no award narrows the band, the usual rules hold for a charge outside it.
	if need.Low <= band.Low {
		need.Low = min(need.Low, level)
	}
	if need.High >= band.High {
		need.High = max(need.High, level)
	}
	// A call has used up the room. The edge would leave none for the next, so aim further in.
	const inset = 0.25
	if tie.Up.Level > 0 && state.SocPercent/100 < room.Low-roomRounding {
		need.Low = within(room.Low+inset*room.Width(), need.Low, need.High)
		restores = true
	}
	if tie.Down.Level > 0 && state.SocPercent/100 > room.High+roomRounding {
		need.High = within(room.High-inset*room.Width(), need.Low, need.High)
		restores = true
	}
	fall, rise := b.Swing(tie, state.Limits, false)
	mostFall, mostRise := b.Swing(tie, state.Limits, true)
	wanted := need
	if state.Reserved.TargetAt >= to {
		endLow, endHigh := b.EndLevels()
		wanted = need.nearest(b.leadingTo(Band{endLow, endHigh}, to, state.Reserved.TargetAt, state))
	}
	if wanted.Low-level > rise+roomRounding && mostRise > rise {
		rise = min(wanted.Low-level, mostRise)
		restores = true
	}
	if level-wanted.High > fall+roomRounding && mostFall > fall {
		fall = min(level-wanted.High, mostFall)
		restores = true
	}
	return within(need.Low-level, -fall, rise), within(need.High-level, -fall, rise), restores
}

// KeepAwards returns the power nearest to powerW that keeps the state's awards from a time on for duration.
// It may ask for a power where powerW is 0. Restores says that the charge has to be brought back.
func (b *Battery) KeepAwards(powerW float64, from time.Time, duration time.Duration, state State) (keptW float64, restores bool) {
	if state.Reserved == nil {
		return powerW, false
	}
	seconds := max(1, int64(duration/time.Second))
	hours := float64(seconds) / 3600
	low, high, restores := b.window(from.Unix(), from.Unix()+seconds, state)
	change := b.Change(powerW, hours)
	kept := within(change, low, high)
	if math.Abs(kept-change) <= 1e-12 {
		return powerW, restores
	}
	if math.Abs(kept) <= 1e-12 {
		return 0, restores
	}
	return b.PowerW(kept, hours), restores
}

// keepRoom narrows the links to what the awards leave.
func (h *Horizon) keepRoom(edges []int64, state State) {
	b := h.battery
	last := len(h.Links) - 1
	first := h.Links[0]
	for t := range h.Links {
		link := &h.Links[t]
		fall, rise := b.Swing(state.Reserved.During(edges[t], edges[t+1]), state.Limits, false)
		link.MinChange = -fall
		link.MaxChange = rise
		// A slot's end is also the start of the next.
		tie := state.Reserved.During(edges[t], edges[t+1]+1)
		room := b.Room(tie, state.Limits)
		if t == last {
			room = room.nearest(b.needAt(edges[t+1], state))
		}
		link.MinLevel = room.Low
		if tie.Down.Level > 0 || t == last {
			link.MaxLevel = room.High
		}
	}
	// The first slot takes its window, and so do later ones for as long as they restore the charge.
	for t := range h.Links {
		link := &h.Links[t]
		low, high, restores := b.window(edges[t], edges[t+1], state)
		if t == 0 && h.ramp.Step != 0 {
			low, high = within(first.MinChange, low, high), within(first.MaxChange, low, high)
		}
		if t == 0 || restores {
			link.MinChange = low
			link.MaxChange = high
		}
		if !restores {
			break
		}
		restoring := within(0, low, high)
		if restoring == 0 {
			restoring = within(h.MinEnd-state.SocPercent/100, low, high)
		}
		state.SocPercent = state.SocPercent*link.Retention + 100*restoring
	}
	h.SetEnd(b.EndLevels())
}
