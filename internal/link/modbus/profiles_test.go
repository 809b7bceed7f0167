package modbus

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/simonvetter/modbus"

	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
	"github.com/edgerule/edgerule/runtime/message"
)

const optIn = "force_without_timeout = true"

func TestEachProfileReadsItsInverter(t *testing.T) {
	if names := slices.Sorted(maps.Keys(testmodbus.Inverters())); !slices.Equal(names, shippedNames()) {
		t.Fatalf("there are stand-ins for %v, and profiles for %v", names, shippedNames())
	}
	for _, name := range shippedNames() {
		r, server := inverterRig(t, name, optIn)
		want := map[string]string{"in/soc": "57", "in/battery_power": "-1200", "in/grid_power": "-300", "in/solar": "2", "in/load": "0.5"}
		if name == "sma" { // it sees no solar power, and so does not know the load
			delete(want, "in/solar")
			delete(want, "in/load")
		}
		r.workers[0].deliverInputs(r.deliver)
		wantEqual(t, name+"'s inputs", r.latest(), want)
		connection := r.Connections()[0]
		if !connection.Online || connection.Alarm != "" || !strings.Contains(connection.Detail, "has not run on hardware") || len(server.Writes()) > 0 {
			t.Errorf("%s is %+v, after the writes %v", name, connection, server.Writes())
		}
	}
}

func TestAModelWithoutSolarPowerGetsTheNetLoad(t *testing.T) {
	server := testmodbus.Start(t, testmodbus.Inverters()["sungrow"].Registers)
	devices, err := load(section("sungrow", server.URL, ""), "", map[string]string{"load": "W"})
	must(t, err)
	got := map[string]string{}
	var table strings.Builder
	must(t, devices.Check(&table, func(m message.Message) { got[m.Topic] = string(m.Payload) }))
	wantEqual(t, "the inputs", got, map[string]string{"in/soc": "57", "in/battery_power": "-1200", "in/grid_power": "-300", "in/load": "-1500"})
	shown := strings.Join(strings.Fields(table.String()), " ")
	for _, row := range []string{"soc 13022 570 57 state of charge, %", "battery_power -1200 W the battery is charging", "grid_power -300 W the site is exporting"} {
		if !strings.Contains(shown, row) {
			t.Errorf("the check lacks %q:\n%s", row, &table)
		}
	}
}

// randomSetpoint returns a home's setpoint at a net load, whose limits are often 0 or smaller than a register's step.
func randomSetpoint(random *rand.Rand, netW float64) message.SetpointPayload {
	limit := func() float64 { return []float64{0, 12, 300, 5000, 5000, 5000}[random.IntN(6)] * random.Float64() }
	setpoint := fixed(0)
	setpoint.Limits = message.PowerLimits{ChargeW: limit(), DischargeW: limit(), ImportW: new(2 * limit()), ExportW: new(2 * limit())}
	setpoint.Measured.LoadW = &netW
	setpoint.Mode = []string{message.FollowLoad, message.FollowLoad, message.Hold, message.Charge, message.Discharge}[random.IntN(5)]
	switch setpoint.Mode {
	case message.FollowLoad:
		setpoint.GridTargetW = new(float64(random.IntN(2)) * limit())
	case message.Charge:
		setpoint.PowerW = -setpoint.Limits.ChargeW * min(1, 2*random.Float64())
	case message.Discharge:
		setpoint.PowerW = setpoint.Limits.DischargeW * min(1, 2*random.Float64())
	}
	return setpoint
}

