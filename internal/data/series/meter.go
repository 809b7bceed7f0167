package series

import (
	"math"
	"time"
)

// Meter averages irregular readings into slots, in constant memory. A slot's value is the mean over
// the part of it that readings cover. A slot without readings is a gap.
type Meter struct {
	step, hold time.Duration
	zone       *time.Location
	counter    *counter // nil for instant readings

	last    time.Time // of the latest reading
	value   float64   // of the latest reading
	reached time.Time // everything before this time is included in the sums

	slot         time.Time // start of the open slot
	sum, covered float64   // value × seconds, and seconds, in the open slot
}

// NewMeter returns a meter for instant readings, such as power. Each holds
// until the next, but no longer than hold. step must divide an hour.
func NewMeter(step, hold time.Duration, zone *time.Location) *Meter {
	return &Meter{step: step, hold: hold, zone: zone, value: math.NaN()}
}

// NewCounterMeter returns a meter for the totals of an energy counter, which may reset. Its slots hold
// mean power: kW from kWh. Readings further apart than hold leave a gap. After a total that jumps or
// falls, the meter waits for a few more to see whether it was a glitch.
func NewCounterMeter(step, hold time.Duration, zone *time.Location) *Meter {
	m := NewMeter(step, hold, zone)
	m.counter = &counter{}
	return m
}

// Add records a reading, and appends the slots that it completes to dst. NaN means that the sensor has
// no value. A reading older than the latest one is given that one's time, or is dropped if it is a
// counter's total. If the clock has gone back by more than a slot, the meter restarts.
func (m *Meter) Add(dst []Point, at time.Time, value float64) []Point {
	at = at.Round(0) // slots follow the wall clock
	if secondsBetween(at, m.reached) > m.step.Seconds() {
		m.restart()
	}
	if math.IsInf(value, 0) {
		value = math.NaN()
	}
	if m.counter != nil {
		return m.addTotal(dst, at, value)
	}
	dst = m.Advance(dst, at)
	m.last = m.reached
	m.value = value
	return dst
}

// Latest returns the instant reading that holds at now, or NaN.
func (m *Meter) Latest(now time.Time) float64 {
	if now.Sub(m.last) > m.hold {
		return math.NaN()
	}
	return m.value
}

// Heard returns the time of the latest reading.
func (m *Meter) Heard() time.Time { return m.last }

func (m *Meter) restart() {
	*m = Meter{step: m.step, hold: m.hold, zone: m.zone, counter: m.counter, value: math.NaN()}
	if m.counter != nil {
		*m.counter = counter{}
	}
}

func (m *Meter) addTotal(dst []Point, at time.Time, total float64) []Point {
	if math.IsNaN(total) || !at.After(m.last) {
		return dst // the next total still tells how much has flowed
	}
	if secondsBetween(m.last, at) > m.hold.Seconds() {
		dst = m.coverTotals(dst, true)
	}
	m.last = at
	m.counter.add(at, total)
	return m.coverTotals(dst, false)
}

// coverTotals adds the counter's checked totals to the slots. With final set, it uses all pending
// totals.
func (m *Meter) coverTotals(dst []Point, final bool) []Point {
	for len(m.counter.pending) > 0 {
		flow, ok := m.counter.next(final)
		if !ok {
			break
		}
		m.value = flow.power
		if secondsBetween(flow.from, flow.until) > m.hold.Seconds() {
			m.value = math.NaN()
		}
		dst = m.cover(dst, flow.until, m.value)
	}
	return dst
}

// Faults returns how many of a counter's totals were rejected, and the time of the first.
func (m *Meter) Faults() (count int, first time.Time) {
	if m.counter == nil {
		return 0, time.Time{}
	}
	return m.counter.faults, m.counter.firstFault
}

// Advance appends to dst the slots that are complete at now without a new
// reading. A counter's slot waits for the next total, or until hold has passed.
func (m *Meter) Advance(dst []Point, now time.Time) []Point {
	now = now.Round(0)
	expiry := m.last.Add(m.hold)
	if !now.After(expiry) {
		if m.counter != nil {
			return dst
		}
		return m.cover(dst, now, m.value)
	}
	if m.counter == nil {
		dst = m.cover(dst, expiry, m.value)
	} else {
		dst = m.coverTotals(dst, true)
	}
	return m.cover(dst, now, math.NaN())
}

// Current returns the slot that contains now, with its mean so far. The latest reading counts up to
// now. It returns false if no reading covers that slot.
func (m *Meter) Current(now time.Time) (Point, bool) {
	start := SlotStart(now.In(m.zone), m.step)
	var sum, covered float64
	if m.slot.Equal(start) {
		sum = m.sum
		covered = m.covered
	}
	expiry := m.last.Add(m.hold)
	if !math.IsNaN(m.value) {
		held := max(0, Earliest(now, expiry).Sub(Latest(start, m.reached)).Seconds())
		sum += held * m.value
		covered += held
	}
	point := Point{Start: start.Unix(), End: start.Add(m.step).Unix()}
	switch {
	case covered > 0:
		point.Value = sum / covered
	case !math.IsNaN(m.value) && now.Before(expiry) && !now.Before(m.last):
		point.Value = m.value
	default:
		return Point{}, false
	}
	return point, true
}

// cover advances the meter to until at a constant value, or with a gap if value is NaN.
func (m *Meter) cover(dst []Point, until time.Time, value float64) []Point {
	for m.reached.Before(until) {
		end := m.slot.Add(m.step)
		next := Earliest(end, until)
		if !math.IsNaN(value) {
			seconds := secondsBetween(m.reached, next)
			m.sum += seconds * value
			m.covered += seconds
		}
		m.reached = next
		if next.Before(end) {
			break
		}
		if m.covered > 0 {
			dst = append(dst, Point{m.slot.Unix(), end.Unix(), m.sum / m.covered})
		}
		m.slot = end
		m.sum = 0
		m.covered = 0
		if math.IsNaN(value) { // skip ahead, since a gap may last for years
			m.slot = SlotStart(until.In(m.zone), m.step)
			m.reached = until
		}
	}
	return dst
}
