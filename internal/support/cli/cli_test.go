package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		args   string
		result error
		status int
		stderr string
	}{
		{"do --data x", nil, 0, ""},
		{"do --data x", errors.New("no rows"), 1, "tool: no rows\n"},
		{"do --data x", fmt.Errorf("--to: %w", WrongCall("not a date")), 2, "tool: --to: not a date\nRun 'tool do --help' for usage.\n"},
		{"do", nil, 2, `"data" not set`},
		{"do --data x --wrong", nil, 2, "unknown flag"},
		{"do --data x extra", nil, 2, "extra"},
		{"undo", nil, 2, "unknown command"},
	} {
		root, do := &cobra.Command{Use: "tool"}, &cobra.Command{Use: "do", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return c.result }}
		do.Flags().String("data", "", "")
		Require(do, "data")
		root.AddCommand(do)
		var stdout, stderr strings.Builder
		root.SetOut(&stdout)
		root.SetErr(&stderr)
		root.SetArgs(strings.Fields(c.args))
		if status := Run(root); status != c.status || stdout.Len() > 0 || !strings.Contains(stderr.String(), c.stderr) {
			t.Errorf("%s: status %d, stdout %q, stderr %q", c.args, status, &stdout, &stderr)
		}
	}
}

func TestJSONKeepsSigns(t *testing.T) {
	var out strings.Builder
	err := WriteJSON(&out, "a <= b")
	if err != nil || out.String() != "\"a <= b\"\n" {
		t.Error(out.String(), err)
	}
}
