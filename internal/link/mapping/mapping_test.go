package mapping

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// mapped returns the mapping of a configuration, for a home battery. Its clock stands still.
func mapped(t testing.TB, text string) (*Mapping, *simulate.Clock) {
	t.Helper()
	document, err := spec.Parse("site.toml", []byte(text))
	must(t, err)
	var config Config
	must(t, document.Decode(&config))
	m, err := New("site1", config, 5*time.Minute)
	must(t, err)
	must(t, m.SetUnits(map[string]string{"price": "EUR/MWh", "load": "kW"}, true))
	clock := simulate.NewClock(time.Date(2026, 1, 14, 23, 0, 0, 0, time.UTC))
	m.Now = clock.Time
	return m, clock
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shown(messages []message.Message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, m.Topic+" "+string(m.Payload)+map[bool]string{true: " retained"}[m.Retained])
	}
	return strings.Join(lines, "\n")
}

func hear(mapping *Mapping, topic, payload string) string {
	return shown(mapping.Inbound(message.Message{Topic: topic, Payload: []byte(payload)}))
}

// commandFor returns what the outputs make of a setpoint.
// One that names no limits gets wide ones.
func commandFor(mapping *Mapping, setpoint string) string {
	if !strings.Contains(setpoint, "limits") {
		setpoint = `{"limits":{"charge_w":9000,"discharge_w":9000},` + setpoint[1:]
	}
	return shown(mapping.Outbound(message.Message{Topic: message.Setpoint, Payload: []byte(setpoint)})[1:])
}

func TestInputs(t *testing.T) {
	const hour = `"start":"2026-01-15T00:00:00Z","end":"2026-01-15T01:00:00Z"`
	for _, c := range [][3]string{
		{"name = 'soc'", "\ufeff 57.5\r\n", "in/soc 57.5"},
		{"name = 'SoC'\nscale = 100", `"0.57"`, "in/soc 57"},
		{"name = 'soc'\npath = 'value'", `{"value":null}`, "in/soc null"},
		{"name = 'soc'\npath = 'value'", "", "in/soc null"},
		{"name = 'soc'\npath = 'value'", "unavailable", "in/soc null"},
		{"name = 'soc'", "Unknown", "in/soc null"},
		{"name = 'soc'\npath = '$.packs[1].soc'", `{"packs":[{"soc":1},{"soc":"2"}]}`, "in/soc 2"},
		{`name = 'grid_power'` + "\n" + `path = 'em:0["16.7.0"].a*'`, `{"em:0":{"16.7.0":{"ab":1,"a*":3}}}`, "in/grid_power 3"},
		{"name = 'battery_power'\nunit = 'kW'\nsign = -1", "1.1", "in/battery_power -1100"},
		{"name = 'battery_power'\nsign = -1", "0", "in/battery_power 0"},
		{"name = 'load'\nunit = 'W'", "1234", "in/load 1.234"},
		{"name = 'charge_limit_w'\nscale = 51.2", "100", "limit/charge_w 5120"},
		{"name = 'charge_limit_w'\nscale = 51.2", "none", "limit/charge_w none"},
		{"name = 'min_soc_percent'\npath = 'value'", `{"value":15.0}`, "limit/min_soc_percent 15"},
		{"name = 'availability'\npath = 'link'\nonline = 'Connected'", `{"link":"connected"}`, "availability online"},
		{"name = 'availability'\nonline = 'connected'", "lost", "availability offline"},
		{"name = 'override'\npath = 'order'", `{"order":{"power_w":1}}`, `set/override {"power_w":1}`},
		{"name = 'price'\nunit = 'eur / kWh'", `[{` + hour + `,"value":0.1234}]`, `in/price [{` + hour + `,"value":123.4}]`},
		{"name = 'price'\nvalue_key = 'price'\npath = 'FI'", `{"FI":[{` + hour + `,"price":null}]}`, `in/price [{` + hour + `,"value":null}]`},
		{"name = 'price'\nstart_key = 'from'\nend_key = 'to'", `[{"from":1768435200000,"to":1768438800,"value":-5}]`, `in/price [{` + hour + `,"value":-5}]`},

		{"name = 'soc'", `{"value":5}`, `mapping soc from a: "{\"value\":5}" is a JSON object: path must name the value inside it`},
		{"name = 'soc'\npath = 'value'", `{"value":5`, `mapping soc from a: "{\"value\":5" is not JSON`},
		{"name = 'soc'\npath = 'valve'", `{"value":5}`, `mapping soc from a: "{\"value\":5}" has nothing at valve`},
		{"name = 'soc'", "57,5", `mapping soc from a: "57,5" is not a number such as 42.5`},
		{"name = 'soc'", "NaN", `mapping soc from a: "NaN" is not a number such as 42.5`},
		{"name = 'soc'", "[1]", `mapping soc from a: "[1]" is not a number such as 42.5`},
		{"name = 'price'", "[1]", `mapping price from a: entry 1 of the list: "1" needs "start" and "value": start_key and value_key name others`},
		{"name = 'price'", strings.Repeat("[", message.MaxPayload), `mapping price from a: "` + strings.Repeat("[", 40) + `" is not JSON`},
		{"name = 'price'", strings.Repeat("1", message.MaxPayload+1), `mapping price from a: the payload is larger than the limit of 1024 KiB`},
	} {
		mapping, _ := mapped(t, "[[input]]\ntopic = 'a'\n"+c[0])
		if got := hear(mapping, "a", c[1]); got != c[2] {
			t.Errorf("%q reads %.60q as\n%s, want\n%s", c[0], c[1], got, c[2])
		}
	}
}

