// Package projector finds the nearest point of a convex set, and the
// derivative of that map, so that any guess can be turned into a feasible
// decision and a model can be trained through the step.
//
// A set is built once and then projects without allocating. Its limits can
// change between calls, and a result never depends on earlier calls. A set
// serves one goroutine at a time.
//
// An empty set is a result, not a misuse: Project returns an error that
// matches [ErrInfeasible]. Wrong lengths and NaN give other errors.
package projector
