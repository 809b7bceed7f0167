//go:build soak

package push_test

import "testing"

func TestSoakAHundredControllersTakeAStagedUpdate(t *testing.T) { stagedUpdate(t, 100) }