func TestASumNeedsEachOfItsTopicsButTheOptionalOnes(t *testing.T) {
	mapping, clock := mapped(t, "[[input]]\nname = 'soc'\ntopic = ['a', 'b']\noptional_topic = 'c'\nscale = 0.5")
	step := func(topic, payload, want string) {
		t.Helper()
		if got := hear(mapping, topic, payload); got != "in/soc "+want {
			t.Errorf("%s on %s gives %s, want %s", payload, topic, got, want)
		}
	}
	step("a", "40", "null")
	step("b", "60", "50")
	step("c", "10", "55")
	step("c", "null", "50")
	step("b", "unavailable", "null")
	mapping.Inbound(message.Message{Topic: "b", Payload: []byte("20"), Retained: true})
	step("a", "40", "30 retained")
	step("b", "20", "30")
	clock.Advance(6 * time.Minute)
	step("a", "40", "null")
}

func TestPlainTopicsStayAndAreSubscribedToOnce(t *testing.T) {
	mapping, _ := mapped(t, "[[input]]\nname = 'soc'\ntopic = 'edgerule/${id}/in/soc'\nscale = 100\n[[input]]\nname = 'price'\ntopic = 'p'")
	if got := mapping.Filters([]string{ErrorTopic, "sync", "in/+"}); !slices.Equal(got, []string{"edgerule/site1/sync", "edgerule/site1/in/+", "p"}) {
		t.Errorf("the filters are %q", got)
	}
	if got := hear(mapping, "edgerule/site1/in/soc", "0.5") + "; " + hear(mapping, "edgerule/site1/in/price", "7"); got != "in/soc 50; in/price 7" {
		t.Error(got)
	}
}

func TestOutputs(t *testing.T) {
	const charge = `{"power_w":-2500.9,"limits":{"charge_w":3000},"valid_until":"2026-01-14T23:00:30Z","source":"plan","reason":"a \"${mode}\"","decision_id":7}`
	const follow = `{"power_w":300,"mode":"follow_load","grid_target_w":-49.6}`
	for _, c := range [][3]string{
		{"", charge, charge},
		{"payload = '${power_w}'", charge, "-2500"},
		{"payload = '${power_w}'", `{"power_w":4999.99999999}`, "5000"},
		{"payload = '${power_w} ${charge_w} ${discharge_w}'\nsign = -1\nscale = 0.001", charge, "2.5 2.5 0"},
		{"payload = '${mode} ${source} ${decision_id} ${valid_seconds} ${valid_until} ${grid_target_w}'", charge, "charge plan 7 30 2026-01-14T23:00:30Z null"},
		{`payload = '{"why": "${reason}"}'`, charge, `{"why": "a \"${mode}\""}`},
		{"payload = '${mode} ${grid_target_w}'\nmodes = {follow_load = 'normal'}", follow, "normal -50"},
		{"payload = '${mode} ${power_w} ${valid_seconds}'\nsign = -1", `{"power_w":0,"release":true}`, "hold 0 0"},
		{"payload = '${mode}'", `{"power_w":0,"release":true}`, "auto"},
	} {
		if !strings.Contains(c[0], "valid_") && c[0] != "" {
			c[0] += "\nrelease_payload = 'auto'"
		}
		mapping, _ := mapped(t, "[[output]]\ntopic = 'b'\n"+c[0])
		if got := commandFor(mapping, c[1]); got != "b "+c[2] {
			t.Errorf("%q gives %s, want %s", c[0], got, c[2])
		}
	}
	mapping, _ := mapped(t, "[[output]]\nname = 'status'\ntopic = 'b'\npayload = '${state} ${counts.dropped}'")
	if got := shown(mapping.Outbound(message.Offline())); got != `edgerule/site1/status {"state":"offline"} retained`+"\nb offline null retained" {
		t.Errorf("the status goes out as %s", got)
	}
}

func TestAnUnchangedPayloadWaitsForItsRepeat(t *testing.T) {
	mapping, clock := mapped(t, "[[output]]\ntopic = 'b'\npayload = '${mode}'\nrepeat_seconds = 30\nrelease_payload = 'auto'")
	var sent []int
	for second := 0; second <= 70; second += 5 {
		if second == 50 {
			mapping.resend()
		}
		if commandFor(mapping, fmt.Sprintf(`{"power_w":%d}`, 2*second-71)) != "" {
			sent = append(sent, second)
		}
		clock.Advance(5 * time.Second)
	}
	if !slices.Equal(sent, []int{0, 30, 40, 50}) {
		t.Errorf("it went out at the seconds %v", sent)
	}
}

