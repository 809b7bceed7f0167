package train_test

import (
	"maps"
	"math"
	"strings"
	"testing"

	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/testkit/gametest"
	"github.com/edgerule/edgerule/internal/train"
)

const rivalsSpec = "../../../../examples/price-rivals.toml"

var rivals = gamesample.DefaultRivals.Market()

// The benchmark TestGameFamilies is the long form of this.
func TestIntervalsCoverTheTruthAndWhatIfsBeatRegression(t *testing.T) {
	const games = 5
	fixedSale, fixedPrice := []string{"firm2_a.fixed=0"}, []string{"shop2_price.fixed=5"}
	for _, c := range []struct {
		gametest.Family
		// mostError is the what-ifs' error over linear regression's, and widest their intervals' mean width.
		mostError, widest float64
	}{
		{gametest.Family{Name: "Cournot", Market: gametest.Cournot, Options: gamesample.Options{Noise: 0.1}, WhatIfs: fixedSale}, 1, 2},
		{gametest.Family{Name: "curved", Market: gametest.CurvedCournot, Curved: true, WhatIfs: fixedSale}, 1.05, 2.5},
		{gametest.Family{Name: "own costs", Market: gametest.Rivals, Options: gamesample.Options{Shock: 0.2}, WhatIfs: fixedPrice}, 0.1, 1},
		{gametest.Family{Name: "shared costs", Market: gametest.SharedRivals, Options: gamesample.Options{Noise: 0.1}, WhatIfs: fixedPrice}, 1, 7},
	} {
		c.Rows, c.Set = 100, []string{quadratic, "train.method=task"}
		var covered, width, own, regression, coefficients, coveredCoefficients float64
		for seed := range uint64(games) {
			result := c.Run(t, seed, 10)
			s := result.WhatIfs[0]
			covered += float64(s.WhatIfs.Covered) / float64(s.WhatIfs.Actions) / games
			width += s.WhatIfs.MeanWidth / games
			own += s.MSE
			regression += gametest.RegressionMSE(s)
			for _, coefficient := range result.Coefficients {
				coefficients++
				if coefficient.Covered {
					coveredCoefficients++
				}
			}
		}
		if covered < 0.8 || width > c.widest || coveredCoefficients < 0.8*coefficients || own > c.mostError*regression {
			t.Errorf("%s: intervals of width %.2f cover %.2f of the what-ifs, and %v of %v coefficients; the error is %.2f of regression's",
				c.Name, width, covered, coveredCoefficients, coefficients, own/regression)
		}
	}
}

func TestOwnColumnsIdentifyTheResponseToARival(t *testing.T) {
	data := gametest.PlayFile(t, rivals, 400, 2, gamesample.Options{Shock: 0.2})
	owned, _ := trainModel(t, rivalsSpec, data, quadratic)
	shared, _ := trainModel(t, save(t, "game.toml", string(must(rivals.Shared().Spec()))), data, quadratic)

	u := score(t, owned, data).Utilities[0]
	response := u.Intervals["shop2_price"]
	if math.Abs(u.Coefficients["shop2_price"]-0.25) > 0.025 || u.Coefficients["shop2_cost"] != 0 ||
		!response.Identified || response.Low > 0.25 || response.High < 0.25 || response.High-response.Low > 0.08 {
		t.Errorf("with own columns: %+v", u)
	}
	if u := score(t, shared, data).Utilities[0]; u.Intervals["shop2_price"].Identified {
		t.Errorf("without own columns: %+v", u)
	}

	question := train.Question{Context: map[string]any{"demand": 10.0, "shop1_cost": 2.0, "shop2_cost": 2.0, "shop2_price.fixed": 4.0}}
	for m, open := range map[*model.Model]bool{owned: false, shared: true} {
		var out, table, warnings strings.Builder
		if err := (gametrain.Kind{}).Decide(&out, m, newJob(m, "", &warnings), question); err != nil {
			t.Fatal(err)
		}
		if err := must(gametrain.Kind{}.Evaluate(m, newJob(m, data, &strings.Builder{}), train.Span{})).WriteTable(&table); err != nil {
			t.Fatal(err)
		}
		wantText(t, &out, "extrapolation,binding,shop1_price.high,shop1_price.identified,shop1_price.low,", ",4,1,4\n")
		for _, text := range []string{warnings.String(), table.String()} {
			if strings.Contains(text, "not identified by this data") != open {
				t.Errorf("open is %v in: %s", open, text)
			}
		}
	}
}

func TestNetworksDoNotReadARivalsColumn(t *testing.T) {
	m, _ := trainModel(t, rivalsSpec, gametest.PlayFile(t, rivals, 40, 1, gamesample.Options{Noise: 0.3}),
		"game.utility=picnn", "train.hidden=4", "train.epochs=1", "train.validation_percent=0")
	rule := must(m.NewRule())
	answer := func(ownCost, rivalCost float64) float64 {
		var d problem.Decision
		context := map[string]any{"demand": 10.0, "shop1_cost": ownCost, "shop2_cost": rivalCost, "shop2_price.fixed": 6.0}
		if err := rule.Decide(&d, problem.Request{Context: context}); err != nil {
			t.Fatal(err)
		}
		return d.Values[0]
	}
	if usual := answer(2, 2); math.Abs(answer(2, 4)-usual) > 1e-9 || answer(4, 2) < usual+0.5 {
		t.Errorf("shop1 asks %v, %v at a higher cost of its rival's, and %v at a higher one of its own", usual, answer(2, 4), answer(4, 2))
	}
}

func TestModelWithoutIntervalsStillAnswersWhatIfs(t *testing.T) {
	m := cournotModel(t)
	parts := m.Parts()
	parts.Arrays = maps.Clone(parts.Arrays)
	maps.DeleteFunc(parts.Arrays, func(name string, _ safetensors.Tensor) bool { return strings.HasPrefix(name, "uncertainty.") })
	plain := must(model.New(parts))
	truth := gametest.PlayFile(t, cournot, 5, 2, gamesample.Options{WhatIfs: map[string]string{"firm2_a.fixed": "0"}})
	with, without := score(t, m, truth), score(t, plain, truth)
	if with.MSE != without.MSE || with.WhatIfs == nil || without.WhatIfs != nil || without.Utilities[0].Intervals != nil {
		t.Errorf("with intervals %+v, and without %+v", with, without)
	}
}
