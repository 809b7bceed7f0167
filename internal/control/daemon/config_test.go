package daemon

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

const (
	// head is the shortest configuration. Nothing connects to its broker.
	head = `id = "site1"
model = "model.edgerule"
state_dir = "state"
[broker]
url = "mqtt://127.0.0.1:1"
`
	gridSpec = simulate.PublishedPricesSpec
)

// checker returns a function that checks text as a file named site.toml, beside a market battery's model.
func checker(t *testing.T) func(text string) (*Daemon, error) {
	dir := t.TempDir()
	path := filepath.Join(dir, "site.toml")
	if err := simulate.Solver(t, gridSpec).Save(filepath.Join(dir, "model.edgerule")); err != nil {
		t.Fatal(err)
	}
	return func(text string) (*Daemon, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := Read(path)
		if err != nil {
			return nil, err
		}
		d, err := New(config)
		if err != nil {
			return nil, err
		}
		return d, d.Describe(io.Discard)
	}
}

func TestDefaultsLimitNothingAndServeNothing(t *testing.T) {
	d, err := checker(t)(head)
	if err != nil {
		t.Fatal(err)
	}
	listener, _ := d.listenForMonitoring()
	if battery.LimitsOf(d.Config.Site.Limits()) != battery.NoLimits() || listener != nil || d.Config.Monitor.Address != "127.0.0.1" {
		t.Errorf("the defaults are %+v", d.Config)
	}
}

func TestAShadowLeavesNoLastWill(t *testing.T) {
	outputs := []mapping.Output{{Topic: "inverter", ReleasePayload: new("auto")}}
	for shadow, want := range map[bool]int{false: 1, true: 0} {
		wills := loadReleases(&Config{StateDir: t.TempDir(), Shadow: shadow}, outputs, nil, nil).Current()
		if len(wills) != want {
			t.Errorf("with shadow = %v it leaves %v", shadow, wills)
		}
	}
}

