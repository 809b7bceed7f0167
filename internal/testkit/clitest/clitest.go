// Package clitest holds the checks that both programs' commands must pass.
package clitest

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/cli"
)

// CheckHelp checks that every command has help with an example, and that --version and shell
// completion work.
func CheckHelp(t *testing.T, newRoot func() *cobra.Command) {
	t.Helper()
	call := func(args ...string) string {
		var out, errs strings.Builder
		root := newRoot()
		root.SetOut(&out)
		root.SetErr(&errs)
		root.SetArgs(args)
		status := cli.Run(root)
		if status != 0 {
			t.Errorf("%q ends with %d: %s", args, status, &errs)
		}
		return out.String()
	}
	var walk func(*cobra.Command)
	walk = func(c *cobra.Command) {
		path := strings.Fields(c.CommandPath())[1:]
		_, example, _ := strings.Cut(call(append(path, "--help")...), "\nExamples:\n")
		example, _, _ = strings.Cut(example, "\nFlags:")
		if c.Short == "" || !strings.Contains(example, c.CommandPath()) {
			t.Errorf("the help of %s has no summary, or no example of it", c.CommandPath())
		}
		checkExamples(t, newRoot, c.Example)
		offered := call(append(append([]string{cobra.ShellCompRequestCmd}, path...), "")...)
		for _, child := range c.Commands() {
			if child.Hidden {
				continue
			}
			if !strings.Contains(offered, child.Name()+"\t") {
				t.Errorf("completion does not offer %s", child.CommandPath())
			}
			walk(child)
		}
	}
	root := newRoot()
	walk(root)
	version := call("--version")
	if len(strings.Fields(version)) != 3 || !strings.HasPrefix(version, root.Name()+" version ") {
		t.Errorf("--version prints %q", version)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if !strings.Contains(call("completion", shell), cobra.ShellCompRequestCmd) {
			t.Errorf("there is no completion script for %s", shell)
		}
	}
}

// checkExamples checks that every flag used in the examples exists.
func checkExamples(t *testing.T, newRoot func() *cobra.Command, examples string) {
	t.Helper()
	for line := range strings.Lines(strings.NewReplacer("\\\n", "", "|", "\n", "&&", "\n").Replace(examples)) {
		root := newRoot()
		words := strings.Fields(line)
		if len(words) == 0 || words[0] != root.Name() {
			continue
		}
		command, flags, err := root.Find(words[1:])
		if err == nil {
			err = command.ParseFlags(flags)
		}
		if err != nil {
			t.Errorf("the example %q fails: %v", strings.TrimSpace(line), err)
		}
	}
}
