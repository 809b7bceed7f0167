//go:build linux

package endtoend

import (
	"debug/elf"
	"encoding/csv"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestTheDaemonLinksNothingOfTheWorkstation(t *testing.T) {
	daemon := strings.Fields(goTool(t, runtime.GOARCH, "list", "-deps", "./cmd/edgeruled"))
	project := strings.Fields(goTool(t, runtime.GOARCH, "list", "-deps", "./..."))
	for _, pattern := range []string{
		`edgerule/internal/(kind/\w+/)?train(/|$)`,
		`edgerule/internal/kind/\w+/(sample|sales|earnings)$`,
		`edgerule/internal/data/table$`,
		`edgerule/internal/report$`,
		`edgerule/internal/testkit/`,
		`^gorgonia\.org/`,
		`/excelize/`,
		`/nats-io/`,
	} {
		banned := regexp.MustCompile(pattern)
		if !slices.ContainsFunc(project, banned.MatchString) {
			t.Errorf("%s matches no package, so it is out of date", pattern)
		}
		for _, path := range daemon {
			if banned.MatchString(path) {
				t.Errorf("edgeruled links %s", path)
			}
		}
	}
	if slices.Contains(daemon, "runtime/cgo") {
		t.Error("edgeruled needs cgo")
	}
}

func TestTheDaemonIsSmall(t *testing.T) { wantSmallProgram(t, runtime.GOARCH) }

func wantSmallProgram(t *testing.T, arch string) {
	info, err := os.Stat(build(t, arch, false))
	must(t, err)
	t.Logf("edgeruled for %s has %.1f MB", arch, float64(info.Size())/1e6)
	if info.Size() > sizeLimit {
		t.Errorf("that is more than %v MB", sizeLimit/1e6)
	}
	program, err := elf.Open(build(t, arch, false))
	must(t, err)
	defer program.Close()
	if program.Section(".interp") != nil || program.Section(".dynamic") != nil {
		t.Error("it is not static")
	}
}

// This one runs on the system's clock, as a user does.
func TestADaemonFromStartToStop(t *testing.T) {
	m := simulate.Solver(t, simulate.PublishedPricesSpec)
	testbroker.Each(t, func(t *testing.T, broker *testbroker.Broker) {
		p := newPeer(t, broker.URL(), message.Setpoint)
		d := newDaemon(t, runtime.GOARCH, m, broker.URL(), nil)
		d.start()
		setpoint, _ := p.nextSetpoint()
		if setpoint.PowerW != 0 || !strings.Contains(setpoint.Reason, "soc") || !strings.Contains(setpoint.Reason, "price") {
			t.Fatalf("with no input, the setpoint is %+v", setpoint)
		}
		receipt := p.send(append(pricesAroundNow(), text("in/price", strings.Repeat("[", 2*message.MaxPayload)), text(message.Soc, "60"))...)
		if len(receipt.Refused) != 1 || !strings.Contains(receipt.Refused[0], "larger than the limit") {
			t.Fatalf("the receipt is %+v", receipt)
		}
		for setpoint.Source != "plan" {
			setpoint, _ = p.nextSetpoint()
		}
		found := false
		for line := range strings.Lines(d.tool("log")) {
			record := decode[protocol.Record](t, []byte(line))
			found = found || record.ID == setpoint.DecisionID && record.PowerW == setpoint.PowerW
		}
		if !found {
			t.Fatalf("the running daemon's log lacks %+v", setpoint)
		}
		d.wantSmall()

		d.stop()
		for !setpoint.Release {
			setpoint, _ = p.nextSetpoint()
		}
		if status := newPeer(t, broker.URL(), message.Status).next(message.Status); setpoint.PowerW != 0 || string(status.Payload) != `{"state":"offline"}` {
			t.Fatalf("it stopped with %+v and %s", setpoint, status.Payload)
		}
		rows, err := csv.NewReader(strings.NewReader(d.tool("log", "--csv"))).ReadAll()
		if lines := strings.Count(d.tool("log"), "\n"); err != nil || len(rows) != 1+lines {
			t.Fatalf("the log has %d lines, and as CSV %q, %v", lines, rows, err)
		}
		d.wantReplay()
	})
}

func TestADaemonSetsADamagedLogAside(t *testing.T) {
	broker := testbroker.Mosquitto(t)
	p := newPeer(t, broker.URL(), message.Status)
	d := newDaemon(t, runtime.GOARCH, simulate.Solver(t, simulate.PublishedPricesSpec), broker.URL(), nil)
	d.start()
	p.await()
	p.send(pricesAroundNow()...)
	d.stop()
	database, err := os.ReadFile(d.path("state/log.db"))
	must(t, err)
	for i := 2 * os.Getpagesize(); i < len(database); i += 7 {
		database[i] ^= 0x55
	}
	must(t, os.WriteFile(d.path("state/log.db"), database, 0o600))
	d.start()
	p.nextStatusWith("log_damaged")
	if kept, err := os.ReadFile(d.path("state/log.db.damaged-1")); err != nil || string(kept) != string(database) || !p.send().Stored {
		t.Fatalf("the damaged log is not kept as it was, or there is no new one: %v", err)
	}
}

func TestBenchTimesDecisions(t *testing.T) {
	m := simulate.Solver(t, simulate.PublishedPricesSpec)
	d := newDaemon(t, runtime.GOARCH, m, "", nil)
	if timing := decode[dryrun.Timing](t, []byte(outputOf(t, d.command("bench", "--model", d.path("model"), "--json")))); timing.MedianNs <= 0 || timing.Model != m.ID() {
		t.Fatalf("it printed %+v", timing)
	}
}
