//go:build gpu

package cuda

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/edgerule/edgerule/internal/train/backend/cuda/driver"
)

// Everything here needs the context current, and no work queued on what it frees.

const wordBytes = 4

func bytesOf(words int) int64 { return int64(words) * wordBytes }

// buffer is memory on the GPU.
type buffer struct {
	at    cu.DevicePtr
	words int
}

func (b *buffer) fits(words int) bool { return words <= b.words }

// reserve makes room, and loses the contents if it has to grow.
func (b *buffer) reserve(words int) error {
	if b.fits(words) {
		return nil
	}
	if err := b.free(); err != nil {
		return err
	}
	at, err := cu.MemAlloc(bytesOf(words))
	if err == nil {
		*b = buffer{at, words}
	}
	return err
}

func (b *buffer) free() error {
	at := b.at
	*b = buffer{}
	if at == 0 {
		return nil
	}
	return cu.MemFree(at)
}

// write returns once the values have arrived, which the copy alone does not wait for.
func (b *buffer) write(first int, values []float32) error {
	err := cu.MemcpyHtoD(b.at+cu.DevicePtr(bytesOf(first)), unsafe.Pointer(&values[0]), bytesOf(len(values)))
	if err != nil {
		return err
	}
	return cu.NoStream.Synchronize()
}

// shared is page-locked host memory, which kernels and queued copies reach directly.
type shared[T int32 | float32] struct {
	values []T
	at     cu.DevicePtr
}

func (s *shared[T]) fits(words int) bool { return words <= len(s.values) }

// reserve makes room, and is all zeros if it has to grow.
func (s *shared[T]) reserve(words int) error {
	if s.fits(words) {
		return nil
	}
	if err := s.free(); err != nil {
		return err
	}
	host, at, err := driver.AllocShared(words * wordBytes)
	if err != nil {
		return err
	}
	*s = shared[T]{unsafe.Slice((*T)(host), words), cu.DevicePtr(at)}
	clear(s.values)
	return nil
}

func (s *shared[T]) host() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s.values)) }

func (s *shared[T]) free() error {
	host := s.host()
	*s = shared[T]{}
	if host == nil {
		return nil
	}
	return cu.MemFreeHost(host)
}
