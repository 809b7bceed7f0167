package train

import (
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/problem"
)

var kinds = map[string]Kind{}

// RegisterKind makes a kind's training side known. Its package calls this from init.
func RegisterKind(name string, kind Kind) { kinds[name] = kind }

// KindNames returns the registered kinds in order.
func KindNames() []string { return slices.Sorted(maps.Keys(kinds)) }

// KindNamed returns a kind's training side, or nil if there is no such kind.
func KindNamed(name string) Kind { return kinds[name] }

// KindOf returns the training side for a valid problem.
func KindOf(p problem.Problem) Kind { return kinds[p.Shared().Kind] }
