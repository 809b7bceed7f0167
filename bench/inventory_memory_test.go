//go:build bench

package bench

import (
	"io"
	"path/filepath"
	"testing"

	"github.com/edgerule/edgerule/internal/kind/inventory/sample"
)

// TestManyItemsMemory trains 20,000 items on 120 days, with the weather, promotions and sell-outs.
func TestManyItemsMemory(t *testing.T) {
	const shops, days, mostMB = 250, 120, 600
	const spec = `kind = "inventory"
data.timezone = "Europe/Berlin"

[inventory]
keys = ["shop", "product"]
demand = "sold"
sold_out = "sold_out"
holidays = "DE"
shortage_cost = 1.6
holding_cost = 1.1
`
	folder := t.TempDir()
	specPath := filepath.Join(folder, "chain.toml")
	data := filepath.Join(folder, "chain.csv")
	writeInventoryFile(t, specPath, func(w io.Writer) error {
		_, err := io.WriteString(w, spec)
		return err
	})
	writeInventoryFile(t, data, func(w io.Writer) error { return sample.WriteChain(w, shops, sample.MostProducts, days, 1) })
	usage := runInventoryCommand(t, "train", specPath, "--data", data, "-o", filepath.Join(folder, "chain.edgerule"))
	t.Logf("%d items on %d days: %v", shops*sample.MostProducts, days, usage)
	if usage.megabytes > mostMB {
		t.Errorf("that is above %d MB", mostMB)
	}
}
