//go:build linux && soak

package endtoend

import (
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

func TestSoakARM(t *testing.T) {
	for _, arch := range []string{"arm64", "arm"} {
		t.Run(arch, func(t *testing.T) {
			wantSmallProgram(t, arch)
			for _, method := range sized([]string{"alm-sgda", "forecast"}, []string{"alm-sgda"}) {
				// Processors round a float32 forward pass differently.
				compareWithBacktest(t, arch, method, testbroker.Mosquitto(t), 1e-4)
			}
		})
	}
}

// sized picks a soak's long form, or under -short its short one.
func sized[T any](long, short T) T {
	if testing.Short() {
		return short
	}
	return long
}
