// Package kinds is the list of every kind's workstation half.
package kinds

import (
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/battery"
	"github.com/edgerule/edgerule/internal/workstation/convex"
	"github.com/edgerule/edgerule/internal/workstation/game"
	"github.com/edgerule/edgerule/internal/workstation/inventory"
)

var halves = map[string]workstation.Kind{
	"battery":   battery.Kind{},
	"convex":    convex.Kind{},
	"game":      game.Kind{},
	"inventory": inventory.Kind{},
}

// Names returns the kinds in order.
func Names() []string { return slices.Sorted(maps.Keys(halves)) }

// Named returns a kind's half, or nil if there is no such kind.
func Named(name string) workstation.Kind { return halves[name] }

// Of returns the half for a valid problem.
func Of(p problem.Problem) workstation.Kind { return halves[p.Shared().Kind] }
