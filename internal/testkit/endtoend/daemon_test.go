//go:build linux

package endtoend

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

const (
	id          = "site"
	memoryLimit = 25e6
	// standaloneMemoryLimit holds for a whole site, also with sources, Modbus and the live page on.
	standaloneMemoryLimit = 30e6
	sizeLimit             = 16e6
)

var programs struct {
	sync.Mutex
	dir string
}

func TestMain(m *testing.M) {
	var err error
	programs.dir, err = os.MkdirTemp("", "edgeruled-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs.dir)
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goTool(t *testing.T, arch string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env = "../../..", append(os.Environ(), "CGO_ENABLED=0", "GOARM=7", "GOARCH="+arch)
	return outputOf(t, command)
}

func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &complaints)
	}
	return string(output)
}

// build returns edgeruled as `make build` makes it, or with the one file changed that gives it a fast clock.
func build(t *testing.T, arch string, fastClock bool) string {
	t.Helper()
	programs.Lock()
	defer programs.Unlock()
	path := filepath.Join(programs.dir, fmt.Sprint(arch, "-", fastClock))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	// Reading the folders tells go test that its cached result depends on them.
	for dir := range strings.Lines(goTool(t, arch, "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/edgeruled")) {
		_, err := os.ReadDir(strings.TrimSpace(dir))
		must(t, err)
	}
	args := []string{"build", "-trimpath", "-ldflags=-s -w", "-o", path}
	if fastClock {
		overlay := `{"Replace": {"internal/control/systemclock.go": "internal/testkit/endtoend/testdata/fastclock.go"}}`
		must(t, os.WriteFile(path+".json", []byte(overlay), 0o600))
		args = append(args, "-overlay", path+".json")
	}
	goTool(t, arch, append(args, "./cmd/edgeruled")...)
	return path
}

// daemon is an edgeruled process, which ends with the test.
type daemon struct {
	t        *testing.T
	program  []string
	args     []string
	dir      string
	stateDir string
	process  *exec.Cmd
}

// newDaemon prepares a daemon for arch, on clock if that is not nil.
func newDaemon(t *testing.T, arch string, m *model.Model, brokerURL string, clock *simulate.Clock) *daemon {
	d := &daemon{t: t, dir: t.TempDir()}
	if arch != runtime.GOARCH {
		emulator, err := exec.LookPath(map[string]string{"arm64": "qemu-aarch64", "arm": "qemu-arm"}[arch])
		if err != nil {
			t.Skip(err)
		}
		d.program = []string{emulator}
	}
	d.program, d.stateDir = append(d.program, build(t, arch, clock != nil)), d.path("state")
	must(t, m.Save(d.path("model")))
	d.args = []string{"--model", d.path("model"), "--broker", brokerURL, "--id", id, "--state-dir", d.stateDir}
	if clock != nil {
		clock.OnChange = func(now time.Time, uptime time.Duration) {
			must(t, os.WriteFile(d.path("clock.new"), fmt.Appendln(nil, now.Unix(), int64(uptime)), 0o600))
			must(t, os.Rename(d.path("clock.new"), d.path("clock")))
		}
		clock.Advance(0)
	}
	t.Cleanup(func() {
		if d.process != nil {
			d.kill()
		}
		if text, _ := os.ReadFile(d.path("stderr")); t.Failed() {
			t.Logf("the daemon's last words:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return d
}

func (d *daemon) path(name string) string { return filepath.Join(d.dir, name) }

func (d *daemon) command(args ...string) *exec.Cmd {
	command := exec.Command(d.program[0], append(d.program[1:len(d.program):len(d.program)], args...)...)
	command.Env = append(os.Environ(), "CLOCK_FILE="+d.path("clock"))
	return command
}

func (d *daemon) start() {
	stderr, err := os.OpenFile(d.path("stderr"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(d.t, err)
	defer stderr.Close()
	process := d.command(d.args...)
	process.Stderr = stderr
	must(d.t, process.Start())
	d.process = process
}

// kill fails the test if the daemon had ended by itself.
func (d *daemon) kill() {
	if err := d.end(syscall.SIGKILL); err == nil || !strings.Contains(err.Error(), "killed") {
		d.t.Errorf("the daemon had ended: %v", err)
	}
}

func (d *daemon) stop() { must(d.t, d.end(syscall.SIGTERM)) }

func (d *daemon) end(signal os.Signal) error {
	process := d.process
	d.process = nil
	must(d.t, process.Process.Signal(signal))
	return process.Wait()
}

// tool runs one of edgeruled's commands on the state directory.
func (d *daemon) tool(args ...string) string {
	d.t.Helper()
	return outputOf(d.t, d.command(append(args, "--state-dir", d.stateDir)...))
}

// wantReplay requires that every logged decision comes out the same again.
func (d *daemon) wantReplay() {
	d.t.Helper()
	if summary := d.tool("replay"); !strings.HasSuffix(summary, " 0 differ, 0 skipped\n") || strings.HasPrefix(summary, "0 ") {
		d.t.Fatal(summary)
	}
}

// memory returns a field of /proc/PID/status in bytes.
func (d *daemon) memory(field string) (bytes float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.process.Process.Pid))
	must(d.t, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &bytes)
	must(d.t, err)
	return 1024 * bytes
}

// wantSmall requires that the resident memory has never passed the limit.
func (d *daemon) wantSmall() {
	d.t.Helper()
	d.wantWithin(memoryLimit)
}

func (d *daemon) wantWithin(limit float64) {
	d.t.Helper()
	peak := d.memory("VmHWM")
	d.t.Logf("peak resident memory %.1f MB, of which %.1f MB are now files", peak/1e6, d.memory("RssFile")/1e6)
	if peak > limit {
		d.t.Errorf("that is more than %v MB", limit/1e6)
	}
}

func decode[T any](t *testing.T, payload []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(payload, &value))
	return value
}
