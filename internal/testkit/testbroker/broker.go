package testbroker

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Broker is a test's broker, which ends with the test.
type Broker struct {
	Port int

	start func() (stop func())
	stop  func()
}

// URL returns the broker's address.
func (b *Broker) URL() string { return loopbackURL(b.Port) }

// Stop ends the broker, with its retained messages.
func (b *Broker) Stop() {
	if b.stop != nil {
		b.stop()
		b.stop = nil
	}
}

// Start starts a stopped broker on the same port.
func (b *Broker) Start() { b.stop = b.start() }

// Each runs test against the embedded broker, and against mosquitto where it is installed.
func Each(t *testing.T, test func(*testing.T, *Broker)) {
	t.Run("nats", func(t *testing.T) { test(t, NATS(t)) })
	t.Run("mosquitto", func(t *testing.T) { test(t, Mosquitto(t)) })
}

// NATS starts the embedded broker.
func NATS(t testing.TB) *Broker {
	b := &Broker{}
	b.start = func() func() {
		embedded, err := StartEmbedded(t.TempDir(), b.Port)
		if err != nil {
			t.Fatal(err)
		}
		b.Port = embedded.Port
		return embedded.Stop
	}
	b.Start()
	t.Cleanup(b.Stop)
	return b
}

// Mosquitto starts mosquitto with further lines of configuration, or skips the test where it is not installed.
func Mosquitto(t testing.TB, configuration ...string) *Broker {
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/mosquitto")
		if err != nil {
			t.Skip("mosquitto is not installed")
		}
	}
	b := &Broker{Port: FreePort(t)}
	lines := []string{fmt.Sprintf("listener %d 127.0.0.1", b.Port), "set_tcp_nodelay true", "log_dest stderr", "log_type error"}
	if !strings.Contains(strings.Join(configuration, "\n"), "allow_anonymous") {
		lines = append(lines, "allow_anonymous true")
	}
	self, err := user.Current()
	if err == nil {
		lines = append(lines, "user "+self.Username) // as root it would change to a user who cannot read the test's files
	}
	path := filepath.Join(t.TempDir(), "mosquitto.conf")
	if err := os.WriteFile(path, []byte(strings.Join(append(lines, configuration...), "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.start = func() func() {
		var complaints strings.Builder
		command := exec.Command(program, "-c", path)
		command.Stderr = &complaints
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		stop := func() {
			_ = command.Process.Kill()
			_ = command.Wait()
		}
		if !listening(b.Port) {
			stop()
			t.Fatalf("mosquitto did not start: %s", &complaints)
		}
		return stop
	}
	b.Start()
	t.Cleanup(b.Stop)
	return b
}

func listening(port int) bool {
	deadline := time.Now().Add(20 * time.Second)
	for time.Now().Before(deadline) {
		conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err == nil {
			conn.Close()
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
