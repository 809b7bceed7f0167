//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"iter"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/rule/model"
)

const newsvendorSeeds = 5

var newsvendorNoises = []float64{0.1, 0.5, 0.8}

// TestNewsvendorTables prints the paper's Tables 1, 7 and 9 as mean gaps to
// foresight, in percent. Each seed has its own weights, training rows and test rows.
func TestNewsvendorTables(t *testing.T) {
	free := math.Inf(1)
	for _, table := range []struct {
		name      string
		rows      int
		nonlinear bool
		// most holds the largest gaps allowed, by method and noise.
		most map[string][]float64
	}{
		{"Table1", 100, false, map[string][]float64{"alm-sgda": {1.25, 8.1, 17.8}, "auto": {0.45, free, free}}},
		{"Table9", 1000, false, map[string][]float64{"alm-sgda": {0.604, 6.96, 16.66}, "auto": {0.26, 6.4, 16.1}}},
		{"Table7", 100, true, nil},
		{"Table7From1000Rows", 1000, true, nil},
	} {
		for _, method := range []string{"alm-sgda", "auto", "task", "pdl"} {
			if table.rows > 100 && (method == "pdl" || method == "task" && table.nonlinear) {
				continue // the paper has no such row, and it takes minutes
			}
			t.Run(table.name+"/"+method, func(t *testing.T) {
				for k, noise := range newsvendorNoises {
					var gaps newsvendorGaps
					for seed := range uint64(newsvendorSeeds) {
						gaps.add(t, inventorysample.NewNewsvendor(10, noise, table.nonlinear, seed), table.rows, method, seed)
					}
					mean, deviation := stat.MeanStdDev(gaps.rule, nil)
					constant := stat.Mean(gaps.constant, nil)
					t.Logf("σ = %.1f: %-8s %6.3f (±%.3f)   best constant %6.3f   true mean %6.3f", noise, method, mean, deviation, constant, stat.Mean(gaps.trueMean, nil))
					most := free
					if table.most[method] != nil {
						most = table.most[method][k]
					} else if table.nonlinear && (method == "auto" || method == "alm-sgda") {
						most = constant + 0.1
					}
					if mean > most {
						t.Errorf("σ = %.1f: the gap is %.3f, want at most %.3f", noise, mean, most)
					}
				}
			})
		}
	}
}

type newsvendorGaps struct{ rule, constant, trueMean []float64 }

func (g *newsvendorGaps) add(t *testing.T, demand *inventorysample.Newsvendor, rows int, method string, seed uint64) {
	const spec, testRows = "../examples/newsvendor.toml", 4000
	folder := t.TempDir()
	train := filepath.Join(folder, "train.csv")
	test := filepath.Join(folder, "test.csv")
	modelPath := filepath.Join(folder, "model")
	writeInventoryFile(t, train, func(w io.Writer) error { return demand.Write(w, rows, seed) })
	writeInventoryFile(t, test, func(w io.Writer) error { return demand.Write(w, testRows, seed+1000) })
	arguments := []string{"train", spec, "--data", train, "-o", modelPath, "--method", method, "--seed", fmt.Sprint(seed)}
	if method == "pdl" {
		arguments = append(arguments, "--set", "train.validation_percent=20") // one network, as in Table 5
	}
	runInventoryCommand(t, arguments...)
	summary := evaluateInventory(t, modelPath, test)
	g.rule = append(g.rule, *summary.GapPercent)
	g.constant = append(g.constant, *summary.Baselines[0].GapPercent)
	g.trueMean = append(g.trueMean, trueMeanGap(t, modelPath, demand, demand.Rows(testRows, seed+1000)))
}

// trueMeanGap returns the gap of solving for the demand before its noise.
func trueMeanGap(t *testing.T, modelPath string, demand *inventorysample.Newsvendor, rows iter.Seq2[[]float64, []float64]) float64 {
	m, err := model.Load(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	catalog, err := inventory.NewCatalog(&m.Parts().Problem.(*inventory.Problem).Spec)
	if err != nil {
		t.Fatal(err)
	}
	solution, room := inventory.NewSolution(catalog, nil), catalog.NewBounds()
	mean, orders := make([]float64, len(catalog.Items)), make([]float64, len(catalog.Items))
	cost := func(believed, demand []float64) (total float64) {
		if err := solution.Order(orders, believed, room); err != nil {
			t.Fatal(err)
		}
		for j, order := range orders {
			cost, _ := catalog.ItemCost(j, order-demand[j])
			total += cost
		}
		return total
	}
	var gaps []float64
	for x, z := range rows {
		demand.Mean(mean, x)
		gaps = append(gaps, 100*(cost(mean, z)/cost(z, z)-1))
	}
	return stat.Mean(gaps, nil)
}
