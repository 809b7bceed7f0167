package modbus

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/simonvetter/modbus"

	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
)

// Some of Sungrow's registers.
const (
	modeRegister      = 13049
	powerRegister     = 13051
	heartbeatRegister = 13079
	limitRegister     = 33047
)

func TestADeviceIsReleasedAtAStopAndWhenItsSetpointLapses(t *testing.T) {
	t.Parallel()
	r, server := inverterRig(t, "sungrow", "")
	stop := r.start()
	brief := fixed(2000)
	eventually(t, "it discharges", func() bool {
		brief.ValidUntil = time.Now().Add(300*time.Millisecond - lapseGrace)
		r.publish(message.Setpoint, brief)
		return ownPowerW(server, "sungrow", 0) == 2000
	})
	eventually(t, "the setpoint lapses", func() bool { return isReleased(server, "sungrow") })
	r.publish(message.Setpoint, fixed(-2000))
	eventually(t, "it charges", func() bool { return ownPowerW(server, "sungrow", 0) == -2000 })
	stop()
	requests := server.Requests()
	released, err := Release(r.options.StateDir)
	if !isReleased(server, "sungrow") || err != nil || released != nil || server.Requests() != requests {
		t.Errorf("after a stop, the device has %v, and Release gives %v, %v", server.Registers(), released, err)
	}
}

// crashed returns a state directory whose controller left a stand-in discharging. Its owner had limited that to 3000 W.
func crashed(t *testing.T) (stateDir string, server *testmodbus.Server) {
	r, server := inverterRig(t, "sungrow", "")
	server.Set(limitRegister, 300)
	r.steer(message.Setpoint, fixed(3500))
	if got := ownPowerW(server, "sungrow", 0); got != 3000 {
		t.Fatalf("it discharges at %v W, past its owner's limit", got)
	}
	setpoint := fixed(1000)
	setpoint.Limits.DischargeW = 1000
	r.steer(message.Setpoint, setpoint)
	r.workers[0].line.close()
	return r.options.StateDir, server
}

func isRestored(server *testmodbus.Server) bool {
	return server.Registers()[modeRegister] == 0 && server.Registers()[limitRegister] == 300
}

func TestReleaseAfterACrashRestoresTheOwnersSettings(t *testing.T) {
	stateDir, server := crashed(t)
	server.OnWrite(func(int, testmodbus.Registers) error { return modbus.ErrServerDeviceBusy })
	if _, err := Release(stateDir); err == nil || !strings.Contains(err.Error(), "modbus.inverter is not released") {
		t.Errorf("a busy device gives %v", err)
	}
	server.OnWrite(nil)
	released, err := Release(stateDir)
	if err != nil || !slices.Equal(released, []string{"modbus.inverter"}) || !isRestored(server) {
		t.Errorf("it releases %v, %v, and leaves %v", released, err, server.Registers())
	}
}

// Later versions must read this file too.
func TestAStoredReleaseIsSent(t *testing.T) {
	const stored = `{"unreleased":[{"device":"inverter","profile":"sungrow",
		"line":{"url":"URL","baud":9600,"parity":"none","stop_bits":1,"reply_timeout_ns":2000000000},
		"writes":[{"name":"mode","unit_id":1,"table":"holding","address":13049,"words":[0],"flash":true},
			{"name":"discharge_limit","unit_id":1,"table":"holding","address":33047,"words":[300],"flash":true}]}],
		"flash_writes":{"inverter":{"total":40,"day":"2026-01-15","today":4}}}`
	stateDir, server := crashed(t)
	must(t, os.WriteFile(filepath.Join(stateDir, ledgerFile), []byte(strings.Replace(stored, "URL", server.URL, 1)), 0o600))
	_, err := Release(stateDir)
	must(t, err)
	l, err := readLedger(stateDir)
	if err != nil || !isRestored(server) || l.flashWrites("inverter").Total != 42 {
		t.Errorf("it leaves %v and %+v, %v", server.Registers(), l.state, err)
	}
}

