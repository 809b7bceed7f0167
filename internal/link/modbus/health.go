package modbus

import (
	"cmp"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// health is how a device is doing.
type health struct {
	// since is when polling began, and heard when a poll last succeeded.
	since, heard time.Time
	standingBy   bool
	// silent says that its readings have stopped counting. readFault is why the last poll failed, if it did.
	silent    bool
	readFault string
	// lack names an input without a value.
	lack string
	// writeFault is why commands fail. It is set at once by a refusal, and otherwise when they have failed for long.
	writeFault   string
	failingSince time.Time
	// blind says that the battery holds because its load is not known.
	blind bool
}

func (h *health) polled(err error, patience time.Duration) {
	h.readFault = ""
	if err == nil {
		h.heard = time.Now()
	} else {
		h.readFault = err.Error()
	}
	h.silent = time.Since(cmp.Or(h.heard, h.since)) > patience
}

func (h *health) wrote(err error, patience time.Duration) {
	if err == nil {
		h.writeFault = ""
		h.failingSince = time.Time{}
		return
	}
	h.failingSince = cmp.Or(h.failingSince, time.Now())
	if isRefusal(err) || time.Since(h.failingSince) > patience {
		h.writeFault = cmp.Or(h.writeFault, err.Error()) // the first cause explains the later ones
	}
}

func (w *worker) connection() link.Connection {
	w.mutex.Lock()
	h := w.health
	w.mutex.Unlock()
	c := link.Connection{
		Name:        w.connectionName(),
		Online:      !h.heard.IsZero() && !h.silent,
		Heard:       h.heard.UTC().Truncate(time.Second),
		Detail:      cmp.Or(h.readFault, w.summary()),
		FlashWrites: w.ledger.flashWrites(w.name).Total,
	}
	switch {
	case h.standingBy:
		c.Detail = "left alone until this controller is in charge"
	case h.silent:
		// The cause may differ at each try, and so stays in the detail.
		c.Alarm = fmt.Sprintf("the device at %s does not answer: check the cable, the address, and that nothing else is connected to it", w.settings.URL)
	case h.writeFault != "":
		c.Alarm = "the device is not being commanded: " + h.writeFault
	case h.blind:
		c.Alarm = "the battery holds, since following the load needs a grid_power and a battery_power, or a load"
	case h.lack != "":
		c.Alarm = h.lack
	case w.worn():
		c.Alarm = fmt.Sprintf("more than %d writes to flash today, so the power now rises only every %v", w.config.FlashWritesPerDay, wornInterval)
	}
	return c
}

// summary says what the device is.
func (d *Device) summary() string {
	text := fmt.Sprintf("%s at %s", cmp.Or(d.profile.Description, d.config.Base, "a device"), d.settings.URL)
	if d.profile.TestedOn == "" {
		text += "; the profile has not run on hardware"
	}
	return safetext.Line(text)
}

// formerConnection is the state of a device that is only to be released.
func (w *worker) formerConnection() link.Connection {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	c := link.Connection{Name: w.connectionName() + ".former", Online: w.health.writeFault == "", Detail: "no longer in the configuration, and only released"}
	if !c.Online {
		c.Alarm = fmt.Sprintf("the device at %s may still hold a command: %s. If it is gone, stop the controller and delete %s", w.settings.URL, w.health.writeFault, ledgerFile)
	}
	return c
}
