package learn

import (
	"crypto/sha256"
	"encoding/gob"
	"sync"
)

// Cache shares fits among training runs whose specs differ only in keys that those fits do
// not read. Goroutines may share it. The zero value is empty.
type Cache struct {
	// fits maps the hash of a fit's inputs to a function that makes it once.
	fits sync.Map
}

// Cached returns the result of fit, which runs once for each name, seed and inputs in the run's
// cache, if it has one. The inputs must hold all else that fit reads, in exported fields.
// The caller must not change the result.
func Cached[T any](run Run, name string, inputs []any, fit func() (T, error)) (T, error) {
	if run.Cache == nil {
		return fit()
	}
	hash := sha256.New()
	encoder := gob.NewEncoder(hash)
	for _, input := range append([]any{name, run.Seed}, inputs...) {
		if err := encoder.Encode(input); err != nil {
			var none T
			return none, err
		}
	}
	once, found := run.Cache.fits.LoadOrStore(string(hash.Sum(nil)), sync.OnceValues(fit))
	if found {
		defer run.Advance(1)
	}
	return once.(func() (T, error))()
}