func TestTheNextStartReleasesWhateverItsConfiguration(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(url string) string{
		"the same":  func(url string) string { return section("sungrow", url, "") },
		"read only": func(url string) string { return section("sungrow", url, "read_only = true") },
		"renamed":   func(url string) string { return strings.Replace(section("sungrow", url, ""), "inverter", "other", 1) },
		"removed":   func(string) string { return "" },
	} {
		stateDir, server := crashed(t)
		stop := newRig(t, configure(server.URL), stateDir).start()
		eventually(t, "a device that is "+name+" is released", func() bool { return isRestored(server) })
		stop()
		if newRig(t, "", stateDir).Connector != nil {
			t.Errorf("%s: the release is still listed", name)
		}
	}
}

func TestADamagedListReleasesEveryDevice(t *testing.T) {
	for _, text := range []string{`{"unreleased":[{"dev`, `{"unreleased":[null]}`, `{"unreleased":[{"writes":[{}]}]}`} {
		stateDir, server := crashed(t)
		must(t, os.WriteFile(filepath.Join(stateDir, ledgerFile), []byte(text), 0o600))
		stop := newRig(t, section("sungrow", server.URL, ""), stateDir).start()
		eventually(t, "it is released", func() bool { return server.Registers()[modeRegister] == 0 })
		stop()
	}
}

func TestNothingIsWrittenUnlessItsReleaseIsSaved(t *testing.T) {
	server := testmodbus.Start(t, testmodbus.Inverters()["sungrow"].Registers)
	stateDir := t.TempDir()
	r := newRig(t, section("sungrow", server.URL, ""), stateDir)
	must(t, os.Remove(stateDir))
	r.steer(message.Setpoint, fixed(1000))
	if len(server.Writes()) > 0 || !strings.Contains(r.alarm(), "release cannot be saved") {
		t.Errorf("it wrote %v, with the alarm %q", server.Writes(), r.alarm())
	}
}

func TestAControllerOnStandbyLeavesTheDeviceAlone(t *testing.T) {
	t.Parallel()
	stateDir, server := crashed(t)
	requests := server.Requests()
	r := newRig(t, section("sungrow", server.URL, ""), stateDir)
	r.standingBy.Store(true)
	r.publish(message.Setpoint, fixed(-2000))
	r.start()
	eventually(t, "it stands by", func() bool { return strings.Contains(r.Connections()[0].Detail, "left alone") })
	if server.Requests() != requests {
		t.Error("it sent a request")
	}
	r.standingBy.Store(false)
	eventually(t, "it takes over", func() bool { return ownPowerW(server, "sungrow", 0) == -2000 })
	r.standingBy.Store(true)
	eventually(t, "it steps back", func() bool { return isRestored(server) })
}

// ageWrites makes all that is repeated due.
func ageWrites(w *worker) {
	for at, last := range w.written {
		w.written[at] = written{last.words, last.at.Add(-repeatInterval)}
	}
}

func TestOnlyAModeThatLapsesIsWrittenAgain(t *testing.T) {
	following := fixed(0)
	following.Mode = message.FollowLoad
	following.Measured.LoadW = new(500.0)
	for name := range testmodbus.Inverters() {
		r, server := inverterRig(t, name, optIn)
		isRepeated := func(setpoint message.SetpointPayload) bool {
			r.steer(message.Setpoint, setpoint)
			before := server.Writes()
			ageWrites(r.workers[0])
			r.steer(message.Setpoint, setpoint)
			return !maps.Equal(before, server.Writes())
		}
		if !isRepeated(fixed(1000)) || !isRepeated(fixed(-1000)) {
			t.Errorf("%s: a forced power is not renewed", name)
		}
		want := slices.Contains([]string{"sunspec", "fronius", "sma"}, name)
		if isRepeated(following) != want {
			t.Errorf("%s: following the load is renewed: %v", name, !want)
		}
	}
}

