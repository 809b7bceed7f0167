package inventory

import (
	"path/filepath"

	"github.com/edgerule/edgerule/internal/problem/inventory"
	"github.com/edgerule/edgerule/internal/workstation"
)

// SpecFiles implements workstation.SpecFiler.
func (Kind) SpecFiles(job workstation.Job) (paths []string) {
	for _, path := range job.Problem.(*inventory.Problem).Inventory.Tables {
		if !filepath.IsAbs(path) {
			path = filepath.Join(job.SpecDir, path)
		}
		paths = append(paths, path)
	}
	return paths
}
