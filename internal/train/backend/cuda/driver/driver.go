//go:build gpu

// Package driver supplies what gorgonia.org/cu lacks of the CUDA driver:
// page-locked memory, errors in words, and a start that explains its failure.
package driver

// #cgo LDFLAGS: -lcuda
// #include <cuda.h>
import "C"

import (
	"fmt"
	"os"
	"unsafe"
)

// Package cu ends the process with a bare code on standard output when the
// driver does not start. Go initialises packages in the order of their import
// paths, so this runs first, as long as it imports nothing that cu does not.
func init() {
	code := C.cuInit(0)
	if code != C.CUDA_SUCCESS {
		fmt.Fprintf(os.Stderr, "edgerule-gpu: %v\nThe plain edgerule does the same work without a GPU.\n", Error(code))
		os.Exit(1)
	}
}

// Error is a CUresult other than success.
type Error int

// ErrOutOfMemory says that the GPU, or the page-locked memory beside it, is full.
const ErrOutOfMemory Error = C.CUDA_ERROR_OUT_OF_MEMORY

var causes = map[Error]string{
	ErrOutOfMemory:                       "out of GPU memory: use a smaller batch or network, or stop other programs on the GPU",
	C.CUDA_ERROR_NO_DEVICE:               "no NVIDIA GPU was found: check nvidia-smi and CUDA_VISIBLE_DEVICES",
	C.CUDA_ERROR_STUB_LIBRARY:            "libcuda.so.1 is the CUDA toolkit's stub, not an NVIDIA driver: check LD_LIBRARY_PATH",
	C.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:  "the NVIDIA driver's library and kernel module differ in version: restart after an upgrade",
	C.CUDA_ERROR_UNSUPPORTED_PTX_VERSION: "the NVIDIA driver is too old for the kernels: upgrade it",
	C.CUDA_ERROR_JIT_COMPILER_NOT_FOUND:  "the NVIDIA driver's libnvidia-ptxjitcompiler is not installed",
	C.CUDA_ERROR_DEVICE_UNAVAILABLE:      "the GPU is reserved by another program",
}

func (e Error) Error() string {
	cause, known := causes[e]
	if !known {
		cause = "the NVIDIA driver failed"
	}
	var name *C.char
	if C.cuGetErrorName(C.CUresult(e), &name) != C.CUDA_SUCCESS { //nolint:gocritic // in the code that cgo writes
		return fmt.Sprintf("%s (CUDA error %d)", cause, int(e))
	}
	return fmt.Sprintf("%s (%s)", cause, C.GoString(name))
}

// AllocShared returns page-locked host memory and the address at which kernels
// reach it. It needs a current context, and cu.MemFreeHost frees it.
func AllocShared(bytes int) (host unsafe.Pointer, device uintptr, err error) {
	code := C.cuMemHostAlloc(&host, C.size_t(bytes), C.CU_MEMHOSTALLOC_DEVICEMAP) //nolint:gocritic // in the code that cgo writes
	if code != C.CUDA_SUCCESS {
		return nil, 0, Error(code)
	}
	var address C.CUdeviceptr
	code = C.cuMemHostGetDevicePointer(&address, host, 0)
	if code != C.CUDA_SUCCESS {
		C.cuMemFreeHost(host)
		return nil, 0, Error(code)
	}
	return host, uintptr(address), nil
}
