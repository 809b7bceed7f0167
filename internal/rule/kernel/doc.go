// Package kernel holds the float32 vector code behind forward passes and training.
//
// Each kernel has a plain Go form, and twins of the same signature for AVX2,
// AVX-512 and, for the forward pass, NEON. The best level that the processor
// has is chosen at start; see Level. The build tag purego leaves the assembly out.
//
// A sum always runs in the order of its terms, so a result does not depend on
// how the work is cut into pieces, and AVX2 and AVX-512 give the same bits.
// Their kernels treat subnormal numbers as zero, as those are slow on many processors.
package kernel

//go:generate go run -C gen .
