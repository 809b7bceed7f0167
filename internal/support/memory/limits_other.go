//go:build !linux

package memory

func processLimits() []limit { return nil }