func TestFlashIsWrittenOnlyOnChangeAndCountedAcrossRestarts(t *testing.T) {
	r, server := inverterRig(t, "sungrow", "")
	w := r.workers[0]
	for _, c := range []struct {
		powerW, wantW float64
		writes        int
	}{{1000, 1000, 1}, {1000, 1000, 1}, {1060, 1000, 1}, {999, 999, 2}, {1200, 1200, 3}} {
		heartbeats := server.Writes()[heartbeatRegister]
		ageWrites(w)
		r.steer(message.Setpoint, fixed(c.powerW))
		writes := server.Writes()
		if ownPowerW(server, "sungrow", 0) != c.wantW || writes[powerRegister] != c.writes || writes[modeRegister] != 1 || writes[heartbeatRegister] != heartbeats+1 {
			t.Errorf("%+v gives %v W after the writes %v", c, ownPowerW(server, "sungrow", 0), writes)
		}
	}
	r.start()()
	var want uint64
	for address, count := range server.Writes() {
		if address != heartbeatRegister {
			want += uint64(count)
		}
	}
	next := newRig(t, section("sungrow", server.URL, ""), r.options.StateDir)
	if got := next.Connections()[0].FlashWrites; got != want {
		t.Errorf("the next start counts %d flash writes, want %d", got, want)
	}
}

func TestPastTheDaysFlashWritesAPowerOnlyFalls(t *testing.T) {
	r, server := inverterRig(t, "sungrow", "flash_writes_per_day = 2")
	for _, c := range [][2]float64{{1000, 1000}, {3000, 1000}, {500, 500}} {
		r.steer(message.Setpoint, fixed(c[0]))
		if got := ownPowerW(server, "sungrow", 0); got != c[1] || !strings.Contains(r.alarm(), "more than 2 writes to flash") {
			t.Errorf("%v W gives %v W, with the alarm %q", c[0], got, r.alarm())
		}
	}
}

func TestAWriteThatDoesNotHoldReleasesTheDeviceAndIsNotRepeatedAtOnce(t *testing.T) {
	t.Parallel()
	for alarm, fault := range map[string]func(testmodbus.Registers) error{
		"power at 13051 reads back as [1000], after [2000] was written": func(after testmodbus.Registers) error {
			after[powerRegister] = 1000
			return nil
		},
		"illegal data value": func(testmodbus.Registers) error { return modbus.ErrIllegalDataValue },
	} {
		r, server := inverterRig(t, "sungrow", "")
		r.workers[0].poll = time.Minute
		r.steer(message.Setpoint, fixed(1000))
		r.workers[0].line.settings.ReplyTimeout = 40 * time.Millisecond // the open line keeps its own
		server.OnWrite(func(address int, after testmodbus.Registers) error {
			if address != powerRegister {
				return nil
			}
			return fault(after)
		})
		r.steer(message.Setpoint, fixed(2000))
		r.steer(message.Setpoint, fixed(2000))
		if !isReleased(server, "sungrow") || server.Writes()[powerRegister] != 2 || !strings.Contains(r.alarm(), alarm) {
			t.Errorf("the device has %v after %v, with the alarm %q", server.Registers(), server.Writes(), r.alarm())
		}
		server.OnWrite(nil)
		r.workers[0].refusedUntil = time.Now()
		r.steer(message.Setpoint, fixed(2000))
		if ownPowerW(server, "sungrow", 0) != 2000 || r.alarm() != "" {
			t.Errorf("after the pause it has %v, with the alarm %q", server.Registers(), r.alarm())
		}
	}
}

func TestItDoesNotFightAnotherController(t *testing.T) {
	r, server := inverterRig(t, "sungrow", "")
	r.workers[0].poll = time.Minute
	for range 20 {
		r.steer(message.Setpoint, fixed(1000))
		server.Set(modeRegister, 0)
	}
	if server.Writes()[modeRegister] != 1+maxUndone || !strings.Contains(r.alarm(), "mode at 13049 keeps being changed") {
		t.Errorf("it wrote %v, with the alarm %q", server.Writes(), r.alarm())
	}
}

func TestADeviceThatLacksItsTimeoutIsForcedOnlyAfterTheOptIn(t *testing.T) {
	for more, wantW := range map[string]float64{"": 0, optIn: 1000} {
		r, server := inverterRig(t, "sunspec", more)
		server.Set(testmodbus.StorageModel+15, 0xFFFF)
		r.steer(message.Setpoint, fixed(1000))
		if ownPowerW(server, "sunspec", 0) != wantW || strings.Contains(r.alarm(), optIn) != (wantW == 0) {
			t.Errorf("with %q it gives %v W, and the alarm %q", more, ownPowerW(server, "sunspec", 0), r.alarm())
		}
	}
}