func TestEveryFieldKeepsTheLimits(t *testing.T) {
	const (
		fields = "${mode} ${power_w} ${grid_target_w} ${grid_setpoint_w} ${output_limit_w} ${charge_limit_w} ${discharge_limit_w}"
		follow = `"mode":"follow_load","power_w":500,"grid_target_w":0,"limits":{"charge_w":1000.9,"discharge_w":2000}`
		charge = `"mode":"charge","power_w":-5000,"grid_target_w":5500,"limits":{"charge_w":5000,"discharge_w":0,"import_w":11000}`
		hold   = `"mode":"hold","power_w":0,"grid_target_w":300,"limits":{"charge_w":0,"discharge_w":%d}`
	)
	for _, c := range []struct {
		setpoint           string
		loadW, solarW, soc int
		want               string
	}{
		{follow, 800, 100, 50, "follow_load 500 0 0 2100 1000 2000"},
		{follow, 9000, 0, 50, "discharge 2000 7000 7000 2000 1000 2000"},
		{follow, 0, 4000, 50, "charge -1000 -3000 -3000 6000 1000 2000"},
		{charge, 9000, 0, 50, "charge -2000 11000 11000 1 5000 0"},
		{fmt.Sprintf(hold, 5000), 800, 0, 99, "hold 0 800 800 1 0 5000"},
		{fmt.Sprintf(hold, 5000), 800, 0, 100, "hold 0 800 750 50 0 5000"},
		{fmt.Sprintf(hold, 0), 800, 0, 100, "hold 0 800 800 1 0 0"},
	} {
		mapping, _ := mapped(t, "[[output]]\ntopic = 'b'\nrelease_payload = 'auto'\npayload = '"+fields+"'")
		setpoint := fmt.Sprintf(`{%s,"measured":{"load_w":%d,"solar_w":%d,"net_load_w":%d,"soc_percent":%d}}`, c.setpoint, c.loadW, c.solarW, c.loadW-c.solarW, c.soc)
		if got := commandFor(mapping, setpoint); got != "b "+c.want {
			t.Errorf("%s gives %s, want %s", setpoint, got, c.want)
		}
		if got := commandFor(mapping, `{`+c.setpoint+`,"measured":{"grid_w":1}}`); got != "b auto" || mapping.OutputFault() == "" {
			t.Errorf("without a net load it sends %s, with the fault %q", got, mapping.OutputFault())
		}
	}
}

func TestAKeepaliveRefreshesOnlyWhenReadingsAreMissing(t *testing.T) {
	mapping, clock := mapped(t, "[[input]]\nname = 'soc'\ntopic = 'a'\n[[keepalive]]\ntopic = 'k'\npayload = 'quiet'\nrefresh_payload = 'all'")
	expect := func(second int, want string) {
		t.Helper()
		if got := shown(mapping.KeepalivesAt(second)); got != want {
			t.Errorf("at %d s it sends %q, want %q", second, got, want)
		}
	}
	expect(30, "k all")
	hear(mapping, "a", "50")
	expect(0, "k all")
	expect(59, "")
	expect(60, "k quiet")
	clock.Advance(quietTime + time.Second)
	expect(120, "k all")
}

// FuzzInbound holds that a mapped payload is always one that the controller's topics allow.
func FuzzInbound(f *testing.F) {
	mapping, _ := mapped(f, `[[input]]
name = "price"
topic = "a"
unit = "EUR/kWh"
[[input]]
name = "soc"
topic = "a"
path = "v[0]"
scale = 1e6
`)
	for _, seed := range []string{"1e17", `{"v":["5"]}`, `[{"start":1768435200,"end":{},"value":"unknown"}]`, `[{"start":"\"","value":1}]`, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, m := range mapping.Inbound(message.Message{Topic: "a", Payload: payload}) {
			var number float64
			var list []struct{ Value *float64 }
			if m.Topic != ErrorTopic && (json.Unmarshal(m.Payload, &number) != nil && json.Unmarshal(m.Payload, &list) != nil || math.IsInf(number, 0)) {
				t.Errorf("%s got %s", m.Topic, cmp.Or(string(m.Payload), "nothing"))
			}
		}
	})
}

func TestTheGuideHasEveryInputAndField(t *testing.T) {
	guide, err := os.ReadFile("../../../docs/deployment.md")
	must(t, err)
	names := slices.Collect(maps.Keys(builtinInputs))
	for field := range setpointFields {
		names = append(names, "${"+field+"}")
	}
	for _, name := range names {
		if !strings.Contains(string(guide), "`"+name+"`") {
			t.Errorf("docs/deployment.md lacks `%s`", name)
		}
	}
}
