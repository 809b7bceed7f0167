// Package trainers registers the training side of every kind. Import it for that effect.
package trainers

import (
	_ "github.com/edgerule/edgerule/internal/kind/convex/train"
	_ "github.com/edgerule/edgerule/internal/kind/energy/train"
	_ "github.com/edgerule/edgerule/internal/kind/game/train"
	_ "github.com/edgerule/edgerule/internal/kind/inventory/train"
)