func TestABatteryThatCannotFollowAnUnknownLoadHolds(t *testing.T) {
	r, server := inverterRig(t, "sma", optIn)
	setpoint := fixed(1500)
	setpoint.Mode = message.FollowLoad
	r.steer(message.Setpoint, setpoint)
	if ownPowerW(server, "sma", 2000) != 0 || !strings.Contains(r.alarm(), "the battery holds") {
		t.Errorf("it gives %v W, with the alarm %q", ownPowerW(server, "sma", 2000), r.alarm())
	}
}

// assets is a charger, a heater's relay and a solar inverter behind one gateway.
const assets = `
[modbus.charger]
url = "URL"
asset = "car"
device_timeout_seconds = 60
register.state = { address = 1 }
register.power = { address = 2 }
register.current = { address = 3, scale = 69, min = 4140, flash = false }
input.plugged = { add = "state", true_when = [2, 3] }
input.power = { add = "power", unit = "kW" }
write = { on = { current = "power_w" }, off = { current = 0 }, release = { current = "original" } }

[modbus.heater]
url = "URL"
unit_id = 2
asset = "tank"
force_without_timeout = true
register.relay = { table = "coil", address = 10, flash = false }
register.water = { address = 11, scale = 0.1 }
input.temperature = { add = "water" }
write = { on = { relay = 1 }, off = { relay = 0 }, release = { relay = 0 } }

[modbus.panels]
url = "URL"
asset = "roof"
force_without_timeout = true
register.limit = { address = 20 }
write = { on = { limit = "power_w" }, off = { limit = 9000 }, release = { limit = "original" } }
`

func TestDevicesServeAssets(t *testing.T) {
	server := testmodbus.Start(t, testmodbus.Registers{1: 3, 2: 7, 3: 160, 10: 0, 11: 525, 20: 9000})
	r := newRig(t, strings.ReplaceAll(assets, "URL", server.URL), t.TempDir())
	for _, w := range r.workers {
		w.deliverInputs(r.deliver)
	}
	wantEqual(t, "the inputs", r.latest(), map[string]string{"in/car/plugged": "1", "in/car/power": "7000", "in/tank/temperature": "52.5"})
	for _, c := range []struct {
		asset    string
		setpoint message.AssetSetpointPayload
		address  int
		want     uint16
	}{
		{"car", message.AssetSetpointPayload{On: true, PowerW: 7000}, 3, 101},
		{"car", message.AssetSetpointPayload{On: true, PowerW: 4000}, 3, 0},
		{"car", message.AssetSetpointPayload{On: true, PowerW: 4140}, 3, 60},
		{"car", message.AssetSetpointPayload{}, 3, 0},
		{"car", message.AssetSetpointPayload{Release: true}, 3, 160},
		{"tank", message.AssetSetpointPayload{On: true, PowerW: 3000}, 10, 1},
		{"tank", message.AssetSetpointPayload{Release: true}, 10, 0},
		{"roof", message.AssetSetpointPayload{Sort: message.SolarAsset, PowerW: 4000}, 20, 4000}, // the sun is still below it
		{"roof", message.AssetSetpointPayload{Sort: message.SolarAsset, On: true}, 20, 0},
		{"roof", message.AssetSetpointPayload{Release: true}, 20, 9000},
	} {
		c.setpoint.ValidUntil = time.Now().Add(time.Minute)
		r.steer(message.AssetSetpoint.Of(c.asset), c.setpoint)
		if got := server.Registers()[c.address]; got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

func TestAnInverterServesASecondBattery(t *testing.T) {
	r, server := inverterRig(t, "sungrow", `asset = "garage"`)
	r.workers[0].deliverInputs(r.deliver)
	wantEqual(t, "the inputs", r.latest(), map[string]string{"in/garage/soc": "57", "in/garage/power": "-1200"})
	r.steer(message.Setpoint, fixed(1000))
	if len(server.Writes()) > 0 {
		t.Error("it takes the first battery's setpoint")
	}
	r.steer("setpoint/garage", message.AssetSetpointPayload{Sort: message.BatteryAsset, PowerW: -1500.7, ValidUntil: time.Now().Add(time.Minute)})
	if got := ownPowerW(server, "sungrow", 0); got != -1500 {
		t.Errorf("it gives %v W", got)
	}
}
