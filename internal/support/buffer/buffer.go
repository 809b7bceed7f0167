// Package buffer reuses a slice's memory, so that repeated work allocates nothing.
package buffer

import "slices"

// Resized returns n values, in the memory of values if that is large enough. It does not clear them.
func Resized[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }
