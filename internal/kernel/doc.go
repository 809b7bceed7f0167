// Package kernel holds the float32 vector code behind forward passes and training.
package kernel
