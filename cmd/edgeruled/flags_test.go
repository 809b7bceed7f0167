package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/controller"
)

func TestFlagsTakeThePlaceOfAFilesKeys(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, "site.toml")
	for path, text := range map[string][]byte{
		filepath.Join(dir, "m"): simulate.Solver(t, simulate.PublishedPricesSpec).Bytes(),
		config:                  []byte("id = 'site1'\nmodel = 'm'\nstate_dir = 's'\nshadow = true\nbroker.url = 'mqtt://secret@127.0.0.1:1'"),
	} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args         []string
		status       int
		want, absent string
	}{
		{[]string{"--config", config}, 0, "edgerule/site1/\nshadow", "secret"},
		{[]string{"--id", "site2", "--config", config, "--shadow=false"}, 0, "127.0.0.1:1, topics under edgerule/site2/", "shadow"},
		{[]string{"--config", config + ".absent"}, 1, "no such file", "valid"},
		{[]string{"--config", config, "--broker", "mqtt://user:secret@127.0.0.1:1"}, 1, "--password-file", "secret"},
		{[]string{"mqtt://user:secret@127.0.0.1:1"}, 2, "unknown command", "secret"},
		{[]string{"-broker=mqtt://user:secret@127.0.0.1:1"}, 2, "unknown shorthand", "secret"},
		{[]string{"--model", "m"}, 2, "--broker is missing", "valid"},
	} {
		var out strings.Builder
		command := checkCommand()
		command.SetArgs(append(c.args, "--listen", "0"))
		command.SetOut(&out)
		command.SetErr(&out)
		if status := cli.Run(command); status != c.status || !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), c.absent) {
			t.Errorf("%q ends with %d: %s", c.args, status, &out)
		}
	}
}

func TestKeysReachTheController(t *testing.T) {
	d, _ := prepared(t, "shadow = true\n"+head+`
[site]
charge_kw = 0
discharge_kw = 2.5
soc_min_percent = 20
soc_max_percent = 80
[control]
dead_band_w = 50
min_change_seconds = 60
soc_max_age_seconds = 90
[log]
max_days = 7
max_mib = 2
[range.price]
min = -500
max = 4000
`, gridSpec)
	o := d.options
	if want := (battery.Limits{DischargeW: 2500, MinSocPercent: 20, MaxSocPercent: 80}); battery.LimitsOf(o.Site) != want {
		t.Errorf("the site's limits are %+v", o.Site)
	}
	if !o.Shadow || o.DeadBandW != 50 || o.MinChangeInterval != time.Minute || o.SocMaxAge != 90*time.Second ||
		o.LogMaxAge != 7*24*time.Hour || o.LogMaxBytes != 2<<20 || o.Ranges["price"] != (controller.Range{Min: -500, Max: 4000}) {
		t.Errorf("the options are %+v", o)
	}
	if o.StateDir != filepath.Join(filepath.Dir(d.Config.Model), "state") {
		t.Errorf("the state directory %s is not beside the file", o.StateDir)
	}
}
