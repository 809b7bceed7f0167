//go:build soak

package remote_test

import "testing"

func TestSoakAHundredControllersTakeAStagedUpdate(t *testing.T) { stagedUpdate(t, 100) }
