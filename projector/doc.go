// Package projector finds the nearest point of a convex set, and the derivative of that map. With
// it, any guess can be turned into a feasible decision, and a model can be trained through that step.
//
// A set is built once and then projects without allocating. Its limits can change between calls, and
// a result never depends on earlier calls. A set is not safe for concurrent use.
//
// If a set is empty, Project returns an error that matches [ErrInfeasible]. Invalid input, such as a
// wrong length or NaN, gives other errors.
package projector
