package train_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/game"
	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/train"
)

var smallNetworks = []string{"train.hidden=8", "train.epochs=4", "train.batch=16"}

func TestQuadraticFamilyRecoversTheCoefficients(t *testing.T) {
	// Firm 1's marginal profit in market a, from the generator's figures, over its own slope of 2.25.
	want := map[string]float64{"demand_a": 1, "demand_b": 0, "fuel": -2, "firm1_a": -2.25, "firm1_b": -0.25, "firm2_a": -1, "firm2_b": 0}
	for _, set := range [][]string{{"train.method=forecast"}, {"train.method=task"}, {"train.method=task", "game.solver=fixed-point"}, {"train.validation_percent=0"}} {
		s := score(t, cournotModel(t, set...), playFile(t, cournot, 200, 2))
		if s.MSE > 1e-10 || s.Baselines[1].MSE < 1e-3 || math.Abs(s.Utilities[0].Constant+1/2.25) > 1e-3 {
			t.Errorf("%v: %+v", set, s)
		}
		for name, coefficient := range want {
			if got := s.Utilities[0].Coefficients[name]; math.Abs(got-coefficient/2.25) > 1e-3 {
				t.Errorf("%v: %s has %v, want %v", set, name, got, coefficient/2.25)
			}
		}
	}
}

