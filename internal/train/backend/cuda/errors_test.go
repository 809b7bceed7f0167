//go:build gpu

package cuda

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend/compare"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/backend/cuda/driver"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	needStandIn(t)
	for _, test := range []struct{ variable, value, want string }{
		{"STANDIN_VERSION", "11080", "driver is too old: it supports CUDA 11.8, and CUDA 12.0 is needed"},
		{"STANDIN_CAPABILITY", "70", "its compute capability is 7.0, and 7.5 is needed"},
		{"STANDIN_FAIL", "cuModuleLoadData 222", "driver is too old"},
		{"STANDIN_FAIL", "cuModuleGetFunction 999", "loading the GPU kernels: the NVIDIA driver failed (CUDA error 999)"},
		{"STANDIN_FAIL", "cuDevicePrimaryCtxRetain 2", "out of GPU memory"},
		{"STANDIN_FAIL", "cuDevicePrimaryCtxRetain 46", "reserved by another program"},
	} {
		t.Run(test.value, func(t *testing.T) {
			t.Setenv(test.variable, test.value)
			_, err := Open()
			wantError(t, err, test.want)
		})
	}
	t.Setenv("STANDIN_VERSION", fmt.Sprint(oldestDriver))
	t.Setenv("STANDIN_CAPABILITY", fmt.Sprint(oldestCapability))
	open(t)
}

func TestStartWithoutAGPUSaysSo(t *testing.T) {
	needStandIn(t)
	var stderr strings.Builder
	self := exec.Command(os.Args[0], "-test.run=^$")
	self.Env, self.Stderr = append(os.Environ(), "STANDIN_FAIL=cuInit 100"), &stderr
	stdout, _ := self.Output()
	if self.ProcessState.ExitCode() != 1 || len(stdout) > 0 || !strings.Contains(stderr.String(), "no NVIDIA GPU was found") {
		t.Errorf("%v, with %q on stdout and %q on stderr", self.ProcessState, stdout, &stderr)
	}
}

// Memory runs out at each allocation in turn, and open checks that none leaks.
func TestOutOfMemoryIsReportedAsSuch(t *testing.T) {
	needStandIn(t)
	device := open(t)
	c := compare.Case{Inputs: 3, Hidden: 20, Outputs: 2, Activation: network.Sigmoid, Adam: true, Batches: []int{8}}
	places := map[string]bool{}
	for bytes := 16 << 10; ; bytes += 64 {
		t.Setenv("STANDIN_MEMORY", fmt.Sprint(bytes-64))
		err := compare.Steps(cpu.New(), device, c)
		if err == nil {
			break
		}
		if !errors.Is(err, driver.ErrOutOfMemory) {
			t.Fatal(err)
		}
		places[strings.Fields(err.Error())[0]] = true
	}
	if len(places) != 4 {
		t.Errorf("memory ran out in %v, want in the data, the network, a pass and a step", places)
	}
}

func TestLearnerGoesOnAfterTooLargeABatch(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_MEMORY", "100000")
	start := network.New(3, 20, 1, network.ReLU, false)
	start.OutputBias[0] = 5
	learner := newLearner(t, load(t, open(t), 10, 3), start)
	outputs := make([]float32, 5000)
	wantError(t, learner.Forward(outputs, make([]int32, 5000)), "out of GPU memory")
	wantError(t, learner.Step(outputs, someStep), "needs a forward pass")
	if must(t, learner.Forward(outputs, []int32{9})); outputs[0] != 5 {
		t.Errorf("output %g, want 5", outputs[0])
	}
}

func TestFaultOnTheGPUIsReported(t *testing.T) {
	needStandIn(t)
	learner := newLearner(t, load(t, open(t), 10, 3), network.New(3, 4, 1, network.ReLU, false))
	t.Setenv("STANDIN_FAIL", "cuLaunchKernel 700")
	wantError(t, learner.Forward(make([]float32, 1), []int32{0}), "CUDA_ERROR_ILLEGAL_ADDRESS")
}

func TestMisuseIsRefusedBeforeItReachesTheGPU(t *testing.T) {
	device := open(t)
	_, err := device.Load(make([]float32, 7), 3)
	wantError(t, err, "do not make rows")
	data := load(t, device, 10, 3)
	_, err = data.NewLearner(network.New(4, 4, 2, network.ReLU, false), adam)
	wantError(t, err, "does not fit")

	learner := newLearner(t, data, network.New(3, 4, 2, network.ReLU, false))
	outputs := make([]float32, 2)
	wantError(t, learner.Forward(outputs, []int32{10}), "row 10")
	wantError(t, learner.Forward(outputs, []int32{-1}), "row -1")
	wantError(t, learner.Forward(outputs, []int32{0, 1}), "do not fit")
	must(t, learner.Forward(nil, nil))
	must(t, learner.Step(nil, someStep))
	must(t, learner.Forward(outputs, []int32{0}))
	wantError(t, learner.Step(outputs[:1], someStep), "too few")
	wantError(t, learner.Weights(network.New(3, 4, 2, network.ReLU, true)), "another shape")
}
