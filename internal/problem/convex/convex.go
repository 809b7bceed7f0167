// Package convex is the kind of problem whose cost and constraints are formulas in its spec.
package convex

import (
	"github.com/edgerule/edgerule/internal/convex"
	"github.com/edgerule/edgerule/internal/problem"
)

// New returns an empty spec of kind "convex".
func New() problem.Problem { return &convex.Problem{} }
