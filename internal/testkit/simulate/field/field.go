// Package field runs whole daemons against a test's broker, with a key that they trust.
package field

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// Field is a broker, a clock and a signing key.
type Field struct {
	Broker mqtt.Broker
	// Clock may be set to nil, so that sites run on the system's.
	Clock   *simulate.Clock
	Key     ed25519.PrivateKey
	KeyFile string

	t          testing.TB
	signatures time.Duration
}

// New starts mosquitto, or skips the test where it is not installed.
func New(t testing.TB, now time.Time) *Field {
	f := &Field{t: t, Broker: mqtt.Broker{URL: testbroker.Mosquitto(t).URL()}, Clock: simulate.NewClock(now)}
	f.Key, f.KeyFile = NewKey(t)
	return f
}

// NewKey returns a private key and its file.
func NewKey(t testing.TB) (ed25519.PrivateKey, string) {
	path := filepath.Join(t.TempDir(), "key")
	_, err := signed.GenerateKey(path)
	Must(t, err)
	key, err := signed.ReadPrivateKey(path)
	Must(t, err)
	return key, path
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Sign signs an order a little later than the last one, unless it is dated.
func (f *Field) Sign(m *model.Model, order signed.Order) []byte {
	f.signatures++
	if order.SignedAt.IsZero() {
		order.SignedAt = f.Clock.Time().Add(f.signatures)
	}
	file, err := signed.Sign(f.Key, order, m)
	Must(f.t, err)
	return file
}

// Config describes a site.
type Config struct {
	ID     string
	Broker mqtt.Broker
	// Controller has no Publisher: that is the link.
	Controller control.Options
	// TrustedKeysFile may be empty.
	TrustedKeysFile string
}

// Site is a controller with its link and the daemon's services. Its Config may be changed while it is stopped.
type Site struct {
	Config Config
	// Stop stops it cleanly.
	Stop func()

	t          testing.TB
	controller *control.Controller
}

// Start starts a daemon that trusts the field's key.
func (f *Field) Start(id string, m *model.Model) *Site {
	s := &Site{t: f.t, Config: Config{
		ID: id, Broker: f.Broker, TrustedKeysFile: f.KeyFile + signed.PublicSuffix,
		Controller: control.Options{Model: m, StateDir: f.t.TempDir()},
	}}
	if f.Clock != nil {
		s.Config.Controller.Clock = f.Clock
	}
	s.Start()
	return s
}

// Start starts a stopped site, and waits until it hears the broker.
func (s *Site) Start() {
	s.t.Helper()
	link, err := mqtt.NewLink(s.Config.Broker, s.Config.ID, slog.New(slog.DiscardHandler))
	Must(s.t, err)
	options := s.Config.Controller
	options.Publisher = link
	c, err := control.New(options)
	Must(s.t, err)
	updates := update.Options{ID: s.Config.ID, StateDir: options.StateDir, Site: options.Site}
	if s.Config.TrustedKeysFile != "" {
		updates.Keys, err = signed.ReadKeys(s.Config.TrustedKeysFile)
		Must(s.t, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopServices, err := daemon.StartServices(ctx, c, updates)
	Must(s.t, err)
	done := make(chan error)
	go func() { done <- link.Serve(ctx, c) }()
	s.controller = c
	s.Stop = sync.OnceFunc(func() {
		cancel()
		Must(s.t, <-done)
		stopServices()
	})
	s.t.Cleanup(s.Stop)
	client, err := mqtt.Connect(ctx, s.Config.Broker, s.Config.ID, nil, nil)
	Must(s.t, err)
	defer client.Close()
	s.Await("an answer", func(protocol.Status) bool {
		_, err := client.Sync(ctx, 100*time.Millisecond)
		return err == nil
	})
}

// Restart stops the site cleanly, and starts it.
func (s *Site) Restart() {
	s.Stop()
	s.Start()
}

// Do runs call on the controller's goroutine.
func (s *Site) Do(call func(*control.Controller)) {
	Must(s.t, s.controller.Do(context.Background(), func() { call(s.controller) }))
}

// Give has the controller act on messages, which do not pass the broker.
func (s *Site) Give(messages ...message.Message) {
	s.Do(func(c *control.Controller) {
		for _, m := range messages {
			c.Receive(m)
		}
		c.Tick()
	})
}

// GiveSeries has the controller store values.
func (s *Site) GiveSeries(parts ...remote.Part) {
	s.Give(append(remote.Messages(parts...), message.Message{Topic: message.Sync, Payload: []byte(`{"id":1}`)})...)
}

// Status returns the controller's status now.
func (s *Site) Status() (status protocol.Status) {
	s.Do(func(c *control.Controller) { status = c.Status() })
	return status
}

// Await waits until the status is as wanted.
func (s *Site) Await(what string, wanted func(protocol.Status) bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !wanted(s.Status()); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s waited in vain for %s: %+v", s.Config.ID, what, s.Status())
		}
	}
}

// CutPower stops the site, and leaves it with its state directory as it was just before.
func (s *Site) CutPower() {
	frozen := s.t.TempDir()
	s.Do(func(*control.Controller) {
		os.Remove(filepath.Join(s.Config.Controller.StateDir, "log.sock")) // it cannot be copied
		Must(s.t, os.CopyFS(frozen, os.DirFS(s.Config.Controller.StateDir)))
	})
	s.Stop()
	s.Config.Controller.StateDir = frozen
}
