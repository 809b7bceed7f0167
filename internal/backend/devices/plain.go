//go:build !gpu

package devices

import (
	"errors"

	"github.com/edgerule/edgerule/internal/backend"
)

func openCUDA() (backend.Device, error) {
	return nil, errors.New("this program trains on the CPU only: for --device cuda, run edgerule-gpu, " +
		"which `make build-gpu` writes to bin/ (see docs/gpu.md)")
}
