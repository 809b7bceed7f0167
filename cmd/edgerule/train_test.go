package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

const trainBattery = "train market-battery.toml --data market.csv -o m --set data.test_from=2024-01-31 --set train.epochs=2"

// enterTrained leaves the model m, learnt from the first 30 of the 40 days in market.csv.
func enterTrained(t *testing.T) (lines []string) {
	t.Helper()
	enterExamples(t)
	lines = putSample(t, "market.csv", "market --rows 960")
	say(t, 0, trainBattery+" --method forecast")
	return lines
}

func TestTrainNamesBadInputAndKeepsTheOldModel(t *testing.T) {
	lines := enterTrained(t)
	before, spec := textOf(t, "m"), textOf(t, "market-battery.toml")
	putFile(t, "misspelt.toml", strings.Replace(spec, "capacity_kwh", "capacty_kwh", 1))
	putFile(t, "short.csv", strings.Join(lines[:100], ""))
	putFile(t, "renamed.csv", strings.Replace(strings.Join(lines, ""), "price_eur_mwh", "price_eur", 1))
	for _, c := range []struct {
		call   string
		status int
		wants  []string
	}{
		{"train misspelt.toml --data market.csv -o m", 1, []string{"misspelt.toml:", "capacty_kwh", "the nearest is battery.capacity_kwh"}},
		{trainBattery + " --set battery.charge_efficiency=1.2", 1, []string{"battery.charge_efficiency"}},
		{trainBattery + " --set battery.soc_min_percent=80 --set battery.soc_max_percent=20", 1, []string{"battery.soc_m"}},
		{"train market-battery.toml --data renamed.csv -o m", 1, []string{"renamed.csv", `"price_eur_mwh"`}},
		{"train market-battery.toml --data short.csv -o m", 1, []string{"too little history"}},
		{trainBattery + " --method alm-sgda --set train.learning_rate=1e12", 1, []string{"diverged", "train.learning_rate"}},
		{"train market-battery.toml --data absent.csv -o m", 1, []string{"absent.csv: no such file"}},
		{"train market-battery.toml -o m", 1, []string{"--data"}},
		{"train absent.toml --data market.csv -o m", 1, []string{"absent.toml"}},
		{trainBattery + " -o absent/m", 1, []string{"no folder absent"}},
		{"train market-battery.toml --data mark*.csv -o market.csv", 2, []string{"is an input"}},
		{trainBattery + " -o market.csv", 2, []string{"is an input"}},
		{trainBattery + " --method guess", 2, []string{"--method must be one of"}},
		{trainBattery + " --sed 1", 2, []string{"--sed"}},
		{"train --data market.csv", 2, []string{"train --help"}},
	} {
		stdout, stderr := say(t, c.status, c.call)
		wantAll(t, stderr, c.wants...)
		if stdout != "" || textOf(t, "m") != before {
			t.Fatalf("%s changed the model, or printed %q", c.call, stdout)
		}
	}
}

func TestCtrlCKeepsTheBestModelSoFar(t *testing.T) {
	enterExamples(t)
	putSample(t, "market.csv", "market --rows 960")
	endless := program(t, "2", strings.Fields(trainBattery+" --set train.epochs=1000000")...)
	status, output := signalAt(t, endless, "on validation data", os.Interrupt)
	if status != 0 || !strings.Contains(output, "the best so far") || !modelAt(t, "m").Parts().Provenance.Interrupted {
		t.Fatalf("status %d: %s", status, output)
	}
	say(t, 0, "evaluate m --data market.csv")
}

func TestTheSeedAloneSettlesTheBytes(t *testing.T) {
	enterExamples(t)
	putSample(t, "market.csv", "market --rows 1920")
	trainModel := func(cores, seed string) string {
		call := trainBattery + " --set data.test_from=2024-03-20 --method alm-sgda --seed " + seed
		if output, err := program(t, cores, strings.Fields(call)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return textOf(t, "m")
	}
	one := trainModel("1", "7")
	weight := modelAt(t, "m").Parts().Predictor.HiddenWeights[0]
	if trainModel("2", "7") != one {
		t.Error("two cores give another file than one")
	}
	trainModel("2", "8")
	if modelAt(t, "m").Parts().Predictor.HiddenWeights[0] == weight {
		t.Error("another seed gives the same weights")
	}
}

func TestEvaluateAndInspectDescribeTheModel(t *testing.T) {
	enterTrained(t)
	id := modelAt(t, "m").ID()
	for flags, days := range map[string]int{"": 10, "--to 2024-02-03": 3, "--from 2024-02-05": 5, "--from 2024-01-29": 12} {
		stdout, stderr := say(t, 0, "evaluate m --data market.csv --json --decisions d.csv "+flags)
		var summary struct {
			Model string
			Days  int
		}
		if err := json.Unmarshal([]byte(stdout), &summary); err != nil || summary.Model != id || summary.Days != days {
			t.Errorf("%q gives %+v (%v), want %d days", flags, summary, err, days)
		}
		decisions := textOf(t, "d.csv")
		if !strings.HasPrefix(decisions, "time,charge_kw,discharge_kw,soc_percent") || strings.Count(decisions, "\n") != 1+24*days {
			t.Errorf("%q gives the decisions %.200s", flags, decisions)
		}
		if strings.Contains(stderr, "overlaps the training data") != (days > 10) {
			t.Errorf("%q warns %q", flags, stderr)
		}
	}
	table, _ := say(t, 0, "evaluate m --data market.csv")
	wantAll(t, table, "this rule", "idle", "yesterday's prices", "foresight")
	text, _ := say(t, 0, "inspect m")
	wantAll(t, text, id, "capacity_kwh")
	if text, _ := say(t, 0, "inspect m --json"); !json.Valid([]byte(text)) || !strings.Contains(text, id) {
		t.Errorf("inspect --json prints %s", text)
	}
}

func TestEvaluateAndInspectNameBadInput(t *testing.T) {
	enterTrained(t)
	whole := textOf(t, "m")
	for content, want := range map[string]string{
		whole[:len(whole)/2]: "truncated",
		whole[:len(whole)-1] + string([]byte{^whole[len(whole)-1]}): "altered",
		textOf(t, "market.csv"): "not a",
	} {
		putFile(t, "damaged", content)
		for _, call := range []string{"inspect damaged", "evaluate damaged --data market.csv", "retrain damaged --data market.csv"} {
			_, stderr := say(t, 1, call)
			wantAll(t, stderr, "damaged: ", want)
		}
	}
	for flags, want := range map[string]string{
		"--from soon": "not a date", "--from 2024-02-05 --to 2024-02-05": "not after", "--decisions market.csv": "is an input",
		"--retrain-every 12h": "such as 30d", "--retrain-every 0d": "such as 30d", "--decisions x --report x": "the same file",
	} {
		_, stderr := say(t, 2, "evaluate m --data market.csv "+flags)
		wantAll(t, stderr, want)
	}
	say(t, 2, "evaluate m")
	say(t, 2, "inspect")
	_, stderr := say(t, 1, "evaluate m --data market.csv --from 2025-01-01")
	wantAll(t, stderr, "no whole day")
}
