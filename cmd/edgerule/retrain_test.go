package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/retrain"
)

// retrainCase is a kind's example, whose outcomes are spoilt by multiplying some columns.
type retrainCase struct {
	spec, sample, flags string
	first, past         int
	factor              float64
	// dated adds a column of days, and every is a period that fits the later rows about twice.
	dated bool
	every string
}

var retrainCases = map[string]retrainCase{
	"battery":   {"market-battery.toml", "market --rows 2400", "--method forecast", 1, 2, -1, false, "30d"},
	"inventory": {"restaurant.toml", "restaurant --rows 200", "--method alm-sgda", 12, 19, 10, false, "60d"},
	"convex":    {"portfolio.toml", "portfolio --rows 800", "--method forecast", 5, 9, -1, false, "250w"},
	"game":      {"cournot.toml", "cournot --noise 0.01", "--method forecast --set game.utility=quadratic", 4, 8, 0.5, true, "30d"},
}

// enter leaves all.csv, and the model m, which has learnt from a spoilt copy of its first quarter.
func (c retrainCase) enter(t *testing.T) (lines []string) {
	t.Helper()
	enterExamples(t)
	lines = putSample(t, "all.csv", c.sample)
	for i := 0; c.dated && i < len(lines); i++ {
		lines[i] = time.Date(2024, 1, i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) + "," + lines[i]
	}
	lines[0] = strings.Replace(lines[0], "2023-12-31", "date", 1)
	putFile(t, "all.csv", strings.Join(lines, ""))
	putFile(t, "early.csv", lines[0]+c.spoil(lines[1:1+len(lines)/4]))
	say(t, 0, "train "+c.spec+" --data early.csv -o m --set train.epochs=2 "+c.flags)
	return lines
}

func (c retrainCase) spoil(lines []string) (text string) {
	for _, line := range lines {
		cells := strings.Split(strings.TrimSpace(line), ",")
		for i := c.first; i < c.past; i++ {
			value, _ := strconv.ParseFloat(cells[i], 64)
			cells[i] = fmt.Sprintf("%.4f", value*c.factor)
		}
		text += strings.Join(cells, ",") + "\n"
	}
	return text
}

func retrainFor(t *testing.T, want retrain.Reason, arguments string) (outcome retrain.Outcome, stderr string) {
	t.Helper()
	before := textOf(t, "m")
	stdout, stderr := say(t, 0, "retrain m --json "+arguments)
	if err := json.Unmarshal([]byte(stdout), &outcome); err != nil || outcome.Reason != want {
		t.Fatalf("retrain %s gives %s (%v), want %s", arguments, stdout, err, want)
	}
	replaces := want == retrain.Better || want == retrain.SpecChanged
	if outcome.Replaced != replaces || (textOf(t, "m") != before) != replaces || modelAt(t, "m").ID() != outcome.ID {
		t.Fatalf("retrain %s left model %s, and says %s", arguments, modelAt(t, "m").ID(), stdout)
	}
	return outcome, stderr
}

// headline returns the rule's mean cost from evaluate's JSON, under whichever key the kind has.
func headline(t *testing.T, summary []byte) float64 {
	t.Helper()
	var s struct {
		Cost, MSE float64
		MeanCost  float64 `json:"mean_cost"`
		Policies  map[string]struct {
			CostPerDay float64 `json:"cost_per_day"`
		}
	}
	if err := json.Unmarshal(summary, &s); err != nil {
		t.Fatal(err)
	}
	return s.Cost + s.MSE + s.MeanCost + s.Policies["rule"].CostPerDay
}

