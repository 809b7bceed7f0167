package modbus

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
)

var python = flag.String("python", "", "a Python that has pymodbus and pyserial; .ci/modbus installs one")

// replyTimeout is short, and a loaded machine may miss it too. The tests must pass all the same.
const replyTimeout = 0.2

// peer is testdata/device.py.
type peer struct {
	t        *testing.T
	url      string
	requests *json.Encoder
	answers  *json.Decoder
}

type peerState struct {
	Registers  testmodbus.Registers `json:"registers"`
	FaultsLeft int                  `json:"faults_left"`
}

func startPeer(t *testing.T, transport string, registers testmodbus.Registers) *peer {
	if *python == "" {
		t.Skip("it needs -python")
	}
	process := exec.Command(*python, "testdata/device.py", transport)
	process.Stderr = os.Stderr
	in, err := process.StdinPipe()
	must(t, err)
	out, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	t.Cleanup(func() {
		in.Close()
		must(t, process.Wait())
	})
	p := &peer{t: t, requests: json.NewEncoder(in), answers: json.NewDecoder(out)}
	must(t, p.answers.Decode(&p.url))
	p.ask("set", registers)
	return p
}

func (p *peer) ask(key string, value any) (state peerState) {
	must(p.t, p.requests.Encode(map[string]any{key: value}))
	must(p.t, p.answers.Decode(&state))
	return state
}

func (p *peer) state() peerState { return p.ask("drop", 0) }

func peerRig(t *testing.T, transport, profile string) (*rig, *peer) {
	p := startPeer(t, transport, testmodbus.Inverters()[profile].Registers)
	r := newRig(t, section(profile, p.url, optIn+"\nbaud = 115200"), t.TempDir())
	r.workers[0].line.settings.ReplyTimeout = seconds(replyTimeout)
	return r, p
}

// awaitPower renews a setpoint until the peer follows it.
func awaitPower(r *rig, p *peer, profile string, powerW float64) {
	r.t.Helper()
	eventually(r.t, "the device follows the setpoint", func() bool {
		r.publish(message.Setpoint, fixed(powerW))
		time.Sleep(20 * time.Millisecond)
		state := p.state()
		return state.FaultsLeft == 0 && testmodbus.Inverters()[profile].PowerW(state.Registers, 77) == powerW
	})
}

func TestPymodbusServesEachProfile(t *testing.T) {
	for _, transport := range []string{"tcp", "rtu"} {
		for profile, inverter := range testmodbus.Inverters() {
			t.Run(transport+"/"+profile, func(t *testing.T) {
				r, p := peerRig(t, transport, profile)
				stop := r.start()
				eventually(t, "the readings arrive", func() bool {
					got := r.latest()
					return got["in/soc"] == "57" && got["in/battery_power"] == "-1200" && got["in/grid_power"] == "-300"
				})
				for _, powerW := range []float64{-2500, 1500, 0} {
					awaitPower(r, p, profile, powerW)
				}
				stop()
				_, err := Release(r.options.StateDir) // in case a reply was late at the stop
				must(t, err)
				if got := inverter.PowerW(p.state().Registers, 4500); got != 4500 {
					t.Errorf("after the stop, it covers %v W of 4500 W", got)
				}
			})
		}
	}
}

func TestPymodbusDropsLateRepliesAndExceptionsGiveNoWrongReading(t *testing.T) {
	const busy, failure, gatewaySilent = 6, 4, 11
	for _, transport := range []string{"tcp", "rtu"} {
		t.Run(transport, func(t *testing.T) {
			// SMA's readings all have one length, so that RTU cannot tell one's reply from another's.
			r, p := peerRig(t, transport, "sma")
			r.start()
			for i, fault := range []struct {
				key   string
				value any
			}{
				{"drop", 1},
				{"drop", 4},
				{"late", []float64{1.1 * replyTimeout}},
				{"late", []float64{1.5 * replyTimeout, 0.5 * replyTimeout}},
				{"late", []float64{2.5 * replyTimeout}},
				{"late", []float64{4.5 * replyTimeout, 0, 1.2 * replyTimeout}},
				{"exceptions", []int{busy, busy, gatewaySilent}},
				{"exceptions", []int{failure}},
			} {
				p.ask(fault.key, fault.value)
				eventually(t, "the faults have happened", func() bool { return p.state().FaultsLeft == 0 })
				awaitPower(r, p, "sma", float64(100*i-300))
				eventually(t, "it has recovered", func() bool { return r.latest()["in/soc"] == "57" && r.alarm() == "" })
			}
			p.ask("drop", 1<<20)
			eventually(t, "the readings stop counting", func() bool {
				return r.latest()["in/soc"] == "null" && strings.Contains(r.alarm(), "does not answer") && r.Fault() != ""
			})
			r.mutex.Lock()
			defer r.mutex.Unlock()
			for topic, want := range map[string]string{"in/soc": "57", "in/battery_power": "-1200", "in/grid_power": "-300"} {
				if slices.ContainsFunc(r.heard[topic], func(got string) bool { return got != want && got != "null" }) {
					t.Errorf("%s had %v", topic, r.heard[topic])
				}
			}
		})
	}
}
