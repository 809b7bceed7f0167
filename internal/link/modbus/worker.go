package modbus

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A device's readings stop counting when it has not answered for silentPolls.
	silentPolls = 6
	// After a refusal, the pause before the next try doubles from firstPausePolls up to longestPause.
	firstPausePolls = 12
	longestPause    = 30 * time.Minute
	stopTries       = 2
)

// worker polls and commands one device. Only its own goroutine waits for the device.
type worker struct {
	steering
	line   *line
	maps   map[uint8]sunspecMap
	logger *slog.Logger

	// leftOver says that the release is an earlier run's. It goes out before any command.
	leftOver bool
	// unsure says that the ledger was lost, so that the device may still hold a command.
	unsure bool
	// applied is the last command that the device confirmed, at appliedAt.
	applied   *command
	appliedAt time.Time
	// Nothing is written before retryAt, and no command before refusedUntil.
	retryAt, refusedUntil time.Time
	pause                 time.Duration
	// failingSince is when commands began to fail, or zero.
	failingSince time.Time

	wake chan struct{}
	// mutex guards the fields below, and is never held while the device is waited for.
	mutex     sync.Mutex
	commander mapping.Commander
	wanted    *command
	health    health
}

func newWorker(d *Device, all lines, l *ledger, logger *slog.Logger) *worker {
	return &worker{
		steering: steering{Device: d, ledger: l, written: map[location]written{}},
		line:     all.get(d.settings),
		maps:     map[uint8]sunspecMap{},
		logger:   logger.With("device", d.connectionName()),
		wake:     make(chan struct{}, 1),
		health:   health{since: time.Now()},
	}
}

// withSession locks the line for task.
func (w *worker) withSession(task func(*session) error) error {
	w.line.Lock()
	defer w.line.Unlock()
	return task(&session{line: w.line, profile: w.profile, maps: w.maps, replies: map[span][]uint16{}})
}

// take keeps a setpoint for the worker's goroutine. It never blocks.
func (w *worker) take(payload []byte, now time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.wanted = w.commandFor(payload, &w.commander, now)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// inForce returns the command to carry out now, or nil.
func (w *worker) inForce() *command {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.wanted == nil || time.Now().After(w.wanted.lapses) {
		return nil
	}
	return w.wanted
}

// run serves the device until ctx ends, and then releases it. It watches the setpoint's end itself, in case the controller hangs.
func (w *worker) run(ctx context.Context, deliver func(message.Message), inCharge func() bool) {
	var nextPoll time.Time
	for ctx.Err() == nil {
		wait := min(w.poll, time.Second/4)
		if inCharge() {
			if !time.Now().Before(nextPoll) {
				nextPoll = time.Now().Add(w.poll)
				w.deliverInputs(deliver)
			}
			w.steer(w.inForce())
			wait = min(time.Until(nextPoll), time.Second)
		} else {
			w.standBy()
		}
		if err := w.ledger.saveIfDue(); err != nil {
			w.logger.Warn("the count of flash writes cannot be saved", "cause", err)
		}
		select {
		case <-time.After(wait):
		case <-w.wake:
		case <-ctx.Done():
		}
	}
	if !inCharge() && w.leftOver {
		return
	}
	if err := w.releaseAtOnce(); err != nil {
		w.logger.Error("the device is not released, and will be at the next start", "cause", err)
	}
}

// standBy leaves the device, and its one connection, to the controller that is in charge.
func (w *worker) standBy() {
	if !w.leftOver && !w.unsure {
		w.steer(nil)
	}
	w.line.Lock()
	w.line.close()
	w.line.Unlock()
	w.note(func(h *health) { *h = health{since: time.Now(), standingBy: true} })
}

// releaseAtOnce is for a stop, which cannot wait for a later try.
func (w *worker) releaseAtOnce() (err error) {
	for try := 0; try < stopTries && w.release != nil; try++ {
		err = w.releaseNow()
	}
	return err
}

func (w *worker) deliverInputs(deliver func(message.Message)) {
	var all readings
	err := w.withSession(func(s *session) (err error) {
		all, err = s.readInputs(w.inputs)
		return err
	})
	var silent bool
	w.note(func(h *health) {
		h.standingBy = false
		h.polled(err, silentPolls*w.poll)
		silent = h.silent
	})
	if err != nil && !silent {
		return // the last readings still count
	}
	lack := ""
	for _, in := range w.inputs {
		value := math.NaN()
		if err == nil {
			value = in.value(all)
			lack = cmp.Or(lack, in.lack(all))
		}
		deliver(in.message(value))
	}
	w.note(func(h *health) { h.lack = lack })
}

// steer brings the device in line with a command, or releases it if there is none.
func (w *worker) steer(c *command) {
	now := time.Now()
	refused := now.Before(w.refusedUntil)
	switch {
	case now.Before(w.retryAt):
	case w.unsure:
		w.noteWrite(w.recoverRelease())
	case w.release != nil && (c == nil || w.leftOver || refused):
		err := w.releaseNow()
		if err != nil || !refused {
			w.noteWrite(err)
		}
		if isRefusal(err) {
			w.retryAt = w.refusedUntil
		}
	case c != nil && !refused && (c != w.applied || now.Sub(w.appliedAt) > w.repeatInterval()):
		w.command(c)
	}
}

func (w *worker) command(c *command) {
	err := w.withSession(func(s *session) error { return w.apply(s, c) })
	if err == nil {
		w.applied = c
		w.appliedAt = time.Now()
		w.failingSince = time.Time{}
	} else {
		w.applied = nil
		w.failingSince = cmp.Or(w.failingSince, time.Now())
	}
	// A device that answers, but for long takes no command, must not keep the one before.
	if err != nil && isException(err) && time.Since(w.failingSince) > silentPolls*w.poll {
		err = refusal{err}
	}
	w.noteWrite(err)
	blind := err == nil && c.unmeasured && w.mode == message.Hold
	w.note(func(h *health) { h.blind = blind })
	if isRefusal(err) && w.release != nil {
		w.steer(nil)
	}
}

func (w *worker) releaseNow() error {
	w.applied = nil
	err := w.withSession(w.handBack)
	if err == nil {
		w.leftOver = false
		w.logger.Info("released the device")
		w.note(func(h *health) { h.blind = false })
	}
	return err
}

// recoverRelease makes a release without the original values, which were lost with the ledger.
func (w *worker) recoverRelease() error {
	return w.withSession(func(s *session) error {
		r, err := w.planRelease(planner{session: s})
		if err == nil {
			w.release = r
			w.leftOver = true
		}
		w.unsure = err != nil && !isRefusal(err)
		return err
	})
}

// noteWrite shows the outcome of a command or a release, and sets when to try again.
func (w *worker) noteWrite(err error) {
	now := time.Now()
	switch {
	case isRefusal(err):
		if now.Sub(w.refusedUntil) > longestPause {
			w.pause = 0
		}
		w.pause = min(max(2*w.pause, firstPausePolls*w.poll), longestPause)
		w.refusedUntil = now.Add(w.pause)
		w.failingSince = time.Time{}
	case err != nil:
		w.retryAt = now.Add(min(w.poll, time.Second))
	}
	w.note(func(h *health) { h.wrote(err, silentPolls*w.poll) })
}

func (w *worker) note(change func(*health)) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change(&w.health)
}
