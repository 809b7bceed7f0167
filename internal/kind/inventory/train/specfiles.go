package train

import (
	"path/filepath"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/train"
)

// SpecFiles implements train.SpecFiler.
func (Kind) SpecFiles(job train.Job) (paths []string) {
	for _, path := range job.Problem.(*inventory.Problem).Inventory.Tables {
		if !filepath.IsAbs(path) {
			path = filepath.Join(job.SpecDir, path)
		}
		paths = append(paths, path)
	}
	return paths
}
