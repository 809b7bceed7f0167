package main

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/internal/testkit/testmodbus"
)

func inverterSection(server *testmodbus.Server) string {
	return fmt.Sprintf("[modbus.inverter]\nprofile = 'sungrow'\nurl = %q\npoll_seconds = 0.05\n", server.URL)
}

func TestAFileWithAModbusDeviceIsInShadowModeUnlessItSaysOtherwise(t *testing.T) {
	const file = "model = 'model.edgerule'\nstate_dir = 'state'\n[modbus.inverter]\nprofile = 'sungrow'\nurl = 'tcp://127.0.0.1:1'"
	for first, want := range map[string]bool{"": true, "shadow = true\n": true, "Shadow = false\n": false} {
		d, _ := prepared(t, first+file, homeSpec)
		if d.options.Shadow != want {
			t.Errorf("with %q, shadow is %v", first, d.options.Shadow)
		}
	}
}

func TestACheckWithTheWrongProfileNamesTheProfileAndNoBroker(t *testing.T) {
	server := testmodbus.Start(t, testmodbus.Inverters()["huawei"].Registers)
	d, _ := prepared(t, "model = 'model.edgerule'\nstate_dir = 'state'\n"+inverterSection(server), homeSpec)
	err := listen(t.Context(), d.Daemon, d.options, time.Second, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "unit_id and profile") || strings.Contains(err.Error(), "broker") {
		t.Errorf("it gives %v", err)
	}
}

func TestOnlyTheControllerInChargeUsesItsDevices(t *testing.T) {
	t.Parallel()
	broker := testbroker.Mosquitto(t)
	operator := listenToAll(t, broker)
	inverter := testmodbus.Inverters()["sungrow"]
	startWithInverter := func() *testmodbus.Server {
		server := testmodbus.Start(t, inverter.Registers)
		d, _ := prepared(t, "shadow = false\n"+strings.Replace(head, "mqtt://127.0.0.1:1", broker.URL(), 1)+inverterSection(server), homeSpec)
		start(t, d)
		return server
	}
	first := startWithInverter()
	operator.status("site1", `"name":"modbus.inverter","online":true`)
	operator.send("edgerule/site1/set/override", `{"power_w": -1500, "duration_s": 600}`)
	awaitPower := func(wantW float64) {
		t.Helper()
		eventually(t, func() bool { return inverter.PowerW(first.Registers(), 4900) == wantW }, func() string { return fmt.Sprint(first.Registers()) })
	}
	awaitPower(-1500)

	second := startWithInverter()
	operator.status("site1", "duplicate_id")
	broker.Stop()
	awaitPower(4900) // for all that the first knows, the second is taking over
	if second.Requests() > 0 {
		t.Errorf("the controller on standby sent %d requests", second.Requests())
	}
}