func TestMistakesNameTheLineAndCause(t *testing.T) {
	check := checker(t)
	const (
		soc    = "[[input]]\nname = 'soc'\ntopic = 'a'\n"
		price  = "[[input]]\nname = 'price'\ntopic = 'a'\n"
		output = "[[output]]\ntopic = 'b'\n"
	)
	for _, c := range [][2]string{
		{"[site]\ncharge_w = 5", ":7: site.charge_w is not a known key; the nearest is site.charge_kw"},
		{"[site]\ncharge_kw = -1", ":7: site.charge_kw must be from 0"},
		{"[site]\nexport_limit_kw = -1", ":7: site.export_limit_kw must be from 0"},
		{"[site]\nimport_limit = 1", "the nearest is site.import_limit_kw"},
		{"[site]\nimport_limit_kw = 11", "only a battery behind a meter can keep"},
		{"[site]\nsoc_max_percent = 0.9", ":7: site.soc_max_percent is in percent"},
		{"[site]\nsoc_min_percent = 60\nsoc_max_percent = 50", ":7: site.soc_min_percent must be below"},
		{"[log]\nmax_mib = 0", ":7: log.max_mib must be from 1 to 512"},
		{"[monitor]\naddress = '127.0.0.1:9477'", ":7: monitor.address must be an IP address without a port"},
		{"[range.price]\nmin = 1", ":6: range.price needs a min, and a max"},
		{"[range.prise]\nmin = 1\nmax = 2", ":6: range.prise is for a series that the model does not read; it reads price"},
		{"password_file = 'absent'", ":4: broker cannot be used: the password file"},
		{"password = 'secret'", ":6: broker.password is not a known key; the nearest is broker.password_file"},
		{"shadow = true", ":6: broker.shadow is not a known key"},
		{"[[input]]\nname = 'sock'\ntopic = 'a'", `:7: input.1.name is "sock", which the model does not read; it reads availability,`},
		{"[[input]]\nname = 'request'\ntopic = 'a'", `:7: input.1.name is "request", which the model does not read`},
		{soc + "[[input]]\nname = 'soc'", ":9: input.2.topic is missing"},
		{"[[input]]\nname = 'soc'\ntopic = 'a/+/b'", ":8: input.1.topic must be one topic"},
		{"[[input]]\nname = 'soc'\ntopic = ['a', 'a']", ":8: input.1.topic has a twice"},
		{"[[input]]\nname = 'soc'\ntopic = 'a/${ib}'", ":8: input.1.topic has ${ib}, which [variables] lacks; the nearest is ${id}"},
		{"[variables]\nportal = ''\n[[keepalive]]\ntopic = '${portal}'", ":7: variables.portal is empty, and keepalive.1.topic needs it"},
		{soc + "scale = 0", ":9: input.1.scale must be above 0"},
		{soc + "sign = 2", ":9: input.1.sign must be 1 or -1"},
		{soc + "path = 'a..b'", ":9: input.1.path must be such as"},
		{soc + "path = '{{ value_json.soc }}'", ":9: input.1.path must be such as"},
		{soc + "unit = 'kW'", `:9: input.1.unit is "kW", and the model has soc in "%"`},
		{soc + "online = 'up'", ":9: input.1.online is only for"},
		{soc + "value_key = 'v'", ":6: input.1 has the keys of a list"},
		{price + "unit = 'SEK/MWh'", `:9: input.1.unit is "SEK/MWh", and the model has price in "EUR/MWh"`},
		{"[[input]]\nname = 'availability'\ntopic = ['a', 'b']", ":6: input.1 is for availability, which is not a number"},
		{soc + "[[output]]\ntopic = 'a'", ":10: output.1.topic is also an input's"},
		{"[[output]]\ntopic = 'edgerule/site1/in/soc'", ":7: output.1.topic is under edgerule/site1/"},
		{output + "payload = '${power}'", ":8: output.1.payload has ${power}, which a setpoint lacks; the nearest is ${power_w}"},
		{output + "payload = '{{ power_w }}'", ":8: output.1.payload must write each value as ${name}"},
		{output + "payload = '{power_w}'", ":8: output.1.payload must write each value as ${name}"},
		{output + "payload = '$power_w'", ":8: output.1.payload must write each value as ${name}"},
		{output + "payload = '${power_w'", ":8: output.1.payload must write each value as ${name}"},
		{output + "payload = '${grid_setpoint_w}'", ":8: output.1.payload has ${grid_setpoint_w}, which needs a release_payload"},
		{output + "payload = '${power_w}'", ":6: output.1 would leave its last command in force"},
		{output + "sign = -1", ":6: output.1.payload is missing"},
		{output + "payload = '${mode}'\nmodes = {idle = 'x'}", ":9: output.1.modes.idle is no mode"},
		{output + "name = 'plan'\nsign = -1", ":6: output.1 is for the plan"},
		{output + "release_payload = '${power_w}'", ":8: output.1.release_payload is sent as it is"},
		{strings.Repeat(output, 33), "output may have at most 32 sections"},
	} {
		if _, err := check(head + c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || !strings.Contains(err.Error(), "site.toml:") {
			t.Errorf("%.80q gives %v, want %s", c[0], err, c[1])
		}
	}
	for _, c := range [][2]string{
		{"[broker]\nurl = 'mqtt://127.0.0.1:1'", "site.toml: id is missing"},
		{"model = 'm'\nstate_dir = 's'", "broker.url is missing, and nothing else can bring"},
		{"model = 'm'\nstate_dir = 's'\n[[keepalive]]\ntopic = 'a'", "[[keepalive]] and [home_assistant] need a broker"},
		{"version = 2\nnew_key = 1\n" + head, "site.toml:1: version is 2, and this program reads version 1"},
		{"trusted_keys_file = 'site.toml'\n" + head, "site.toml:1: trusted_keys_file cannot be used"},
		{gridSpec, "site.toml:1: kind belongs to a spec"},
		{strings.Replace(head, "site1", "a/b", 1), "site.toml:1: id cannot be used"},
		{strings.Replace(head, "model.edgerule", "site.toml", 1), "site.toml:2: model cannot be used"},
	} {
		if _, err := check(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80q gives %v, want %s", c[0], err, c[1])
		}
	}
}

func TestNoMistakeShowsAPassword(t *testing.T) {
	check := checker(t)
	const (
		password = "9z8y7x"
		url      = "mqtt://a-rather-long-name-of-a-user:" + password + "@127.0.0.1"
		top      = "id = 'a'\nmodel = 'model.edgerule'\nstate_dir = 's'\n"
	)
	for _, text := range []string{
		top + "[broker]\nurl = '" + url + "'",
		top + "[broker]\nurl = '" + url,
		top + "[broker]\nurl = " + url,
		top + "broker = '" + url + "'",
		head + "password = '" + password + "'",
		head + "pasword = " + password,
		head + "password: " + password,
		head + "password = 1e9898989",
		head + password,
		head + "username = 'a'\npassword_file = '" + password + "'",
	} {
		_, err := check(text)
		if err == nil || !strings.Contains(err.Error(), "site.toml:") {
			t.Fatalf("%q gives %v", text, err)
		}
		for _, part := range []string{"9z", "'z'", "9898989"} {
			if strings.Contains(err.Error(), part) {
				t.Errorf("%q gives %v", text, err)
			}
		}
	}
}

func TestTheGuideHasEveryKey(t *testing.T) {
	var guide []byte
	for _, page := range []string{"deployment", "modbus", "sources"} {
		text, err := os.ReadFile("../../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		guide = append(guide, text...)
	}
	find := func(name string) {
		if !strings.Contains(string(guide), "`"+name+"`") {
			t.Errorf("the manual lacks `%s`", name)
		}
	}
	var walk func(reflect.Type) bool
	walk = func(section reflect.Type) (isSection bool) {
		for section.Kind() == reflect.Pointer || section.Kind() == reflect.Slice || section.Kind() == reflect.Map {
			section = section.Elem()
		}
		if section.Kind() != reflect.Struct {
			return false
		}
		for field := range section.Fields() {
			key := field.Tag.Get("toml")
			if field.IsExported() && !walk(field.Type) && key != "variables" {
				find(key)
			}
		}
		return true
	}
	walk(reflect.TypeFor[Config]())
}
