//go:build !gpu

package open

import (
	"errors"

	"github.com/edgerule/edgerule/internal/train/backend"
)

func openCUDA() (backend.Device, error) {
	return nil, errors.New("this program trains on the CPU only: for --device cuda, run edgerule-gpu, " +
		"which `make build-gpu` writes to bin/ (see docs/gpu.md)")
}
