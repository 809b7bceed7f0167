package modbus

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// repeatInterval is how often a register that wears no flash is written again, at the most.
	repeatInterval = 15 * time.Second
	// A power in flash does not follow a rise of up to slackShare of the battery's limit, or leastSlackW.
	slackShare  = 0.02
	leastSlackW = 20
	// Past the day's flash writes, such a power rises only once in wornInterval.
	wornInterval = 15 * time.Minute
	// A register in flash that changes by itself more than maxUndone times within undoneTime is fought over.
	maxUndone  = 3
	undoneTime = 10 * time.Minute
	// modeChanging is the mode of a device on which a change of mode was broken off.
	modeChanging = "changing"
)

// steering writes to a device, and knows what it has written since the last release.
type steering struct {
	*Device
	ledger *ledger

	// release is nil while the device follows its own settings.
	release   *release
	originals readings
	mode      string
	fields    map[string]float64
	changed   time.Time
	written   map[location]written
	// undone holds when a register in flash was found changed by something else.
	undone []time.Time
}

type written struct {
	words []uint16
	at    time.Time
}

// apply carries out a command in the best of its modes that the device can take.
func (t *steering) apply(s *session, c *command) error {
	originals := t.originals
	if t.release == nil {
		var err error
		originals, err = t.readOriginals(s)
		if err != nil {
			return err
		}
	}
	for _, mode := range c.modes {
		if t.modes[mode] == nil {
			continue
		}
		p := planner{session: s, fields: t.fieldsFor(mode, c), originals: originals, withoutTimer: t.config.ForceWithoutTimeout}
		writes, err := p.plan(t.stepsInto(mode))
		if errors.Is(err, errTooSmall) {
			continue
		}
		if err != nil {
			return err
		}
		if err := t.takeOver(p); err != nil {
			return err
		}
		return t.enter(s, mode, p.fields, writes)
	}
	return refuse("the profile has no writes that fit the setpoint: it needs %v", c.modes)
}

func (t *steering) readOriginals(s *session) (readings, error) {
	originals := readings{}
	for _, a := range slices.Concat(t.modes[modeRelease]...) {
		if a.field != originalField {
			continue
		}
		read, err := s.register(a.register)
		if err != nil {
			return nil, err
		}
		originals[a.register] = read
	}
	return originals, nil
}

func (t *steering) fieldsFor(mode string, c *command) map[string]float64 {
	if mode != t.mode {
		return c.fields
	}
	slackW := max(leastSlackW, slackShare*max(c.fields[chargeLimitField], c.fields[dischargeLimitField], c.fields[powerField]))
	if t.worn() && time.Since(t.changed) < wornInterval {
		slackW = math.Inf(1)
	}
	return t.spareFlash(mode, t.fields, c.fields, slackW)
}

// worn reports whether the day's flash writes are used up.
func (t *steering) worn() bool {
	return t.ledger.flashWrites(t.name).Today > uint64(t.config.FlashWritesPerDay)
}

// stepsInto leads from one direction to the other through hold. Many devices have one register for
// the power and another for the direction, and would otherwise run the new power in the old direction.
func (t *steering) stepsInto(mode string) []step {
	forced := []string{message.Charge, message.Discharge}
	mayBeForced := slices.Contains(forced, t.mode) || t.mode == modeChanging
	if mode != t.mode && mayBeForced && slices.Contains(forced, mode) {
		return slices.Concat(t.modes[message.Hold], t.modes[mode])
	}
	return t.modes[mode]
}

// takeOver saves how to release the device, before anything is written to it.
func (t *steering) takeOver(p planner) error {
	if t.release != nil {
		return nil
	}
	r, err := t.planRelease(p)
	if err != nil {
		return err
	}
	if err := t.ledger.hold(r); err != nil {
		return refuse("the device is left alone, since its release cannot be saved: %w", err)
	}
	t.release = r
	t.originals = p.originals
	return nil
}

func (t *steering) planRelease(p planner) (*release, error) {
	writes, err := p.plan(t.modes[modeRelease])
	return &release{Device: t.name, Profile: t.config.Base, Line: t.settings, Writes: writes}, err
}

