package joint

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

var python = flag.String("record", "", "a Python with highspy, to write "+optimaFile+" again")

const (
	optimaFile  = "testdata/highs-optima.txt"
	randomSites = 200
)

// recordOptima has HiGHS solve the random sites.
func recordOptima(t *testing.T) {
	var sites bytes.Buffer
	for seed := range uint64(randomSites) {
		p := randomSite(seed)
		for i := range p.Slots {
			p.Slots[i].InverterKW = min(p.Slots[i].InverterKW, 100) // JSON has no infinity
		}
		if err := json.NewEncoder(&sites).Encode(p); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), *python, "../../../../bench/peers/site_optimum.py")
	command.Stdin = &sites
	command.Stderr = t.Output()
	optima, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(optimaFile, optima, 0o644); err != nil {
		t.Fatal(err)
	}
}

// billScale is the money that a plan moves: each slot's import or export, at the size of its price.
// Penalties are left out, so they count in full against the tolerance.
func billScale(p *Program) (scale float64) {
	for _, slot := range p.Slots {
		price := slot.Cost(math.Copysign(1e-6, slot.GridKW)) / 1e-6
		if math.Abs(price) < 1 {
			scale += math.Abs(price * slot.GridKW)
		}
	}
	return scale
}

func TestPlansMatchTheOptimaOfHiGHS(t *testing.T) {
	if *python != "" {
		recordOptima(t)
	}
	text, err := os.ReadFile(optimaFile)
	if err != nil {
		t.Fatal(err)
	}
	optima := strings.Fields(string(text))
	if len(optima) != randomSites {
		t.Fatalf("%s holds %d optima, not %d", optimaFile, len(optima), randomSites)
	}
	var s Solver
	worst := 0.0
	for i, field := range optima {
		optimum, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		p := randomSite(uint64(i))
		mustSolve(t, &s, p)
		cost := checkPlan(t, uint64(i), p)
		gap := math.Abs(cost-optimum) / max(billScale(p), 1)
		worst = max(worst, gap)
		if gap > 1e-3 {
			t.Errorf("site %d costs %.5f, and HiGHS found %.5f: %.3f %% of the bill's scale", i, cost, optimum, 100*gap)
		}
	}
	t.Logf("the largest gap is %.4f %% of the bill's scale", 100*worst)
}
