// Package kind registers the controller's side of every kind. Import it for that effect.
package kind

import (
	_ "github.com/edgerule/edgerule/internal/kind/convex"        // the kind "convex"
	_ "github.com/edgerule/edgerule/internal/kind/energy/driver" // the kind "battery"
	_ "github.com/edgerule/edgerule/internal/kind/game"          // the kind "game"
	_ "github.com/edgerule/edgerule/internal/kind/inventory"     // the kind "inventory"
)
