package control_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// delegated runs the test in a process of its own, unless this is that process. go test
// keeps a file of what a test binary opens, and fails if that cannot be written.
func delegated(t *testing.T) bool {
	const variable = "EDGERULE_TEST_CHILD"
	if os.Getenv(variable) != "" {
		return false
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"=1")
	if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("%v:\n%s", err, output)
	}
	return true
}

// withFullDisk runs work while this process can write to no file.
func withFullDisk(t *testing.T, work func()) {
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 0, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
			t.Fatal(err)
		}
	}()
	work()
}

func TestControlGoesOnWithAFullDisk(t *testing.T) {
	if delegated(t) {
		return
	}
	options := control.Options{StateDir: t.TempDir()}
	var r *simulate.Rig
	withFullDisk(t, func() { r = running(t, options, cheapHour, 50) })
	wantSetpoint(t, r, fillW, "plan", "")
	var status protocol.Status
	r.Decode(message.Status, &status)
	if r.Setpoint().Logged || status.Logging || !strings.Contains(status.Alarms["log"], "cannot be written") {
		t.Fatalf("the setpoint is %+v, and the status %+v", r.Setpoint(), status)
	}
	r.Wait(10 * time.Second)
	r.Wait(5 * time.Second)
	if log := r.Log(); !r.Setpoint().Logged || uint64(len(log)) != r.Status().Counts.Decisions {
		t.Fatalf("with room again, the setpoint is %+v, and the log has %d decisions", r.Setpoint(), len(log))
	}
	wantAlarm(t, r, "log", false)
}

func TestARequestGetsAnErrorWithAFullDisk(t *testing.T) {
	if delegated(t) {
		return
	}
	r := requestRig(t)
	logged := replies(r, request(r, "1", 1))
	var got []string
	withFullDisk(t, func() { got = replies(r, request(r, "2", 1), request(r, "1", 1)) })
	if len(got) != 2 || !strings.HasPrefix(got[0], `{"id":2,"error":"the log cannot be written`) || got[1] != logged[0] {
		t.Fatalf("the replies are %q", got)
	}
	r.Wait(time.Minute)
	if len(r.Log()) != 1 {
		t.Fatal("an answer that was never sent is in the log")
	}
}
