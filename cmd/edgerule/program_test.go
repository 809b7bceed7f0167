package main

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
)

const asProgram = "EDGERULE_TEST_AS_PROGRAM"

// TestAsProgram is the program itself, in the process that program starts.
func TestAsProgram(t *testing.T) {
	if os.Getenv(asProgram) == "" {
		t.Skip("other tests run it")
	}
	root := rootCommand()
	root.SetArgs(flag.Args())
	os.Exit(cli.Run(root))
}

// program returns a call in a process of its own, for tests that send signals or set the cores.
func program(t *testing.T, cores string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, append([]string{"-test.run=^TestAsProgram$", "--"}, args...)...)
	command.Env = append(os.Environ(), asProgram+"=1", "GOMAXPROCS="+cores)
	return command
}

// enterExamples moves the test to a folder of its own that holds a copy of examples/.
func enterExamples(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("..", "..", "examples"))); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
}

// say is callFor with the arguments as one line.
func say(t *testing.T, status int, line string) (stdout, stderr string) {
	t.Helper()
	return callFor(t, status, strings.Fields(line)...)
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// putSample writes made-up data to a file, and returns its lines.
func putSample(t *testing.T, path, arguments string) []string {
	t.Helper()
	text, _ := say(t, 0, "sample "+arguments)
	putFile(t, path, text)
	return strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
}

func modelAt(t *testing.T, path string) *model.Model {
	t.Helper()
	m, err := model.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// signalAt runs a command, signals it once its output holds text, and returns its status and all its output.
func signalAt(t *testing.T, command *exec.Cmd, text string, signal os.Signal) (status int, output string) {
	t.Helper()
	watcher := &watcher{text: []byte(text), act: func() { _ = command.Process.Signal(signal) }}
	command.Stdout, command.Stderr = watcher, watcher
	if err := command.Run(); command.ProcessState == nil || watcher.act != nil {
		t.Fatalf("%v, and never printed %q: %s", err, text, watcher.seen)
	}
	return command.ProcessState.ExitCode(), string(watcher.seen)
}

type watcher struct {
	text, seen []byte
	act        func()
}

func (w *watcher) Write(p []byte) (int, error) {
	w.seen = append(w.seen, p...)
	if w.act != nil && bytes.Contains(w.seen, w.text) {
		w.act()
		w.act = nil
	}
	return len(p), nil
}
