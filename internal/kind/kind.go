// Package kind registers the controller's side of every kind. Import it for that effect.
package kind

import (
	_ "github.com/edgerule/edgerule/internal/kind/convex"
	_ "github.com/edgerule/edgerule/internal/kind/energy/driver"
	_ "github.com/edgerule/edgerule/internal/kind/game"
	_ "github.com/edgerule/edgerule/internal/kind/inventory"
)
