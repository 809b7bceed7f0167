// Package gametest learns generated games, and compares the result with their true parameters.
package gametest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/game"
	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

// Family is a kind of game, and how its play is observed.
type Family struct {
	Name   string
	Market func(seed uint64) gamesample.Market
	// Curved says that the games are not quadratic, so that they have no true coefficients.
	Curved  bool
	Rows    int
	Options gamesample.Options
	// WhatIfs are each NAME=VALUE.
	WhatIfs []string
	// Set changes the spec.
	Set []string
}

// Result is one game's.
type Result struct {
	// AsObserved scores the true play of new rows, and WhatIfs the same under each what-if.
	AsObserved gametrain.Summary
	WhatIfs    []gametrain.Summary
	// Coefficients has those that were estimated, under "ACTION: COLUMN".
	Coefficients map[string]Coefficient
}

// Coefficient is an interval, and whether it holds the truth.
type Coefficient struct {
	game.Interval
	Covered bool
}

// Run learns the family's game for a seed, and scores it on scoredRows new rows.
func (f Family) Run(t testing.TB, seed uint64, scoredRows int) Result {
	t.Helper()
	market := f.Market(seed)
	spec, err := market.Spec()
	check(t, err)
	data := PlayFile(t, market, f.Rows, seed+1000, f.Options)
	m, err := train.Train(t.Context(), save(t, "game.toml", spec), []string{data}, train.Options{Set: f.Set})
	check(t, err)

	result := Result{AsObserved: Score(t, m, PlayFile(t, market, scoredRows, seed+2000, gamesample.Options{}))}
	for _, whatIf := range f.WhatIfs {
		name, value, _ := strings.Cut(whatIf, "=")
		truth := PlayFile(t, market, scoredRows, seed+2000, gamesample.Options{WhatIfs: map[string]string{name: value}})
		result.WhatIfs = append(result.WhatIfs, Score(t, m, truth))
	}
	if !f.Curved {
		result.Coefficients = compareWithTruth(t, market, result.AsObserved.Utilities)
	}
	return result
}

func compareWithTruth(t testing.TB, market gamesample.Market, utilities []gametrain.MarginalUtility) map[string]Coefficient {
	const rounding = 1e-9
	truth, err := market.Coefficients()
	check(t, err)
	coefficients := map[string]Coefficient{}
	for _, u := range utilities {
		add := func(column string, interval game.Interval) {
			if interval.High-interval.Low > rounding { // otherwise the spec or the scale fixes it
				value := truth[u.Action][column]
				coefficients[fmt.Sprintf("%s: %s", u.Action, column)] = Coefficient{interval, interval.Low <= value && value <= interval.High}
			}
		}
		add(gamesample.Constant, *u.ConstantInterval)
		for column, interval := range u.Intervals {
			add(column, interval)
		}
	}
	return coefficients
}

// RegressionMSE returns the error of linear regression on a summary's rows.
func RegressionMSE(s gametrain.Summary) float64 { return s.Baselines[1].MSE }

// PlayFile writes rows of a market's play, and returns the file's path.
func PlayFile(t testing.TB, market gamesample.Market, rows int, seed uint64, options gamesample.Options) string {
	t.Helper()
	var text bytes.Buffer
	check(t, market.Write(&text, rows, seed, options))
	return save(t, "play.csv", text.Bytes())
}

// Score evaluates a model on a file, and checks that every prediction is a feasible equilibrium.
func Score(t testing.TB, m *model.Model, data string) gametrain.Summary {
	t.Helper()
	files, err := table.Open([]string{data}, m.Parts().Problem.Shared().Data)
	check(t, err)
	job := train.Job{Problem: m.Parts().Problem, Files: files, Warn: func(string, ...any) {}}
	evaluation, err := gametrain.Kind{}.Evaluate(m, job, train.Span{})
	check(t, err)
	summary := evaluation.Summary.(gametrain.Summary)
	if summary.MaxGap >= 1e-8 || summary.MaxViolation > 1e-9 {
		t.Errorf("the largest D-gap is %g, and the largest violation %g", summary.MaxGap, summary.MaxViolation)
	}
	return summary
}

func save(t testing.TB, name string, text []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Cournot is two firms in two markets.
func Cournot(seed uint64) gamesample.Market { return gamesample.RandomCournot(seed).Market() }

// CurvedCournot is a Cournot game that is not quadratic.
func CurvedCournot(seed uint64) gamesample.Market {
	cournot := gamesample.RandomCournot(seed)
	cournot.Curved = true
	return cournot.Market()
}

// Rivals is two or three shops, each with a cost of its own.
func Rivals(seed uint64) gamesample.Market {
	return gamesample.RandomRivals(2+int(seed%2), seed).Market()
}

// SharedRivals is Rivals with a spec that does not say whose each cost is.
func SharedRivals(seed uint64) gamesample.Market { return Rivals(seed).Shared() }
