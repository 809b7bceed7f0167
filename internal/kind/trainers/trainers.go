// Package trainers registers the training side of every kind. Import it for that effect.
package trainers

import (
	_ "github.com/edgerule/edgerule/internal/workstation/battery" // battery
	_ "github.com/edgerule/edgerule/internal/workstation/convex" // convex
	_ "github.com/edgerule/edgerule/internal/workstation/game" // game
	_ "github.com/edgerule/edgerule/internal/workstation/inventory" // inventory
)
