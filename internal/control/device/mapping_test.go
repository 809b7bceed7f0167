package device

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

func shown(messages []message.Message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, m.Topic+" "+string(m.Payload)+map[bool]string{true: " retained"}[m.Retained])
	}
	return strings.Join(lines, "\n")
}

func hear(d *Device, topic, payload string) string {
	return shown(d.mapping.Inbound(message.Message{Topic: topic, Payload: []byte(payload)}))
}

// command returns what the outputs make of a setpoint.
// One that names no limits gets wide ones.
func (d *Device) command(setpoint string) string {
	if !strings.Contains(setpoint, "limits") {
		setpoint = `{"limits":{"charge_w":9000,"discharge_w":9000},` + setpoint[1:]
	}
	return shown(d.mapping.Outbound(message.Message{Topic: message.Setpoint, Payload: []byte(setpoint)})[1:])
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
		d, _ := prepared(t, head+"[[input]]\ntopic = 'a'\n"+c[0], homeSpec)
		if got := hear(d, "a", c[1]); got != c[2] {
			t.Errorf("%q reads %.60q as\n%s, want\n%s", c[0], c[1], got, c[2])
		}
	}
}

func TestASolarForecastThatTheSpecLacksHasTheUnitOfSolar(t *testing.T) {
	inWatts := strings.Replace(homeSpec, "[series.solar]", "[series.solar]\nunit = 'W'", 1)
	d, _ := prepared(t, head+"[[input]]\nname = 'solar_forecast'\ntopic = 'a'\nunit = 'kW'", inWatts)
	if got := hear(d, "a", "1.5"); got != "in/solar_forecast 1500" {
		t.Error(got)
	}
}

func TestASumNeedsEachOfItsTopicsButTheOptionalOnes(t *testing.T) {
	d, clock := prepared(t, head+"[[input]]\nname = 'soc'\ntopic = ['a', 'b']\noptional_topic = 'c'\nscale = 0.5", gridSpec)
	step := func(topic, payload, want string) {
		t.Helper()
		if got := hear(d, topic, payload); got != "in/soc "+want {
			t.Errorf("%s on %s gives %s, want %s", payload, topic, got, want)
		}
	}
	step("a", "40", "null")
	step("b", "60", "50")
	step("c", "10", "55")
	step("c", "null", "50")
	step("b", "unavailable", "null")
	d.mapping.Inbound(message.Message{Topic: "b", Payload: []byte("20"), Retained: true})
	step("a", "40", "30 retained")
	step("b", "20", "30")
	clock.Advance(6 * time.Minute)
	step("a", "40", "null")
}

func TestPlainTopicsStayAndAreSubscribedToOnce(t *testing.T) {
	d, _ := prepared(t, head+"[[input]]\nname = 'soc'\ntopic = 'edgerule/${id}/in/soc'\nscale = 100\n[[input]]\nname = 'price'\ntopic = 'p'", gridSpec)
	if got := d.mapping.Filters([]string{unreadable, "sync", "in/+"}); !slices.Equal(got, []string{"edgerule/site1/sync", "edgerule/site1/in/+", "p"}) {
		t.Errorf("the filters are %q", got)
	}
	if got := hear(d, "edgerule/site1/in/soc", "0.5") + "; " + hear(d, "edgerule/site1/in/price", "7"); got != "in/soc 50; in/price 7" {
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
		d, _ := prepared(t, head+"[[output]]\ntopic = 'b'\n"+c[0], gridSpec)
		if got := d.command(c[1]); got != "b "+c[2] {
			t.Errorf("%q gives %s, want %s", c[0], got, c[2])
		}
	}
	d, _ := prepared(t, head+"[[output]]\nname = 'status'\ntopic = 'b'\npayload = '${state} ${counts.dropped}'", gridSpec)
	if got := shown(d.mapping.Outbound(message.Offline())); got != `edgerule/site1/status {"state":"offline"} retained`+"\nb offline null retained" {
		t.Errorf("the status goes out as %s", got)
	}
}

func TestAnUnchangedPayloadWaitsForItsRepeat(t *testing.T) {
	d, clock := prepared(t, head+"[[output]]\ntopic = 'b'\npayload = '${mode}'\nrepeat_seconds = 30\nrelease_payload = 'auto'", gridSpec)
	var sent []int
	for second := 0; second <= 70; second += 5 {
		if second == 50 {
			d.mapping.resend()
		}
		if d.command(fmt.Sprintf(`{"power_w":%d}`, 2*second-71)) != "" {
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
		d, _ := prepared(t, head+"[[output]]\ntopic = 'b'\nrelease_payload = 'auto'\npayload = '"+fields+"'", homeSpec)
		setpoint := fmt.Sprintf(`{%s,"measured":{"load_w":%d,"solar_w":%d,"net_load_w":%d,"soc_percent":%d}}`, c.setpoint, c.loadW, c.solarW, c.loadW-c.solarW, c.soc)
		if got := d.command(setpoint); got != "b "+c.want {
			t.Errorf("%s gives %s, want %s", setpoint, got, c.want)
		}
		if got := d.command(`{` + c.setpoint + `,"measured":{"grid_w":1}}`); got != "b auto" || d.mapping.outputFault() == "" {
			t.Errorf("without a net load it sends %s, with the fault %q", got, d.mapping.outputFault())
		}
	}
}

func TestAKeepaliveRefreshesOnlyWhenReadingsAreMissing(t *testing.T) {
	d, clock := prepared(t, head+"[[input]]\nname = 'soc'\ntopic = 'a'\n[[keepalive]]\ntopic = 'k'\npayload = 'quiet'\nrefresh_payload = 'all'", gridSpec)
	expect := func(second int, want string) {
		t.Helper()
		if got := shown(d.mapping.keepalivesAt(second)); got != want {
			t.Errorf("at %d s it sends %q, want %q", second, got, want)
		}
	}
	expect(30, "k all")
	hear(d, "a", "50")
	expect(0, "k all")
	expect(59, "")
	expect(60, "k quiet")
	clock.Advance(quietTime + time.Second)
	expect(120, "k all")
}

// FuzzInbound holds that a mapped payload is always one that the controller's topics allow.
func FuzzInbound(f *testing.F) {
	d, _ := prepared(f, head+`[[input]]
name = "price"
topic = "a"
unit = "EUR/kWh"
[[input]]
name = "soc"
topic = "a"
path = "v[0]"
scale = 1e6
`, gridSpec)
	for _, seed := range []string{"1e17", `{"v":["5"]}`, `[{"start":1768435200,"end":{},"value":"unknown"}]`, `[{"start":"\"","value":1}]`, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, m := range d.mapping.Inbound(message.Message{Topic: "a", Payload: payload}) {
			var number float64
			var list []struct{ Value *float64 }
			if m.Topic != unreadable && (json.Unmarshal(m.Payload, &number) != nil && json.Unmarshal(m.Payload, &list) != nil || math.IsInf(number, 0)) {
				t.Errorf("%s got %s", m.Topic, cmp.Or(string(m.Payload), "nothing"))
			}
		}
	})
}
