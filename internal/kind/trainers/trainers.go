// Package trainers registers the training side of every kind. Import it for that effect.
package trainers

import (
	_ "github.com/edgerule/edgerule/internal/kind/convex/train"    // the kind "convex"
	_ "github.com/edgerule/edgerule/internal/kind/energy/train"    // the kind "battery"
	_ "github.com/edgerule/edgerule/internal/kind/game/train"      // the kind "game"
	_ "github.com/edgerule/edgerule/internal/kind/inventory/train" // the kind "inventory"
)
