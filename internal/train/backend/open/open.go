// Package open opens a training device by the name that users give it.
package open

import (
	"fmt"

	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
)

// Open returns the device "cpu" or "cuda". The caller closes it.
func Open(name string) (backend.Device, error) {
	switch name {
	case "cpu":
		return cpu.New(), nil
	case "cuda":
		return openCUDA()
	}
	return nil, fmt.Errorf("unknown device %q: choose cpu or cuda", name)
}
