//go:build bench

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// PeerTime runs a script of the peers folder with the Python in $PYTHON, and
// returns the time that it prints. It skips the test where $PYTHON is not set.
func PeerTime(t *testing.T, script string, arguments ...int) time.Duration {
	t.Helper()
	python := os.Getenv("PYTHON")
	if python == "" {
		t.Skip("set PYTHON to the absolute path of a Python with the packages of bench/peers/environment.yml")
	}
	command := exec.CommandContext(t.Context(), python, filepath.Join("peers", script))
	for _, argument := range arguments {
		command.Args = append(command.Args, strconv.Itoa(argument))
	}
	command.Stderr = t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	if err != nil {
		t.Fatalf("%s printed no time: %v", command, err)
	}
	return time.Duration(seconds * float64(time.Second))
}

// ONNXDecisionTime is what ONNX Runtime and DAQP take for a battery's decision over that many slots.
func ONNXDecisionTime(t *testing.T, slots int) time.Duration {
	t.Helper()
	return PeerTime(t, "onnx_decision.py", slots)
}
