//go:build bench

package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/backend/cpu"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// TestFigure1 draws the paper's Figure 1 into bin/: the training loss and the
// violation before any projection, against time, on 100 rows of the newsvendor.
func TestFigure1(t *testing.T) {
	var rows bytes.Buffer
	data := filepath.Join(t.TempDir(), "newsvendor.csv")
	if err := cmp.Or(inventorysample.NewNewsvendor(10, 0.1, false, 0).Write(&rows, 100, 1), os.WriteFile(data, rows.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	loss := report.Chart{Title: "Training loss", XLabel: "seconds", YLabel: "scaled cost", LogX: true}
	violation := report.Chart{Title: "Mean violation before the projection", XLabel: "seconds", YLabel: "scaled violation", LogX: true}
	for _, line := range []struct {
		name, spec string
		method     learn.Method
	}{
		{"ALM-SGDA, Table 4", "newsvendor-paper.toml", learn.ALMSGDA},
		{"PDL, Table 5", "newsvendor.toml", learn.PDL},
		{"ALM-SGDA, defaults", "newsvendor.toml", learn.ALMSGDA},
	} {
		seconds, curve := timedCurve(t, filepath.Join("../examples", line.spec), data, line.method)
		var losses, violations []float64
		for _, point := range curve {
			losses = append(losses, float64(point.Loss))
			violations = append(violations, float64(point.Violation))
		}
		loss.Series = append(loss.Series, report.Series{Name: line.name, X: seconds, Y: losses})
		violation.Series = append(violation.Series, report.Series{Name: line.name, X: seconds, Y: violations})
		last := len(curve) - 1
		t.Logf("%-19s %3d epochs in %6.2f s: loss %.4f, violation %.5f (at worst %.5f)", line.name, len(curve), seconds[last], losses[last], violations[last], slices.Max(violations))
		if !(violations[last] < 0.05) {
			t.Errorf("%s ends far outside the limits", line.name)
		}
	}
	for name, chart := range map[string]report.Chart{"loss": loss, "violation": violation} {
		path := fmt.Sprintf("../bin/figure1-%s.svg", name)
		if err := cmp.Or(os.MkdirAll("../bin", 0o755), atomicfile.WriteFrom(path, chart.WriteSVG)); err != nil {
			t.Fatal(err)
		}
		t.Log("wrote", path[len("../"):])
	}
}

// timedCurve trains one network on all rows, and returns each epoch's end and state.
func timedCurve(t *testing.T, specPath, data string, method learn.Method) (seconds []float64, curve []model.CurvePoint) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := spec.ReadFile(specPath)
	must(err)
	must(document.Set("train.validation_percent=0"))
	p, err := model.ParseProblem(document)
	must(err)
	files, err := table.Open([]string{data}, p.Shared().Data)
	must(err)
	course, err := train.KindOf(p).Candidates(train.Job{Problem: p, Files: files, Warn: t.Logf})
	must(err)
	candidate := course.Candidates[slices.IndexFunc(course.Candidates, func(c learn.Candidate) bool { return c.Method == method })]
	began := time.Now()
	// Progress comes once an epoch, and once more, empty, at the end.
	trial, err := candidate.Try(learn.NewRun(t.Context(), cpu.New(), 1, func(share float64) {
		if share > 0 {
			seconds = append(seconds, time.Since(began).Seconds())
		}
	}))
	must(err)
	if len(seconds) != len(trial.Curve) || len(seconds) == 0 {
		t.Fatalf("%s reported progress %d times in %d epochs", method, len(seconds), len(trial.Curve))
	}
	return seconds, trial.Curve
}
