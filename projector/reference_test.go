package projector_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

func TestMarosMeszarosProjections(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(datasets.Path(t, "polyhedra"), "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var reference struct {
				Rows         [][]float64
				Lower, Upper []*float64
				Cases        []struct{ Point, Projection []float64 }
			}
			text, err := os.ReadFile(file)
			must(t, err)
			must(t, json.Unmarshal(text, &reference))
			shape := linearSet{reference.Rows, orElse(reference.Lower, -inf), orElse(reference.Upper, inf)}
			set := shape.build(t)
			for i, c := range reference.Cases {
				got := shape.checkOptimal(t, set, c.Point, 1e-9)
				miss := floats.Distance(got, c.Projection, inf) / math.Max(1, floats.Norm(c.Projection, inf))
				if !(miss <= 1e-6) {
					t.Errorf("case %d is off by %g", i, miss)
				}
			}
		})
	}
}

func orElse(values []*float64, missing float64) []float64 {
	filled := make([]float64, len(values))
	for i, v := range values {
		filled[i] = missing
		if v != nil {
			filled[i] = *v
		}
	}
	return filled
}
