//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// stockSpec saves a spec for a long file of whole units, with further keys under [inventory].
func stockSpec(t *testing.T, keys string) string {
	path := filepath.Join(t.TempDir(), "spec.toml")
	writeInventoryFile(t, path, func(w io.Writer) error {
		_, err := io.WriteString(w, "kind = 'inventory'\ndata.timezone = 'UTC'\n[inventory]\nkeys = ['item']\ndemand = 'sold'\ncase_pack = 1\nholding_cost = 1\n"+keys)
		return err
	})
	return path
}

// scoreStock trains on the days before testFrom, and scores the rest.
func scoreStock(t *testing.T, spec, data, testFrom string, seed int) inventorySummary {
	t.Helper()
	modelPath := filepath.Join(t.TempDir(), "model")
	used := runInventoryCommand(t, "train", spec, "--data", data, "-o", modelPath, "--set", "data.test_from="+testFrom, "--set", fmt.Sprint("train.seed=", seed))
	summary := evaluateInventory(t, modelPath, data)
	t.Logf("from %s, seed %d: %v; %v", testFrom, seed, summary, used)
	return summary
}

func wantStockCost(t *testing.T, summary inventorySummary, most float64) {
	t.Helper()
	if summary.MeanCost > most {
		t.Errorf("the cost is %.1f, want at most %g", summary.MeanCost, most)
	}
	if summary.FieldCost > 1.05*summary.MeanCost {
		t.Errorf("the cost on its own sales is %.1f, want at most 5 %% above %.1f", summary.FieldCost, summary.MeanCost)
	}
}

// TestStockWeekly scores examples/weekly-stock.toml on the VN2 challenge's sales up to its start.
func TestStockWeekly(t *testing.T) {
	data := datasets.Path(t, "stock/weekly.csv")
	wantStockCost(t, scoreStock(t, "../examples/weekly-stock.toml", data, "2023-10-16", 0), 844)
	wantStockCost(t, scoreStock(t, "../examples/weekly-stock.toml", data, "2024-01-15", 0), 603)
}

const bakeryKeys = "shortage_cost = 2\nholidays = 'DE-BY'\n"

// TestStockBakeryChain scores 105 series of a bakery chain, with three seeds.
func TestStockBakeryChain(t *testing.T) {
	data := datasets.Path(t, "stock/chain.csv")
	for seed := range 3 {
		wantStockCost(t, scoreStock(t, stockSpec(t, bakeryKeys), data, "2018-11-01", seed), 2359)
	}
}

// TestStockBakeryShop scores one shop of that chain, with its weather and promotions.
func TestStockBakeryShop(t *testing.T) {
	wantStockCost(t, scoreStock(t, stockSpec(t, bakeryKeys), datasets.Path(t, "stock/shop.csv"), "2018-09-01", 0), 108.1)
}

// TestStockLostSales compares the rule with the optimal costs of Zipkin's test bed ("Old and New Methods for
// Lost-Sales Inventory Systems", 2008). It trains on 1000 days of 8 items, and scores the days after them.
func TestStockLostSales(t *testing.T) {
	const items, trainedDays, scoredDays = 8, 1000, 6000
	first := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	data := filepath.Join(t.TempDir(), "sales.csv")
	writeInventoryFile(t, data, func(w io.Writer) error {
		demand := distuv.Poisson{Lambda: 5, Src: rand.NewPCG(1, 1)}
		fmt.Fprintln(w, "date,item,sold")
		for row := range items * (trainedDays + scoredDays) {
			fmt.Fprintf(w, "%s,item%d,%g\n", first.AddDate(0, 0, row/items).Format(time.DateOnly), row%items, demand.Rand())
		}
		return nil
	})
	for shortage, optima := range map[int][]float64{4: {4.04, 4.40, 4.60, 4.73}, 9: {5.44, 6.09, 6.53, 6.84}} {
		for k, optimum := range optima {
			t.Run(fmt.Sprintf("shortage=%d,lead=%d", shortage, k+1), func(t *testing.T) {
				spec := stockSpec(t, fmt.Sprintf("carries_over = true\nshortage_cost = %d\nlead_days = %d\n", shortage, k+1))
				summary := scoreStock(t, spec, data, first.AddDate(0, 0, trainedDays).Format(time.DateOnly), 0)
				excess := 100 * (summary.MeanCost/items/optimum - 1)
				t.Logf("%.1f %% over the optimum", excess)
				if excess > 3 {
					t.Error("want at most 3 %")
				}
			})
		}
	}
}
