package train

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

func TestReportShowsTheSummarysFigures(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := spec.Parse("spec", []byte(`kind = "battery"
series.price = {unit = "p/kWh", known = "day-ahead"}
battery = {capacity_kwh = 10, charge_kw = 5, discharge_kw = 5, discharge_efficiency = 0.9, wear_per_mwh = 2000}`))
	check(err)
	p, err := model.ParseProblem(document)
	check(err)
	from := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	m, err := model.New(model.Parts{Problem: p, Decoder: battery.Solve, Provenance: model.Provenance{From: from, To: from.AddDate(0, 0, 2)}})
	check(err)
	rows, path := "time,price\n", filepath.Join(t.TempDir(), "prices.csv")
	for hour := range 10 * 24 {
		if hour != 100 {
			rows += fmt.Sprintf("%s,%.2f\n", from.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339), 20+10*math.Sin(float64(hour)/3))
		}
	}
	check(os.WriteFile(path, []byte(rows), 0o600))
	files, err := table.Open([]string{path}, p.Shared().Data)
	check(err)
	result, err := Kind{}.Evaluate(m, train.Job{Problem: p, Files: files, Warn: t.Logf}, train.Span{From: from})
	check(err)

	var page strings.Builder
	check(result.WriteReport(&page))
	wanted := []string{"in 9 days", "overlap the training data", "leaves out 1 day", "Wear costs 2,000 p"}
	for _, policy := range result.Summary.(summary).Policies {
		wanted = append(wanted, fmt.Sprintf("<td>%s</td><td>%s</td><td>%s</td><td>%.2f</td>",
			report.Fixed(-policy.Cost, 0), report.Fixed(-policy.CostPerDay, 2), report.Percent(*policy.CapturedPercent/100), policy.CyclesPerDay))
	}
	for _, want := range wanted {
		if !strings.Contains(page.String(), want) {
			t.Errorf("no %q", want)
		}
	}
}
