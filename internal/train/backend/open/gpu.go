//go:build gpu

package open

import (
	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/backend/cuda"
)

func openCUDA() (backend.Device, error) {
	device, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	return device, nil
}
