package daemon

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/runtime/message"
)

// unreleasedFile lists the releases that are still to be sent. It is in the state directory
// from before the first command until the broker has confirmed the releases.
const unreleasedFile = "unreleased.json"

// repeatDelay is when a release from the last run is sent again, for a gateway that reconnects later than the controller.
const repeatDelay = 5 * time.Second

// release is an entry of that file. It holds the topic and the payload, since the next run may have other outputs.
type release struct {
	Topic   string `json:"topic"`
	Payload string `json:"payload"`
}

// releases is an mqtt.Releases that remembers across a restart which inverters were not handed back.
type releases struct {
	path              string
	logger            *slog.Logger
	leftOver, current []release
	saved             bool
	// repeat sends a release from the last run again, unless this run commands its topic.
	repeat func(message.Message)
}

func loadReleases(config *Config, outputs []mapping.Output, publish func(message.Message), logger *slog.Logger) *releases {
	r := &releases{path: filepath.Join(config.StateDir, unreleasedFile), logger: logger}
	var configured []release
	for _, out := range outputs {
		if out.ReleasePayload != nil {
			configured = append(configured, release{out.Topic, *out.ReleasePayload})
		}
	}
	if !config.Shadow {
		r.current = configured
	}
	r.repeat = func(m message.Message) {
		commanded := slices.ContainsFunc(outputs, func(out mapping.Output) bool { return out.Topic == m.Topic })
		if config.Shadow || !commanded {
			time.AfterFunc(repeatDelay, func() { publish(m) })
		}
	}
	text, err := os.ReadFile(r.path)
	if err == nil {
		err = json.Unmarshal(text, &r.leftOver)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.logger.Warn("the list of unsent releases cannot be read, so every output is released", "file", r.path, "cause", err)
		r.leftOver = configured
	}
	return r
}

func (r *releases) Unsent() []message.Message { return asMessages(r.leftOver) }

func (r *releases) Current() []message.Message { return asMessages(r.current) }

func (r *releases) Begin() {
	for _, sent := range r.Unsent() {
		r.logger.Info("sent the release that the last run left unsent", "topic", sent.Topic)
		r.repeat(sent)
	}
	r.leftOver = nil
	if !r.saved {
		r.saved = r.save(r.current)
	}
}

func (r *releases) End() { r.save(nil) }

// save reports whether the file was written. It only warns of a failure, since a full disk must not stop control.
func (r *releases) save(unsent []release) bool {
	var err error
	if len(unsent) == 0 {
		err = os.RemoveAll(r.path)
	} else {
		text, _ := json.Marshal(unsent) // strings cannot fail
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
