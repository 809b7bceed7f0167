//go:build gpu

package devices

import (
	"github.com/edgerule/edgerule/internal/backend"
	"github.com/edgerule/edgerule/internal/backend/cuda"
)

func openCUDA() (backend.Device, error) {
	device, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	return device, nil
}
