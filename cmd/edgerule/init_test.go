package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

// callFor runs the program, wants the exit status, and returns what it wrote to both streams.
func callFor(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(&errs)
	root.SetArgs(args)
	if got := cli.Run(root); got != status {
		t.Fatalf("%q ends with %d, want %d: %s", args, got, status, &errs)
	}
	return out.String(), errs.String()
}

func saveText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// firstReport goes from a data file to a report, and returns the spec.
func firstReport(t *testing.T, data string, edit *strings.Replacer, flags ...string) string {
	t.Helper()
	text, _ := callFor(t, 0, append([]string{"init", "battery", "--data", data}, flags...)...)
	specPath := saveText(t, "battery.toml", edit.Replace(text))
	modelPath, report := specPath+".edgerule", specPath+".html"
	callFor(t, 0, "train", specPath, "--data", data, "-o", modelPath, "--method", "forecast", "--set", "train.epochs=2")
	summary, _ := callFor(t, 0, "evaluate", modelPath, "--data", data, "--json", "--report", report)
	if page, err := os.ReadFile(report); err != nil || !strings.Contains(string(page), "</html>") || !json.Valid([]byte(summary)) {
		t.Errorf("no report or summary (%v): %s", err, summary)
	}
	return text
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestInitOnEnerginet(t *testing.T) {
	text := firstReport(t, datasets.Path(t, "energinet.csv"), strings.NewReplacer(), "--where", "PriceArea=DK1")
	wantAll(t, text, `timezone = "Europe/Copenhagen"`, `PriceArea = "DK1"`, `column = "SpotPriceEUR"`, `unit = "EUR/MWh"`, `known = "day-ahead"`)
}

func TestInitOnAgile(t *testing.T) {
	text := firstReport(t, datasets.Path(t, "agile.csv"), strings.NewReplacer())
	wantAll(t, text, `timezone = "Europe/London"`, `unit = "p/kWh"`, `published_at = "16:00"`)
}

func TestInitOnSampleWithItsHints(t *testing.T) {
	market, _ := callFor(t, 0, "sample", "market", "--rows", "1200")
	hints := strings.NewReplacer("# [", "[", "# column", "column", "# known", "known", "# soc", "soc", "# wear", "wear", "# max", "max")
	text := firstReport(t, saveText(t, "market.csv", market), hints)
	wantAll(t, text, `unit = "EUR/MWh"`, "\nknown = \"afterwards\"", "# [series.load_forecast]")
}

func TestInitNamesWhatIsOpen(t *testing.T) {
	data := saveText(t, "prices.csv", "time,buy price,sell price\n2024-01-02 00:00,1,2\n2024-01-02 01:00,3,4\n")
	for _, c := range []struct {
		status int
		flags  string
		want   []string
	}{
		{1, "battery", []string{"--column", `"sell price"`}},
		{1, "battery --column 2", []string{"--timezone", "--unit"}},
		{1, "battery --column 2 --timezone UTC --unit ct/kWh", []string{"too little history"}},
		{2, "battery --column 2 --timezone UTC --unit ct", []string{"--unit must be"}},
		{2, "battery --timezone Berlin", []string{"--timezone must be"}},
		{2, "batery", []string{"one of battery"}},
		{1, "battery -o " + data, []string{"exists"}},
	} {
		out, errs := callFor(t, c.status, append([]string{"init", "--data", data}, strings.Fields(c.flags)...)...)
		wantAll(t, errs, c.want...)
		if out != "" {
			t.Errorf("%s writes a spec although it fails", c.flags)
		}
	}
}
