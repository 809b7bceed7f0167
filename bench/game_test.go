//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
	"github.com/edgerule/edgerule/internal/testkit/gametest"
	"github.com/edgerule/edgerule/internal/train"
)

func trainGame(t testing.TB, example, data string, set ...string) *model.Model {
	m, err := train.Train(t.Context(), "../examples/"+example+".toml", []string{data}, train.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestGamePaper(t *testing.T) {
	test := datasets.Path(t, "cournot/test.csv")
	for _, c := range []struct {
		file string
		most float64
	}{{"train10.csv", 0.004}, {"train100.csv", 0.0003}} {
		for _, family := range []string{"picnn", "auto"} {
			for seed := range 3 {
				start := time.Now()
				m := trainGame(t, "cournot", datasets.Path(t, "cournot/"+c.file), "game.utility="+family, fmt.Sprint("train.seed=", seed))
				took, s := time.Since(start), gametest.Score(t, m, test)
				t.Logf("%-12s %-5s seed %d: %.3g (%s), linear regression %.3g, trained in %.1f s", c.file, family, seed, s.MSE, s.Utility, s.Baselines[1].MSE, took.Seconds())
				if s.MSE > c.most {
					t.Errorf("the error should be at most %g", c.most)
				}
			}
		}
	}
}

// gameFamilies are the generated games of docs/games.md. The defaults were chosen on games of other seeds.
func gameFamilies() map[int][]gametest.Family {
	quadratic := []string{"game.utility=quadratic"}
	sales := []string{"firm1.capacity.max=2.5", "firm2_a.fixed=0"}
	prices := []string{"shop1_price.max=7", "shop2_price.fixed=5"}
	trades := []string{"north_evening.max=20", "east_night.fixed=0"}
	storage := func(uint64) gamesample.Market { return gamesample.StorageOperators() }
	type options = gamesample.Options
	return map[int][]gametest.Family{ // by their number of games
		20: {
			{Name: "cournot-10-rows", Market: gametest.Cournot, Rows: 10, WhatIfs: sales, Set: quadratic},
			{Name: "cournot-exact", Market: gametest.Cournot, Rows: 100, WhatIfs: sales, Set: quadratic},
			{Name: "cournot-noise", Market: gametest.Cournot, Rows: 100, Options: options{Noise: 0.1}, WhatIfs: sales, Set: quadratic},
			{Name: "cournot-shocks", Market: gametest.Cournot, Rows: 100, Options: options{Shock: 0.3}, WhatIfs: sales, Set: quadratic},
			{Name: "curved-noise", Market: gametest.CurvedCournot, Curved: true, Rows: 100, Options: options{Noise: 0.05}, WhatIfs: sales, Set: quadratic},
			{Name: "own-costs-noise", Market: gametest.Rivals, Rows: 200, Options: options{Noise: 0.2}, WhatIfs: prices, Set: quadratic},
			{Name: "own-costs-shocks", Market: gametest.Rivals, Rows: 200, Options: options{Shock: 0.5}, WhatIfs: prices, Set: quadratic},
			{Name: "shared-costs-noise", Market: gametest.SharedRivals, Rows: 200, Options: options{Noise: 0.2}, WhatIfs: prices, Set: quadratic},
		},
		3: {
			{Name: "storage-noise", Market: storage, Rows: 200, Options: options{Noise: 2}, WhatIfs: trades, Set: quadratic},
			{Name: "curved-noise-auto", Market: gametest.CurvedCournot, Curved: true, Rows: 100, Options: options{Noise: 0.05}, WhatIfs: sales},
		},
	}
}

// TestGameFamilies learns generated games, and scores their play, what-ifs and intervals against the truth.
func TestGameFamilies(t *testing.T) {
	const firstSeed, scoredRows = 1000, 50
	for games, families := range gameFamilies() {
		for _, family := range families {
			t.Run(family.Name, func(t *testing.T) {
				results := make([]gametest.Result, games)
				for i := range results {
					results[i] = family.Run(t, firstSeed+uint64(i), scoredRows)
				}
				reportPlay(t, "as observed", results, func(r gametest.Result) gametrain.Summary { return r.AsObserved })
				for i, whatIf := range family.WhatIfs {
					reportPlay(t, whatIf, results, func(r gametest.Result) gametrain.Summary { return r.WhatIfs[i] })
				}
				reportCoefficients(t, results)
			})
		}
	}
}

const leastCoverage = 0.8

func reportPlay(t *testing.T, name string, results []gametest.Result, summaryOf func(gametest.Result) gametrain.Summary) {
	const asGood = 1.05
	var ratios []float64
	var own, regression, covered, open, width float64
	worse, games := 0, float64(len(results))
	for _, result := range results {
		s := summaryOf(result)
		own += s.MSE / games
		regression += gametest.RegressionMSE(s) / games
		ratios = append(ratios, s.MSE/gametest.RegressionMSE(s))
		if s.MSE > asGood*gametest.RegressionMSE(s) {
			worse++
		}
		if w := s.WhatIfs; w != nil {
			covered += float64(w.Covered) / float64(w.Actions) / games
			open += float64(w.NotIdentified) / float64(w.Actions) / games
			width += w.MeanWidth / games
		}
	}
	t.Logf("%-23s error %.2g, regression's %.2g, ratio %.2g; worst game's ratio %.2g, worse in %d", name, own, regression, own/regression, slices.Max(ratios), worse)
	if own > asGood*regression {
		t.Errorf("%s: linear regression is better", name)
	}
	if summaryOf(results[0]).WhatIfs == nil {
		return
	}
	t.Logf("%-23s covered %.0f %%, not identified %.0f %%, width %.2g", "", 100*covered, 100*open, width)
	if covered < leastCoverage {
		t.Errorf("%s: the intervals cover too little", name)
	}
}

func reportCoefficients(t *testing.T, results []gametest.Result) {
	// Each list has a 1 for an interval that holds the truth, and a 0 for one that does not.
	var all, identified []float64
	byName := map[string][]float64{}
	for _, result := range results {
		for name, coefficient := range result.Coefficients {
			hit := 0.0
			if coefficient.Covered {
				hit = 1
			}
			all, byName[name] = append(all, hit), append(byName[name], hit)
			if coefficient.Identified {
				identified = append(identified, hit)
			}
		}
	}
	if all == nil {
		return
	}
	worst := 1.0
	for _, hits := range byName {
		worst = min(worst, stat.Mean(hits, nil))
	}
	t.Logf("coefficients: covered %.0f %%, the worst one in %.0f %% of the games; %d of %d are identified, and %.0f %% of those covered",
		100*stat.Mean(all, nil), 100*worst, len(identified), len(all), 100*stat.Mean(identified, nil))
	if stat.Mean(all, nil) < leastCoverage || stat.Mean(identified, nil) < leastCoverage {
		t.Error("the coefficients' intervals cover too little")
	}
}

// TestGameDecisionTime times the controller's answer, on contexts that training did not see.
func TestGameDecisionTime(t *testing.T) {
	const maxMedian = time.Millisecond
	curved := gamesample.DefaultCournot
	curved.Curved = true
	for example, market := range map[string]gamesample.Market{"cournot": curved.Market(), "storage-operators": gamesample.StorageOperators()} {
		data := gametest.PlayFile(t, market, 100, 1, gamesample.Options{Noise: 0.05})
		for _, set := range [][]string{{"game.utility=quadratic"}, {"game.utility=picnn"}, {"game.utility=quadratic", "game.solver=fixed-point"}} {
			rule, err := trainGame(t, example, data, append(set, "train.epochs=2")...).NewRule()
			if err != nil {
				t.Fatal(err)
			}
			var decision problem.Decision
			times, random := make([]time.Duration, 2000), rand.New(rand.NewPCG(2, 2))
			for i := range times {
				request := problem.Request{Context: market.Draw(random)}
				start := time.Now()
				if err := rule.Decide(&decision, request); err != nil {
					t.Fatal(err)
				}
				times[i] = time.Since(start)
			}
			slices.Sort(times)
			median := times[len(times)/2]
			t.Logf("%s %v: median %v, 99th percentile %v", example, set, median, times[len(times)*99/100])
			if median > maxMedian {
				t.Errorf("the median is above %v", maxMedian)
			}
		}
	}
}
