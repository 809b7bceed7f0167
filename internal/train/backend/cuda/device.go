//go:build gpu

// Package cuda trains networks on an NVIDIA GPU. Data, weights and optimiser
// state stay there: only a batch's row numbers, outputs and gradients cross.
package cuda

import (
	"cmp"
	_ "embed" // the kernels
	"errors"
	"fmt"
	"runtime"

	"gorgonia.org/cu"

	"github.com/edgerule/edgerule/internal/train/backend/cuda/driver"
)

//go:embed kernels/kernels.ptx
var ptx string

// The oldest that can run the PTX: its .version and its .target.
const (
	oldestDriver     = 12000
	oldestCapability = 75
)

// Device is the first GPU that CUDA_VISIBLE_DEVICES leaves.
type Device struct {
	gpu     cu.Device
	name    string
	context cu.CUContext
	module  cu.Module
	closed  bool

	activate, sumSpans, addSpans, propagate, descend cu.Function
}

// Open starts the GPU and has the driver compile the kernels for it.
func Open() (*Device, error) {
	d := &Device{}
	if err := d.identify(); err != nil {
		return nil, explain("finding the GPU", err)
	}
	var err error
	d.context, err = d.gpu.RetainPrimaryCtx()
	if err != nil {
		return nil, explain("starting the GPU", err)
	}
	if err := d.do("loading the GPU kernels", d.loadKernels); err != nil {
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

// Name describes the GPU and its driver.
func (d *Device) Name() string { return d.name }

func (d *Device) identify() (err error) {
	version := cu.Version()
	release := fmt.Sprintf("CUDA %d.%d", version/1000, version%1000/10)
	if version < oldestDriver {
		return fmt.Errorf("the NVIDIA driver is too old: it supports %s, and CUDA %d.0 is needed", release, oldestDriver/1000)
	}
	d.gpu, err = cu.GetDevice(0)
	if err != nil {
		return err
	}
	model, nameErr := d.gpu.Name()
	major, majorErr := d.gpu.Attribute(cu.ComputeCapabilityMajor)
	minor, minorErr := d.gpu.Attribute(cu.ComputeCapabilityMinor)
	if err := cmp.Or(nameErr, majorErr, minorErr); err != nil {
		return err
	}
	if 10*major+minor < oldestCapability {
		return fmt.Errorf("%s is too old: its compute capability is %d.%d, and %.1f is needed", model, major, minor, oldestCapability/10.0)
	}
	d.name = fmt.Sprintf("%s, compute capability %d.%d, %s", model, major, minor, release)
	return nil
}

func (d *Device) loadKernels() error {
	module, err := cu.LoadData(ptx)
	if err != nil {
		return err
	}
	d.module = module
	for name, function := range map[string]*cu.Function{
		"activate": &d.activate, "sum_spans": &d.sumSpans, "add_spans": &d.addSpans,
		"propagate": &d.propagate, "descend": &d.descend,
	} {
		*function, err = d.module.Function(name)
		if err != nil {
			return err
		}
	}
	return nil
}

// Close releases the GPU. Its data and learners are closed first.
func (d *Device) Close() error {
	if d.closed {
		return nil
	}
	d.closed = true
	return d.do("releasing the GPU", func() error {
		var err error
		if d.module != (cu.Module{}) {
			err = d.module.Unload()
		}
		return cmp.Or(err, d.gpu.ReleasePrimaryCtx())
	})
}

// do runs work with the CUDA context current on the caller's thread. Threads may share a context, and
// this is faster than handing the work to a dedicated one.
func (d *Device) do(doing string, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(d.context); err != nil {
		return explain(doing, err)
	}
	return explain(doing, work())
}

// explain turns cu's error codes, whose type is not exported, into readable errors.
func explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	code := cu.Success
	if errors.As(err, &code) {
		err = driver.Error(code)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