func TestWhatIfsMatchTheTruth(t *testing.T) {
	storage := gamesample.StorageOperators()
	storageModel, _ := trainModel(t, storageSpec, playFile(t, storage, 120, 1), quadratic, "train.method=forecast")
	firms := cournotModel(t)
	for name, value := range map[string]string{"firm1.capacity.max": "2.5", "firm2_a.fixed": "0", "north.after_midday.max": "60", "east_night.fixed": "0"} {
		m, market := storageModel, storage
		if strings.HasPrefix(name, "firm") {
			m, market = firms, cournot
		}
		truth := playText(t, market, 50, 2, gamesample.Options{WhatIfs: map[string]string{name: value}})
		if s := score(t, m, save(t, "what-if.csv", truth)); s.MSE > s.Baselines[1].MSE/1000 || s.Extrapolated != 50 {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

// lopsided is a game against the prior's taste: its slopes are dense and not symmetric, and its units differ.
func lopsided(seed uint64) (gamesample.Market, string) {
	random := rand.New(rand.NewPCG(seed, 0))
	units := []float64{1, 1, 500, 0.02}
	slopes := make([]float64, 4*7)
	for i := range slopes {
		slopes[i] = random.NormFloat64()
		if i%7 < 4 {
			slopes[i] = 0.5*random.Float64() - 0.25
		}
	}
	slopes[0], slopes[7+1], slopes[14+2], slopes[21+3], slopes[7] = 1, 1, 1, 1, slopes[1]
	market := gamesample.Market{
		Context: []string{"u", "v", "w"},
		Players: []game.Player{
			{Name: "p", Actions: []string{"p1", "p2"}, Min: []game.Bound{"-1"}, Max: []game.Bound{"1"}},
			{Name: "q", Actions: []string{"q1"}, Min: []game.Bound{"0"}},
			{Name: "r", Actions: []string{"r1"}, Max: []game.Bound{"room"}},
		},
		Draw: func(r *rand.Rand) map[string]any {
			return map[string]any{"u": r.NormFloat64(), "v": r.NormFloat64(), "w": r.NormFloat64(), "room": 0.02 * r.Float64()}
		},
		Field: func(dst, actions, inputs []float64) {
			terms := append(floats.DivTo(make([]float64, 4), actions, units), inputs[:3]...)
			for a := range dst {
				dst[a] = units[a] * floats.Dot(slopes[a*7:][:7], terms)
			}
		},
	}
	return market, `kind = "game"
game.context = ["u", "v", "w"]
player = [
  { name = "p", actions = ["p1", "p2"], min = -1, max = 1 },
  { name = "q", actions = "q1", min = 0 },
  { name = "r", actions = "r1", max = "room" },
]`
}

func TestLopsidedGamesAreRecoveredToo(t *testing.T) {
	for seed := range uint64(3) {
		market, specText := lopsided(seed)
		m, _ := trainModel(t, save(t, "game.toml", specText), playFile(t, market, 100, 1), quadratic)
		s := score(t, m, playFile(t, market, 200, 2))
		for action, mse := range s.ByAction {
			if mse > 1e-6*s.Baselines[2].ByAction[action] {
				t.Errorf("seed %d: %s has the error %g", seed, action, mse)
			}
		}
	}
}

func TestNoisyPlayIsLearntBetterThanByRegression(t *testing.T) {
	m, log := trainModel(t, cournotSpec, save(t, "noisy.csv", playText(t, cournot, 200, 1, gamesample.Options{Noise: 0.1})), quadratic)
	wantText(t, log, "which is taken as noise")
	if s := score(t, m, playFile(t, cournot, 300, 2)); s.MSE > s.Baselines[1].MSE/5 || m.Parts().Provenance.Examples < 198 {
		t.Errorf("%+v from %d rows", s, m.Parts().Provenance.Examples)
	}
}

func TestAutoChoosesTheFamilyThatFits(t *testing.T) {
	curved := gamesample.DefaultCournot
	curved.Curved = true
	m, _ := trainModel(t, cournotSpec, playFile(t, curved.Market(), 150, 1), smallNetworks...)
	if s := score(t, m, playFile(t, curved.Market(), 200, 2)); s.Utility != game.Networks || s.MSE > s.Baselines[0].MSE/3 {
		t.Errorf("a curved game: %+v", s)
	}
	m, _ = trainModel(t, cournotSpec, playFile(t, cournot, 150, 1), smallNetworks...)
	if family := m.Parts().Decoder; family != game.Quadratic {
		t.Errorf("a quadratic game got %s", family)
	}
}

func TestSameSeedGivesTheSameFileOnAnyCores(t *testing.T) {
	data := save(t, "noisy.csv", playText(t, cournot, 30, 1, gamesample.Options{Noise: 0.05}))
	file := func(cores, seed int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		m, _ := trainModel(t, cournotSpec, data, "game.utility=picnn", "train.hidden=4", "train.epochs=1", "train.batch=4", fmt.Sprint("train.seed=", seed))
		return m.Bytes()
	}
	if first := file(1, 1); !bytes.Equal(first, file(4, 1)) || bytes.Equal(first, file(4, 2)) {
		t.Error("the file should follow from the seed alone")
	}
}

func TestInterruptedRunKeepsAModelThatWorks(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	for _, family := range []string{game.Auto, game.Networks} {
		m := must(train.Train(ctx, cournotSpec, []string{playFile(t, cournot, 50, 1)}, train.Options{Set: []string{"game.utility=" + family, "train.method=task"}}))
		if s := score(t, m, playFile(t, cournot, 20, 2)); !m.Parts().Provenance.Interrupted || s.Rows != 20 {
			t.Errorf("%s: %+v", family, s)
		}
	}
}

func TestEvaluationIsWrittenEveryWay(t *testing.T) {
	m := cournotModel(t)
	evaluation := must(gametrain.Kind{}.Evaluate(m, newJob(m, playFile(t, cournot, 30, 2), &strings.Builder{}), train.Span{}))
	var text, decisions, page strings.Builder
	for _, err := range []error{evaluation.WriteTable(&text), evaluation.Decisions.WriteCSV(&decisions), evaluation.WriteReport(&page)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantText(t, &text, "linear regression", "-0.4444 + 0.4444 demand_a - 0.8889 fuel - 1 firm1_a - 0.1111 firm1_b - 0.4444 firm2_a\n", "what-if")
	wantText(t, &page, "Predicted against observed", "firm1 answers firm2", "Learning curve", "held-out rows", "what-if")
	if lines := strings.Split(decisions.String(), "\n"); len(lines) != 32 || lines[0] != "firm1_a,firm1_b,firm2_a,firm2_b" {
		t.Errorf("the decisions are %q", lines)
	}
}
