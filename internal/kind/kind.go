// Package kind registers the controller's side of every kind. Import it for that effect.
package kind

import (
	_ "github.com/edgerule/edgerule/internal/convex" // convex
	_ "github.com/edgerule/edgerule/internal/problem/battery" // battery
	_ "github.com/edgerule/edgerule/internal/problem/inventory" // inventory
	_ "github.com/edgerule/edgerule/internal/play" // game
)