func (t *steering) enter(s *session, mode string, fields map[string]float64, writes []write) error {
	if mode != t.mode {
		t.mode = modeChanging
		t.changed = time.Now()
	}
	for field, watts := range fields {
		if watts > t.fields[field] && t.wearsFlash(mode, field) {
			t.changed = time.Now()
		}
	}
	t.fields = fields
	for _, w := range writes {
		if err := t.keep(s, w, t.lapses(mode)); err != nil {
			return err
		}
	}
	t.mode = mode
	return nil
}

// lapses reports whether the device may end a mode that is not renewed. Where a profile sets a time-out, only the modes that do so lapse.
func (d *Device) lapses(mode string) bool {
	setsTimeout := func(mode string) bool { return d.writes(mode, timeoutField) }
	return setsTimeout(mode) || !slices.ContainsFunc(slices.Collect(maps.Keys(d.modes)), setsTimeout)
}

// keep makes the device hold a write's words. It sends them only if they differ, or must be repeated.
func (t *steering) keep(s *session, w write, lapses bool) error {
	last := t.written[w.location]
	sent := slices.Equal(last.words, w.Words)
	holds := sent
	if !w.WriteOnly {
		words, err := s.read(w.location, len(w.Words))
		if err != nil {
			return err
		}
		holds = w.holds(words)
	}
	repeated := !w.Flash && (lapses || w.WriteOnly)
	if holds && (!repeated || sent && time.Since(last.at) < t.repeatInterval()) {
		return nil
	}
	if w.Flash && sent && t.foughtOver() {
		return refuse("%s keeps being changed by something else, such as another controller or the maker's cloud", w.describe())
	}
	delete(t.written, w.location)
	if err := t.send(s, w, t.settings.WriteMultiple); err != nil {
		return err
	}
	t.written[w.location] = written{w.Words, time.Now()}
	return nil
}

func (t *steering) repeatInterval() time.Duration {
	if t.profile.DeviceTimeoutSeconds == 0 {
		return repeatInterval
	}
	return min(repeatInterval, time.Duration(t.profile.DeviceTimeoutSeconds)*time.Second/4)
}

func (t *steering) foughtOver() bool {
	t.undone = slices.DeleteFunc(t.undone, func(at time.Time) bool { return time.Since(at) > undoneTime })
	t.undone = append(t.undone, time.Now())
	return len(t.undone) > maxUndone
}

// send writes and reads back. Some devices show a new value only after a moment.
func (t *steering) send(s *session, w write, multiple bool) error {
	const tries = 4
	clear(s.replies)
	if w.Flash {
		t.ledger.countFlashWrite(t.name) // first, since a write whose reply is lost counts too
	}
	if err := s.line.write(w.location, w.Words, multiple); err != nil {
		return fmt.Errorf("writing %s: %w", w.Name, err)
	}
	for try := 1; !w.WriteOnly; try++ {
		words, err := s.line.read(w.location, len(w.Words))
		if err != nil || w.holds(words) {
			return err
		}
		if try == tries {
			return refuse("%s reads back as %v, after %v was written", w.describe(), words, w.Words)
		}
		time.Sleep(s.line.settings.ReplyTimeout / tries)
	}
	return nil
}

// handBack sends the release. One refused write does not keep the others from being sent.
func (t *steering) handBack(s *session) error {
	t.mode = modeChanging
	clear(t.written)
	var refused error
	for _, w := range t.release.Writes {
		err := t.restore(s, w)
		if err != nil && !isRefusal(err) {
			return err
		}
		refused = cmp.Or(refused, err)
	}
	if refused != nil {
		return refused
	}
	t.ledger.drop(t.release)
	t.release = nil
	t.mode = ""
	return nil
}

func (t *steering) restore(s *session, w write) error {
	if !w.WriteOnly {
		words, err := s.read(w.location, len(w.Words))
		if err != nil || w.holds(words) {
			return err
		}
	}
	return t.send(s, w, t.release.Line.WriteMultiple)
}
