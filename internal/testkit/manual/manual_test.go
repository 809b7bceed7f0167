package manual

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const root = "../../.."

var programs = flag.String("programs", "", "the `folder` with edgerule and edgeruled, to run the commands with")

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, read(t, path)) })
	}
}

// TestCommandsWork runs a page's sh blocks in order, in a folder that holds only examples/.
// Commands that need a broker, the network, root or a long time are in console blocks.
func TestCommandsWork(t *testing.T) {
	if *programs == "" {
		t.Skip("make test-docs runs it")
	}
	eachPage(t, func(t *testing.T, _, text string) {
		var script strings.Builder
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" {
				script.WriteString(block[2])
			}
		}
		if script.Len() == 0 {
			t.Skip("it has no commands")
		}
		t.Parallel()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		shell := exec.CommandContext(ctx, "bash", "-euxo", "pipefail", "-c", script.String())
		shell.Dir, shell.WaitDelay = t.TempDir(), time.Second
		shell.Env = append(os.Environ(), "PATH="+*programs+string(os.PathListSeparator)+os.Getenv("PATH"))
		if err := os.CopyFS(filepath.Join(shell.Dir, "examples"), os.DirFS(filepath.Join(root, "examples"))); err != nil {
			t.Fatal(err)
		}
		output, err := shell.CombinedOutput()
		t.Logf("%s", output)
		if err != nil {
			t.Error(err)
		}
	})
}