// wantWithinLimits carries out a setpoint, and checks what the battery does during and after the writes.
func wantWithinLimits(r *rig, server *testmodbus.Server, name string, setpoint message.SetpointPayload) {
	t := r.t
	inverter := testmodbus.Inverters()[name]
	netW := *setpoint.Measured.LoadW
	limits := setpoint.Limits
	lowW := -min(limits.ChargeW, max(0, *limits.ImportW-netW))
	highW := min(limits.DischargeW, max(0, *limits.ExportW+netW))
	// Between two writes, the battery goes no further than it did before, or may now.
	beforeW := inverter.PowerW(server.Registers(), netW)
	server.OnWrite(func(address int, after testmodbus.Registers) error {
		if int16(after[testmodbus.StorageModel+12])+int16(after[testmodbus.StorageModel+13]) < 0 && name != "solaredge" {
			return modbus.ErrIllegalDataValue // SunSpec's range would be empty
		}
		betweenW := inverter.PowerW(after, netW)
		if betweenW < min(lowW, beforeW) || betweenW > max(highW, beforeW) {
			t.Errorf("from %v W to %s at %v W, the write to %d gives %v W, outside %.1f to %.1f W", beforeW, setpoint.Mode, netW, address, betweenW, lowW, highW)
		}
		return nil
	})
	r.steer(message.Setpoint, setpoint)

	wantW := setpoint.PowerW
	if setpoint.Mode == message.FollowLoad {
		wantW = netW - *setpoint.GridTargetW
	}
	wantW = min(max(wantW, lowW), highW)
	gotW := inverter.PowerW(server.Registers(), netW)
	if gotW < lowW || gotW > highW || math.Abs(gotW-wantW) > 110 || r.alarm() != "" {
		t.Fatalf("%+v at %v W gives %v W, want %v W within %v to %v W; the alarm is %q", setpoint, netW, gotW, wantW, lowW, highW, r.alarm())
	}
	for _, otherW := range []float64{-9000, 9000} {
		gotW = inverter.PowerW(server.Registers(), otherW)
		if gotW < -limits.ChargeW || gotW > limits.DischargeW {
			t.Fatalf("%+v gives %v W once the net load is %v W", setpoint, gotW, otherW)
		}
	}
}

func TestWhatEachInverterDoesKeepsEveryLimit(t *testing.T) {
	for name := range testmodbus.Inverters() {
		t.Run(name, func(t *testing.T) {
			r, server := inverterRig(t, name, optIn+"\nflash_writes_per_day = 100000")
			random := rand.New(rand.NewPCG(1, 2))
			for range 250 {
				netW := math.Round(random.NormFloat64() * 3000)
				wantWithinLimits(r, server, name, randomSetpoint(random, netW))
			}
			server.OnWrite(nil)
			r.steer(message.Setpoint, message.SetpointPayload{Release: true})
			if !isReleased(server, name) {
				t.Errorf("it is not released: %v", server.Registers())
			}
		})
	}
}

func TestNumbersAreRoundedTowardsZeroAndNeverWrap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, limits := range numberTypes {
		r := Register{Type: name, LowFirst: random.IntN(2) == 0}
		for range 2000 {
			number := random.NormFloat64() * math.Pow10(random.IntN(12))
			got := r.decode(r.encode(number))
			want := min(max(number, limits.low), limits.high)
			if !(math.Abs(got) <= math.Abs(want)*(1+1e-11) && math.Abs(got-want) < max(1, 1e-6*math.Abs(want))) {
				t.Fatalf("%v as %s comes back as %v", number, name, got)
			}
		}
	}
	for name, words := range map[string][]uint16{"uint16": {0xFFFF}, "int16": {0x8000}, "uint32": {0xFFFF, 0xFFFF}, "int32": {0x8000, 0}, "float32": {0xFF7F, 0xFFFF}} {
		if got := (&Register{Type: name}).decode(words); !math.IsNaN(got) {
			t.Errorf("%s's mark for no value reads as %v", name, got)
		}
	}
}

func TestSunSpecIsFoundAtAnyBaseAndScaledAnewEachTime(t *testing.T) {
	for _, base := range []int{0, 50000} {
		moved := testmodbus.Registers{}
		for address, word := range testmodbus.Inverters()["sunspec"].Registers {
			moved[address-40000+base] = word
		}
		server := testmodbus.Start(t, moved)
		r := newRig(t, section("sunspec", server.URL, ""), t.TempDir())
		storage := testmodbus.StorageModel - 40000 + base
		for _, c := range []struct {
			raw, exponent uint16
			want          string
		}{{5700, 0xFFFE, "57"}, {58, 0, "58"}, {58, 0x8000, "null"}, {0xFFFF, 0, "null"}} {
			server.Set(storage+8, c.raw)
			server.Set(storage+22, c.exponent)
			server.Set(storage+26+56, 0x8000) // model 802 has no charge to fall back on
			r.workers[0].deliverInputs(r.deliver)
			if got := r.latest()["in/soc"]; got != c.want || (r.alarm() == "") != (c.want != "null") {
				t.Errorf("at %d, %+v reads as %s with the alarm %q", base, c, got, r.alarm())
			}
		}
	}
}

func TestNothingIsWrittenWhereASunSpecModelNoLongerIs(t *testing.T) {
	r, server := inverterRig(t, "sunspec", "")
	r.workers[0].deliverInputs(r.deliver)
	server.Set(testmodbus.StorageModel, 123)
	r.steer(message.Setpoint, fixed(1000))
	if len(server.Writes()) > 0 {
		t.Errorf("it wrote to %v", server.Writes())
	}
}
