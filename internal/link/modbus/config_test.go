package modbus

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// Nothing connects to unreachable.
const unreachable = "tcp://127.0.0.1:1"

func TestMistakesNameTheLineAndCause(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"typo.toml": "[register.soc]\naddr = 1",
		"loop.toml": "profile = 'loop.toml'",
		"lost.toml": "profile = 'sungrow'\n\n[input]\nsoc = { add = 'charge' }",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	sungrow := func(more string) string { return section("sungrow", unreachable, more) }
	second := func(more string) string { return strings.Replace(sungrow(more), "inverter", "second", 1) }
	for _, c := range [][2]string{
		{section("sungro", unreachable, ""), ":2: modbus.inverter.profile must be"},
		{section("", unreachable, ""), ":2: modbus.inverter.profile is missing: give one of fronius, huawei"},
		{section("absent.toml", unreachable, ""), ":2: modbus.inverter.profile cannot be read"},
		{section("typo.toml", unreachable, ""), "typo.toml:2: register.soc.addr is not a known key"},
		{section("loop.toml", unreachable, ""), "loop.toml:1: profile is based on more than 4 others, or on itself"},
		{section("lost.toml", unreachable, ""), `lost.toml:4: input.soc names the register "charge", which the profile lacks`},
		{section("sungrow", "", ""), ":3: modbus.inverter.url is missing"},
		{section("sungrow", "127.0.0.1:1", ""), ":3: modbus.inverter.url must be such as tcp://HOST:502"},
		{section("sungrow", "tcp://127.0.0.1", ""), ":3: modbus.inverter.url must be such as"},
		{section("sungrow", "rtu://dev/ttyUSB0", ""), ":3: modbus.inverter.url must be such as"},
		{section("sma", unreachable, ""), ":1: modbus.inverter.force_without_timeout must be true before shadow = false"},
		{sungrow("unit_id = 256"), ":5: modbus.inverter.unit_id must be from 0 to 255"},
		{sungrow("baud = 9601"), ":5: modbus.inverter.baud must be one of"},
		{sungrow("skip = 'sock'"), `:5: modbus.inverter.skip has "sock"`},
		{sungrow("asset = 'bike'"), `:5: modbus.inverter.asset is "bike", which the model does not have; its assets are car, garage, roof, tank, van`},
		{sungrow("asset = 'van'"), "which the model only watches"},
		{sungrow("asset = 'car'"), "is a car, and the profile's writes are for another sort"},
		{sungrow("register.soc.type = 'int16'"), ":5: modbus.inverter.register.soc needs an address"},
		{sungrow("register.soc = []"), ":5: modbus.inverter.register.soc needs from 1 to 8"},
		{sungrow("register.x.type = 'int16'"), ":5: modbus.inverter.register.x.address is missing"},
		{sungrow("register.x = {address = 65535, type = 'int32'}"), ":5: modbus.inverter.register.x.address must be from 0 to 65534"},
		{sungrow("register.x = {address = 1, scale_factor = 2}"), "is only for a register of a SunSpec model"},
		{sungrow("register.x = {address = 1, percent_of = 'x'}"), "refers to x, which is itself a percentage"},
		{sungrow("register.grid.sign = 2"), ":5: modbus.inverter.register.grid.sign must be 1 or -1"},
		{sungrow("register.heartbeat.flash = true"), "the profile sungrow:"},
		{sungrow("input.sock.add = 'soc'"), ":5: modbus.inverter.input.sock is not read by the model"},
		{sungrow("input.soc = {add = 'soc', unit = 'kW'}"), `input.soc is in "kW", and the model has it in "%"`},
		{sungrow("write.idle = {mode = 0}"), ":5: modbus.inverter.write.idle is no mode"},
		{sungrow("write.follow_load = {mode = 0}"), `write.follow_load must write "charge_limit_w", or the device would not keep the limits`},
		{sungrow("write.charge = {power = 'discharge_w'}"), `write.charge gives power the value "discharge_w": it takes a number, or one of charge_w`},
		{sungrow("write.charge = {power = '-charge_w'}"), "has no negative numbers"},
		{sungrow("write.hold = {soc = 0}"), "it is an input register"},
		{sungrow("write.hold = {mode = 70000}"), "70000 does not fit its type"},
		{sungrow("write.hold = {mode = nan}"), "NaN does not fit its type"},
		{sungrow("write.hold = {mode = 3, power = 0}"), "has mode and power in one step"},
		{sungrow("write.release = []"), "also needs write.release"},
		{sungrow("") + second(""), ":6: modbus.second and modbus.inverter would both get the same setpoint"},
		{sungrow("") + second("read_only = true"), `:6: modbus.second and modbus.inverter both read battery_power: give one skip = ["battery_power"]`},
		{strings.Replace(sungrow(""), "inverter", `"a/b"`, 1), "needs a name of up to 64 letters"},
		{strings.Replace(strings.ReplaceAll(assets, "URL", unreachable), `asset = "car"`, "", 1), "modbus.charger.asset is missing"},
	} {
		_, err := load(c[0], dir, homeSeries)
		if err == nil || !strings.Contains(err.Error(), c[1]) || !strings.HasPrefix(err.Error(), "site.toml:") {
			t.Errorf("%q gives %v, want %s", c[0], err, c[1])
		}
	}
}

func TestAProfileIsAmendedByAFileAndByItsSection(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "mine.toml"), []byte("profile = 'fronius'\nunit_id = 7\ntested_on = 'my roof'"), 0o600))
	devices, err := load(section("mine.toml", unreachable, "register.grid.sign = -1"), dir, homeSeries)
	must(t, err)
	p := devices[0].profile
	for _, r := range p.Registers["grid"] {
		if r.factor != -1 || *r.UnitID != 200 || *p.UnitID != 7 || strings.Contains(devices[0].summary(), "not run") {
			t.Errorf("%s has the meter %+v", devices[0].summary(), r)
		}
	}
}

func TestTheGuideHasEveryKeyModeAndProfile(t *testing.T) {
	guide, err := os.ReadFile("../../../docs/modbus.md")
	must(t, err)
	names := shippedNames()
	for mode, rule := range modeRules {
		names = append(append(append(names, mode), rule.may...), rule.must...)
	}
	for _, section := range []reflect.Type{reflect.TypeFor[Config](), reflect.TypeFor[Register](), reflect.TypeFor[Input]()} {
		for _, field := range reflect.VisibleFields(section) {
			names = append(names, field.Tag.Get("toml"))
		}
	}
	for _, name := range names {
		if name != "" && !strings.Contains(string(guide), "`"+name+"`") {
			t.Errorf("docs/modbus.md lacks `%s`", name)
		}
	}
}
