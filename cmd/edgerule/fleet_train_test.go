package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// enterFleet leaves f.toml with sites s1, s2, ..., each with 30 days of its own in ID.csv.
func enterFleet(t *testing.T, sites int) {
	t.Helper()
	enterExamples(t)
	manifest := "[defaults]\nspec = 'market-battery.toml'\ndata = '{id}.csv'\nset.train = {method = 'forecast', epochs = 2}\n"
	for i := 1; i <= sites; i++ {
		manifest += fmt.Sprintf("[[site]]\nid = 's%d'\n", i)
		putSample(t, fmt.Sprintf("s%d.csv", i), fmt.Sprint("market --rows 720 --seed ", i))
	}
	putFile(t, "f.toml", manifest)
}

func wantFleet(t *testing.T, flags string, trained, kept, upToDate, failed int) (stderr string) {
	t.Helper()
	stdout, stderr := say(t, min(failed, 1), "fleet train f.toml "+flags)
	wantAll(t, stdout, fmt.Sprintf("\n%d trained, %d kept, %d up to date, %d failed\n", trained, kept, upToDate, failed))
	return stderr
}

func TestFleetTrainsWhatHasChanged(t *testing.T) {
	enterFleet(t, 3)
	wantFleet(t, "--shard 1/2", 2, 0, 0, 0)
	wantFleet(t, "--shard 1/2", 0, 0, 2, 0)
	wantFleet(t, "--shard 2/2", 1, 0, 0, 0)
	say(t, 0, "train market-battery.toml --data s2.csv -o alone --method forecast --set train.epochs=2")
	if textOf(t, "alone") != textOf(t, "models/s2.edgerule") {
		t.Error("a site's model differs from that of train")
	}

	putFile(t, "s1.csv", textOf(t, "s1.csv"))
	putFile(t, "market-battery.toml", "# a comment\n"+textOf(t, "market-battery.toml"))
	wantFleet(t, "", 0, 0, 3, 0)
	putSample(t, "s1.csv", "market --rows 720 --seed 9")
	wantFleet(t, "", 1, 0, 2, 0)
	putFile(t, "f.toml", textOf(t, "f.toml")+"set.battery.capacity_kwh = 900\n")
	wantFleet(t, "", 1, 0, 2, 0)
	putFile(t, "models/s1.edgerule", "damaged")
	putFile(t, "models/s3.edgerule", textOf(t, "alone"))
	wantFleet(t, "", 2, 0, 1, 0)

	for _, call := range []string{"fleet train f.toml --shard 0/2", "fleet train f.toml --shard 3/2", "fleet train f.toml --shard 2", "fleet trian f.toml"} {
		say(t, 2, call)
	}
}

func TestFleetWatchesTheFilesThatASpecNames(t *testing.T) {
	enterExamples(t)
	putFile(t, "items.csv", "name,shortage_cost,holding_cost\nsteak,9,3\n")
	putFile(t, "shop.toml", "kind = 'inventory'\ninventory.tables = ['items.csv']\ncontext.columns = ['rain']\ntrain = {method = 'forecast', epochs = 1}\n")
	putFile(t, "f.toml", "[[site]]\nid = 'a'\nspec = 'shop.toml'\ndata = 'sales.csv'\n")
	putSample(t, "sales.csv", "restaurant --rows 60")
	wantFleet(t, "", 1, 0, 0, 0)
	wantFleet(t, "", 0, 0, 1, 0)
	putFile(t, "items.csv", "name,shortage_cost,holding_cost\nsteak,9,4\n")
	wantFleet(t, "", 1, 0, 0, 0)
}

func TestOneSitesFaultStopsNoOther(t *testing.T) {
	enterFleet(t, 3)
	wantFleet(t, "--shard 1/3", 1, 0, 0, 0)
	before := textOf(t, "models/s1.edgerule")
	putFile(t, "s1.csv", "time,load\n2024-01-01,1\n")
	putFile(t, "f.toml", textOf(t, "f.toml")+"set.battery.charge_kw = -1\n[[site]]\nid = 'absent'\n")
	wantAll(t, wantFleet(t, "", 1, 0, 0, 3), "s1: s1.csv", "s3: f.toml:11: battery.charge_kw", "absent.csv", "3 of 4 sites failed")
	if textOf(t, "models/s1.edgerule") != before {
		t.Error("a failure changed the site's model")
	}
}

func TestAKillLosesNoFinishedSite(t *testing.T) {
	const sites = 8
	enterFleet(t, sites)
	// The last site would never end, so the signal cannot come too late.
	manifest := textOf(t, "f.toml")
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		if err := os.RemoveAll("models"); err != nil {
			t.Fatal(err)
		}
		putFile(t, "f.toml", manifest+"set.train.epochs = 1000000\n")
		status, output := signalAt(t, program(t, "2", "fleet", "train", "f.toml"), "s3  trained", signal)
		paths, _ := filepath.Glob("models/*.edgerule")
		if status == 0 || len(paths) < strings.Count(output, "  trained") || len(paths) == sites {
			t.Fatalf("%v leaves %v, with status %d: %s", signal, paths, status, output)
		}
		for _, path := range paths {
			if modelAt(t, path).Parts().Provenance.Interrupted {
				t.Errorf("%v leaves %s unfinished", signal, path)
			}
		}
		putFile(t, "f.toml", manifest)
		wantFleet(t, "", sites-len(paths), 0, len(paths), 0)
	}
}

func TestAKillBetweenRecordAndModelIsMadeGood(t *testing.T) {
	enterFleet(t, 1)
	wantFleet(t, "", 1, 0, 0, 0)
	say(t, 0, "retrain models/s1.edgerule --data s1.csv --set train.seed=1")
	wantFleet(t, "", 0, 0, 1, 0) // retraining by hand is not undone
	old := textOf(t, "models/s1.edgerule")
	putFile(t, "f.toml", textOf(t, "f.toml")+"set.battery.capacity_kwh = 900\n")
	wantFleet(t, "--retrain", 1, 0, 0, 0)
	putFile(t, "models/s1.edgerule", old)
	wantFleet(t, "--retrain", 1, 0, 0, 0)
	wantAll(t, modelAt(t, "models/s1.edgerule").Spec(), "capacity_kwh = 900")
}

func TestFleetRetrainsOnlyForTheBetter(t *testing.T) {
	enterFleet(t, 2)
	lines := putSample(t, "long.csv", "market --rows 1920 --seed 1")
	putFile(t, "s1.csv", lines[0]+retrainCases["battery"].spoil(lines[1:721]))
	wantFleet(t, "", 2, 0, 0, 0)
	putFile(t, "s1.csv", textOf(t, "long.csv"))
	wantFleet(t, "--retrain", 1, 1, 0, 0)
	wantFleet(t, "--retrain", 0, 0, 2, 0)
	wantFleet(t, "", 0, 0, 2, 0)
}
