//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/model"
	"github.com/edgerule/edgerule/internal/problem"
	"github.com/edgerule/edgerule/internal/shareddata"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/training"
	"github.com/edgerule/edgerule/internal/workstation"
	"github.com/edgerule/edgerule/internal/workstation/game"
	"github.com/edgerule/edgerule/internal/workstation/game/markets"
)

const gameTestRows = 500

func gameFile(t testing.TB, market markets.Market, rows int, seed uint64, options markets.Options) string {
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "play.csv")
	if err := market.Write(&text, rows, seed, options); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func trainGame(t testing.TB, example, data string, set ...string) *model.Model {
	m, err := training.Train(t.Context(), "../examples/"+example+".toml", []string{data}, training.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// scoreGame also checks that every prediction is a feasible equilibrium.
func scoreGame(t testing.TB, m *model.Model, data string) game.Summary {
	job := workstation.Job{Problem: m.Parts().Problem, Warn: func(string, ...any) {}}
	var err error
	if job.Files, err = table.Open([]string{data}, job.Problem.Shared().Data); err != nil {
		t.Fatal(err)
	}
	evaluation, err := game.Kind{}.Evaluate(m, job, workstation.Span{})
	if err != nil {
		t.Fatal(err)
	}
	summary := evaluation.Summary().(game.Summary)
	if summary.MaxGap >= 1e-8 || summary.MaxViolation > 1e-9 {
		t.Errorf("the largest D-gap is %g, and the largest violation %g", summary.MaxGap, summary.MaxViolation)
	}
	return summary
}

func TestGamePaper(t *testing.T) {
	test := shareddata.Path(t, "cournot/test.csv")
	for _, c := range []struct {
		file string
		most float64
	}{{"train10.csv", 0.004}, {"train100.csv", 0.0003}} {
		for _, family := range []string{"picnn", "auto"} {
			for seed := range 3 {
				start := time.Now()
				m := trainGame(t, "cournot", shareddata.Path(t, "cournot/"+c.file), "game.utility="+family, fmt.Sprint("train.seed=", seed))
				took, s := time.Since(start), scoreGame(t, m, test)
				t.Logf("%-12s %-5s seed %d: %.3g (%s), linear regression %.3g, trained in %.1f s", c.file, family, seed, s.MSE, s.Utility, s.Baselines[1].MSE, took.Seconds())
				if s.MSE > c.most {
					t.Errorf("the error should be at most %g", c.most)
				}
			}
		}
	}
}

// gameFigures gathers each figure over several games, in the order of their first mention.
type gameFigures struct {
	names  []string
	values map[string][]float64
}

func (f *gameFigures) add(name string, value float64) {
	if f.values[name] == nil {
		f.names = append(f.names, name)
	}
	f.values[name] = append(f.values[name], value)
}

func (f *gameFigures) median(name string) float64 {
	sorted := slices.Sorted(slices.Values(f.values[name]))
	return sorted[len(sorted)/2]
}

type gameCase struct {
	example, family string
	games, rows     int
	noise           float64
	curved          bool
}

// run learns each game from noisy play, and scores it against the true play, as it is and under two what-ifs.
func (c gameCase) run(t *testing.T) *gameFigures {
	figures := &gameFigures{values: map[string][]float64{}}
	for seed := range uint64(c.games) {
		cournot := markets.RandomCournot(seed + 1000)
		cournot.Curved = c.curved
		market, whatIfs := cournot.Market(), []map[string]string{{"firm1.capacity.max": "2.5"}, {"firm2_a.fixed": "0"}}
		if c.example == "storage-operators" {
			market, whatIfs = markets.StorageOperators(), []map[string]string{{"north_evening.max": "20"}, {"east_night.fixed": "0"}}
		}
		m := trainGame(t, c.example, gameFile(t, market, c.rows, seed+2000, markets.Options{Noise: c.noise}), "game.utility="+c.family, fmt.Sprint("train.seed=", seed))
		for i, name := range []string{"as observed", "lower capacity", "fixed action"} {
			var options markets.Options
			if i > 0 {
				options.WhatIfs = whatIfs[i-1]
			}
			s := scoreGame(t, m, gameFile(t, market, gameTestRows, seed+3000, options))
			figures.add(name, s.MSE)
			for _, baseline := range s.Baselines[:2] {
				figures.add(name+", "+baseline.Name, baseline.MSE)
			}
			figures.add("rows that are not monotone", float64(s.NotMonotone))
		}
		t.Logf("game %d: chose %s", seed, m.Parts().Provenance.Candidate)
	}
	for _, name := range figures.names {
		t.Logf("%-42s median %-9.2g worst %.2g", name, figures.median(name), slices.Max(figures.values[name]))
	}
	if figures.median("as observed") >= figures.median("as observed, linear regression") {
		t.Error("linear regression is as good")
	}
	return figures
}

func TestGameQuadratic(t *testing.T) {
	for _, c := range []gameCase{
		{example: "cournot", games: 21, rows: 10},
		{example: "cournot", games: 21, rows: 100},
		{example: "cournot", games: 21, rows: 100, noise: 0.1},
		{example: "storage-operators", games: 3, rows: 200},
		{example: "storage-operators", games: 3, rows: 200, noise: 2},
	} {
		c.family = "quadratic"
		t.Run(fmt.Sprintf("%s-rows%d-noise%g", c.example, c.rows, c.noise), func(t *testing.T) { c.run(t) })
	}
}

func TestGameCurved(t *testing.T) {
	for _, noise := range []float64{0, 0.05} {
		t.Run(fmt.Sprint("noise", noise), func(t *testing.T) {
			scores := map[string]float64{}
			for _, family := range []string{"quadratic", "auto"} {
				t.Log(family)
				scores[family] = gameCase{example: "cournot", family: family, games: 3, rows: 100, noise: noise, curved: true}.run(t).median("as observed")
			}
			if scores["auto"] >= scores["quadratic"] {
				t.Error("the networks should beat the quadratic family")
			}
		})
	}
}

// TestGameDecisionTime prints the time of the controller's answer, over contexts that training did not see.
func TestGameDecisionTime(t *testing.T) {
	curved := markets.DefaultCournot
	curved.Curved = true
	for example, market := range map[string]markets.Market{"cournot": curved.Market(), "storage-operators": markets.StorageOperators()} {
		data := gameFile(t, market, 100, 1, markets.Options{Noise: 0.05})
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
			t.Logf("%s %v: median %v, 99th percentile %v", example, set, times[len(times)/2], times[len(times)*99/100])
		}
	}
}
