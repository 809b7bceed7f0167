package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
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
