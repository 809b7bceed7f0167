package device

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/runtime/message"
)

// unreleasedFile is in the state directory from before the first command until the broker has confirmed the releases.
const unreleasedFile = "unreleased.json"

// repeatDelay is when an owed release goes out once more, for a gateway that reconnects later than the controller.
const repeatDelay = 5 * time.Second

// release is an entry of that file. It is whole, since the next run may have other outputs.
type release struct {
	Topic   string `json:"topic"`
	Payload string `json:"payload"`
}

// releases is the transport.Releases that remembers across a restart which inverters were not handed back.
type releases struct {
	path          string
	logger        *slog.Logger
	owed, current []release
	recorded      bool
	// repeat sends an owed release once more, unless this run commands its topic.
	repeat func(message.Message)
}

func (d *Device) loadReleases(publish func(message.Message)) *releases {
	r := &releases{path: filepath.Join(d.config.StateDir, unreleasedFile), logger: d.Daemon.Controller.Logger}
	var configured []release
	for _, out := range d.mapping.outputs {
		if out.ReleasePayload != nil {
			configured = append(configured, release{out.Topic, *out.ReleasePayload})
		}
	}
	if !d.config.Shadow {
		r.current = configured
	}
	r.repeat = func(m message.Message) {
		commanded := slices.ContainsFunc(d.mapping.outputs, func(out *output) bool { return out.Topic == m.Topic })
		if d.config.Shadow || !commanded {
			time.AfterFunc(repeatDelay, func() { publish(m) })
		}
	}
	text, err := os.ReadFile(r.path)
	if err == nil {
		err = json.Unmarshal(text, &r.owed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.logger.Warn("the list of unsent releases cannot be read, so every output is released", "file", r.path, "cause", err)
		r.owed = configured
	}
	return r
}

func (r *releases) Owed() []message.Message { return asMessages(r.owed) }

func (r *releases) Current() []message.Message { return asMessages(r.current) }

func (r *releases) Begin() {
	for _, sent := range r.Owed() {
		r.logger.Info("sent the release that the last run left open", "topic", sent.Topic)
		r.repeat(sent)
	}
	r.owed = nil
	if !r.recorded {
		r.recorded = r.record(r.current)
	}
}

func (r *releases) End() { r.record(nil) }

// record reports whether the file now holds open. A full disk must not stop control, so it only warns.
func (r *releases) record(open []release) bool {
	var err error
	if len(open) == 0 {
		err = os.RemoveAll(r.path)
	} else {
		text, _ := json.Marshal(open) // strings cannot fail
		err = atomicfile.Write(r.path, text)
	}
	if err != nil {
		r.logger.Warn("the list of unsent releases cannot be saved", "cause", err)
	}
	return err == nil
}

func asMessages(list []release) []message.Message {
	var messages []message.Message
	for _, entry := range list {
		messages = append(messages, message.Message{Topic: entry.Topic, Payload: []byte(entry.Payload)})
	}
	return messages
}