func wantClose(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestRetrainWritesAModelThatHasLearntTheHeldOutDays(t *testing.T) {
	for kind, c := range retrainCases {
		t.Run(kind, func(t *testing.T) {
			c.enter(t)
			putFile(t, "old", textOf(t, "m"))
			retrainFor(t, retrain.TooLittleData, "--data early.csv")
			outcome, _ := retrainFor(t, retrain.Better, "--data all.csv")
			if end := modelAt(t, "m").Parts().Provenance.To.Format(time.DateOnly); end < outcome.Comparison.Last {
				t.Errorf("the new model has learnt up to %s, and the data runs to %s", end, outcome.Comparison.Last)
			}
			before, _ := say(t, 0, "evaluate old --data all.csv --json --from "+outcome.Comparison.From)
			wantClose(t, "the old model's cost", headline(t, []byte(before)), outcome.Comparison.PreviousCost)
		})
	}
}

func TestAModelThatHasSeenEveryRowIsScoredByAStandIn(t *testing.T) {
	for kind, c := range retrainCases {
		t.Run(kind, func(t *testing.T) {
			c.enter(t)
			trainModel := "train " + c.spec + " --data all.csv --set train.epochs=2 " + c.flags
			say(t, 0, trainModel+` -o m --set data.test_from=""`)
			got, _ := say(t, 0, "evaluate m --data all.csv --json --report r.html")
			wantAll(t, textOf(t, "r.html"), "This page scores a stand-in", "Deploy "+modelAt(t, "m").ID())
			var summary struct {
				StandIn train.StandIn `json:"stand_in"`
			}
			if err := json.Unmarshal([]byte(got), &summary); err != nil || summary.StandIn.For != modelAt(t, "m").ID() {
				t.Fatalf("%v: %s", err, got)
			}
			say(t, 0, trainModel+" -o before --set data.test_from="+summary.StandIn.From)
			want, _ := say(t, 0, "evaluate before --data all.csv --json")
			wantClose(t, "the stand-in's cost", headline(t, []byte(got)), headline(t, []byte(want)))
		})
	}
}

func TestRetrainEveryDoesNotPeek(t *testing.T) {
	for kind, c := range retrainCases {
		t.Run(kind, func(t *testing.T) {
			lines := c.enter(t)
			stdout, _ := say(t, 0, "evaluate m --data all.csv --json --decisions all.out --report r.html --retrain-every "+c.every)
			var summary struct {
				Retraining struct {
					Comparison retrain.Comparison
					LeftAlone  json.RawMessage `json:"left_alone"`
					Rounds     []struct{ Day, Model string }
				}
			}
			if err := json.Unmarshal([]byte(stdout), &summary); err != nil {
				t.Fatal(err)
			}
			got := summary.Retraining
			alone, _ := say(t, 0, "evaluate m --data all.csv --json")
			wantClose(t, "the cost left alone", got.Comparison.PreviousCost, headline(t, []byte(alone)))
			wantClose(t, "the summary left alone", headline(t, got.LeftAlone), headline(t, []byte(alone)))
			wantClose(t, "the cost retrained", got.Comparison.Cost, headline(t, []byte(stdout)))
			if len(got.Rounds) != 2 || got.Comparison.Saving <= 0 {
				t.Fatalf("retraining a spoilt model gives %+v, %+v", got.Rounds, got.Comparison)
			}
			wantAll(t, textOf(t, "r.html"), "Saved by retraining", got.Rounds[0].Model)

			// The first round gives what a user would have got on its day, from a file that ends there.
			past := slices.IndexFunc(lines[1:], func(line string) bool { return line >= got.Rounds[0].Day }) + 1
			putFile(t, "then.csv", strings.Join(lines[:past], ""))
			later := strings.Join(lines[:past], "") + c.spoil(lines[past:])
			putFile(t, "other.csv", later)
			table, _ := say(t, 0, "evaluate m --data other.csv --decisions other.out --retrain-every "+c.every)
			wantAll(t, table, "left alone", got.Rounds[0].Day)
			kept := past - len(lines)/4 + 1 // the header, the decisions before that day, and its first
			all := strings.Split(textOf(t, "all.out"), "\n")
			other := strings.Split(textOf(t, "other.out"), "\n")
			if !slices.Equal(all[:kept], other[:kept]) || slices.Equal(all, other) {
				t.Error("later outcomes must change later decisions, and no others")
			}
			then, _ := retrainFor(t, retrain.Better, "--data then.csv")
			wantAll(t, stdout, fmt.Sprintf(`"saving": %v`, then.Comparison.Saving))
		})
	}
}

func TestRetrainKeepsTheBetterModel(t *testing.T) {
	c := retrainCases["battery"]
	lines := c.enter(t)
	say(t, 0, "train market-battery.toml --data all.csv -o m --method forecast --set train.epochs=2 --set data.test_from=2024-03-01")
	putFile(t, "spoilt.csv", lines[0]+c.spoil(lines[1:2000])+strings.Join(lines[2000:], ""))
	if outcome, _ := retrainFor(t, retrain.NotBetter, "--data spoilt.csv"); outcome.Comparison.Saving >= 0 {
		t.Errorf("the comparison is %+v", outcome.Comparison)
	}
	stdout, _ := say(t, 0, "retrain m --data spoilt.csv -o new")
	wantAll(t, stdout, "kept m", "is worse by", "EUR/day")
	if _, err := os.Stat("new"); err == nil {
		t.Error("a worse model was written to -o")
	}

	putFile(t, "late.csv", lines[0]+strings.Join(lines[len(lines)-18*24:], ""))
	retrainFor(t, retrain.TooLittleData, "--data late.csv")
	putFile(t, "late.csv", lines[0]+strings.Join(lines[len(lines)-30*24:], ""))
	_, stderr := retrainFor(t, retrain.NotBetter, "--data late.csv")
	wantAll(t, stderr, "give the earlier history too")

	putFile(t, "renamed.csv", strings.Replace(textOf(t, "late.csv"), "price_eur_mwh", "cost", 1))
	_, stderr = retrainFor(t, retrain.TooLittleData, "--data early.csv --data renamed.csv")
	wantAll(t, stderr, "renamed.csv:721: the rows run to 2024-04-09")

	before := textOf(t, "m")
	say(t, 1, "retrain m --data absent.csv")
	say(t, 1, "retrain m --data all.csv --spec cournot.toml")
	say(t, 2, "retrain m --data all.csv -o all.csv")
	say(t, 2, "retrain m")
	endless := program(t, "2", strings.Fields("retrain m --data all.csv --set train.epochs=1000000")...)
	if status, output := signalAt(t, endless, "on validation data", os.Interrupt); status != 1 || textOf(t, "m") != before {
		t.Errorf("after errors and Ctrl-C the model has changed, or the status is %d: %s", status, output)
	}
}

func TestRetrainTakesAChangedSpec(t *testing.T) {
	retrainCases["battery"].enter(t)
	text := strings.NewReplacer("2025-01-01", "2024-01-26", "capacity_kwh = 2000", "capacity_kwh = 750").Replace(textOf(t, "market-battery.toml"))
	putFile(t, "new.toml", text+"[train]\nepochs = 2\n")
	outcome, _ := retrainFor(t, retrain.SpecChanged, "--data all.csv --spec new.toml")
	m := modelAt(t, "m")
	wantAll(t, m.Spec(), "capacity_kwh = 750", "forecast")
	if p := m.Parts().Provenance; p.To.Format(time.DateOnly) != "2024-04-10" || p.RetrainedFrom != outcome.Previous {
		t.Errorf("the model has learnt up to %v, after model %s", p.To, p.RetrainedFrom)
	}
}

func TestRetrainOfAModelFromTheSpecAlone(t *testing.T) {
	enterExamples(t)
	putSample(t, "all.csv", "market --rows 720")
	putFile(t, "known.toml", strings.Replace(textOf(t, "market-battery.toml"), `"afterwards"`, `"day-ahead"`, 1))
	say(t, 0, "train known.toml -o m")
	retrainFor(t, retrain.NothingToLearn, "--data all.csv")
	retrainFor(t, retrain.SpecChanged, "--set battery.capacity_kwh=10")

	putSample(t, "home.csv", "home --rows 384")
	say(t, 0, "train home-battery.toml -o m --set schedule.step_minutes=60")
	retrainFor(t, retrain.TooLittleData, "--data home.csv")
}

func TestRetrainFindsTheNewRowsWithoutTimes(t *testing.T) {
	c := retrainCases["game"]
	c.dated, c.first, c.past = false, 3, 7
	lines := c.enter(t)
	putFile(t, "new.csv", lines[0]+strings.Join(lines[26:], ""))
	putFile(t, "grown.csv", textOf(t, "early.csv")+strings.Join(lines[26:], ""))
	first := textOf(t, "m")
	for data, learnt := range map[string]int{"--data grown.csv": 100, "--data early.csv --data new.csv": 100, "--data new.csv": 75} {
		putFile(t, "m", first)
		retrainFor(t, retrain.TooLittleData, "--data early.csv")
		outcome, _ := retrainFor(t, retrain.Better, data)
		if examples := modelAt(t, "m").Parts().Provenance.Examples; outcome.Comparison.Decisions != 25 || examples != learnt {
			t.Errorf("%s learns from %d rows and compares on %d", data, examples, outcome.Comparison.Decisions)
		}
		retrainFor(t, retrain.TooLittleData, data)
	}
	putFile(t, "old", first)
	_, told := say(t, 0, "evaluate old --data grown.csv")
	wantAll(t, told, "only the other 75 are scored")
	_, told = say(t, 0, "evaluate old --data early.csv")
	wantAll(t, told, "without the last 5 rows")
	_, stderr := say(t, 1, "evaluate m --data new.csv --retrain-every 30d")
	wantAll(t, stderr, "needs a time column")
}
