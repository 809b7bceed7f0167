package convex_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/kind/convex"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/safetensors"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/projector"
)

func newDecider(t *testing.T, text, name string, learnt convex.Learnt) *convex.Decider {
	t.Helper()
	p := mustCompile(t, text)
	if learnt.Frame.Scale == nil {
		learnt.Frame = convex.Frame{Center: []float64{0.5, 0.25, 0}, Scale: []float64{1, 1, 1}}
	}
	d, err := p.NewDecider(name, map[string]int{convex.Project: 3, convex.Solve: 2}[name], learnt)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func request(pairs ...any) problem.Request {
	context := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		context[pair[0].(string)] = pair[1]
	}
	return problem.Request{Context: context}
}

func TestSolveFindsKnownDecisions(t *testing.T) {
	root := math.Sqrt(0.5)
	for _, c := range []struct {
		cost, limits string
		errors, want []float64
	}{
		{"-dot(demand, [a, b]) + c^2", `r = "norm(y) <= cap"`, nil, []float64{1.2, 1.6, 0}},
		{"-dot(demand, [a, b]) + c^2", `r = "sum((y - [1, 0, 0])^2) <= cap^2"`, nil, []float64{2.2, 1.6, 0}},
		{"c - a - b", `r = "a^2 + b^2 <= c"`, nil, []float64{0.5, 0.5, 0.5}},
		{"-a - b + c^2", `r = "2 * norm([a, b]) <= c + 1"`, nil, []float64{root * (root/2 + 1) / 2, root * (root/2 + 1) / 2, root / 2}},
		{"sum(([a, b] - demand)^2) + abs(c - 1)", `r = "cap * a + b == 5"`, nil, []float64{1, 3, 1}},
		{"sum(max(0, demand - [a, b])^2) + c", "r = \"0 <= y <= cap\"", nil, []float64{2, 2, 0}},
		// With a shortage at three times a leftover, the order is the 75 % quantile of 2, 3, 4, 5, 6.
		{"3*max(0, d1 - a) + max(0, a - d1) + b^2 + c^2", "", []float64{-1, 0, 0, 0, 1, 0, 2, 0, 3, 0}, []float64{5, 0, 0}},
	} {
		for _, scale := range [][]float64{{1, 1, 1}, {16, 0.25, 2}} {
			learnt := convex.Learnt{Frame: convex.Frame{Center: []float64{3, -1, 0.5}, Scale: scale}, Errors: c.errors}
			var decision problem.Decision
			err := newDecider(t, cost(c.cost)+"[constraints]\n"+c.limits, convex.Solve, learnt).Decide(&decision, []float64{3, 4}, request("cap", 2.0))
			if err != nil || len(decision.Notes) > 0 || !floats.EqualApprox(decision.Values, c.want, 1e-5) {
				t.Errorf("%s with %s: got %v %v %v, want %v", c.cost, c.limits, decision.Values, decision.Notes, err, c.want)
			}
		}
	}
}

const liveLimits = `[constraints]
budget = "a + b == 1"
risk = "norm([a, b]) <= cap"
floor = "c >= stock"
[defaults]
stock = 0
`

func TestEveryPredictionGivesAFeasibleDecision(t *testing.T) {
	for _, name := range []string{convex.Project, convex.Solve} {
		d := newDecider(t, cost("sum(([a, b] - demand)^2) + c")+liveLimits, name, convex.Learnt{})
		for _, value := range []float64{0, 3, -1e9, 1e30, 1e300, math.Inf(1), math.NaN()} {
			prediction := []float64{value, 1, -value}[:map[string]int{convex.Project: 3, convex.Solve: 2}[name]]
			var decision problem.Decision
			if err := d.Decide(&decision, prediction, request("Cap", "0.8", "stock", 2.0)); err != nil {
				t.Errorf("%s of %g: %v", name, value, err)
				continue
			}
			y := decision.Values
			if !(math.Abs(y[0]+y[1]-1) < 1e-9 && math.Hypot(y[0], y[1]) < 0.8+1e-9 && y[2] >= 2) {
				t.Errorf("%s of %g: %v is not feasible", name, value, y)
			}
			if math.IsNaN(value-value) && len(decision.Notes) == 0 {
				t.Errorf("%s of %g: the fallback is not stated", name, value)
			}
		}
	}
}

func TestRequestsGetAStatedFallbackOrAnError(t *testing.T) {
	d := newDecider(t, cost("price * a")+liveLimits, convex.Project, convex.Learnt{})
	prediction := []float64{5, 0, -1}
	var decision problem.Decision
	for want, r := range map[string]problem.Request{
		"the context lacks cap, which constraints.risk needs":                      request("stock", 1.0),
		`cap must be a number, not "high"`:                                         request("cap", "high"),
		"no decision with stock = 0, cap = 0.5: risk, budget cannot hold together": request("cap", 0.5),
	} {
		if err := d.Decide(&decision, prediction, r); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := d.Decide(&decision, prediction, request("cap", -1.0)); !errors.Is(err, projector.ErrInfeasible) {
		t.Errorf("a negative cap gives %v", err)
	}
	if err := d.Decide(&decision, prediction, request("cap", 1.0)); err != nil {
		t.Fatal(err)
	}
	if !floats.EqualApprox(decision.Values, []float64{1, 0, 0}, 1e-7) || !slices.Equal(decision.Binding, []string{"floor", "risk"}) ||
		!strings.Contains(strings.Join(decision.Notes, ""), "lacks stock: the formulas used its default, 0") {
		t.Errorf("got %+v", decision)
	}
}

func TestDecidingAllocatesNothing(t *testing.T) {
	for name, prediction := range map[string][]float64{convex.Project: {5, 0, -1}, convex.Solve: {3, 4}} {
		d := newDecider(t, cost("sum(max(0, demand - [a, b])) + c")+liveLimits, name, convex.Learnt{Errors: []float64{1, 2, -1, 0}})
		requests := []problem.Request{request("cap", 1.0, "stock", 1.0), request("cap", 0.9, "stock", 2.0)}
		var decision problem.Decision
		allocations := allocs.Count(func() {
			for _, request := range requests {
				err := d.Decide(&decision, prediction, request)
				if err != nil {
					t.Fatal(err)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s allocates %d times", name, allocations)
		}
	}
}

func TestAFilesArraysAreChecked(t *testing.T) {
	p := mustCompile(t, cost("a"))
	good := convex.Learnt{Frame: convex.Frame{Center: []float64{1, 2, 3}, Scale: []float64{1, 0.5, 4}}, Errors: []float64{1, 2}}
	if _, err := p.ReadLearnt(good.Arrays()); err != nil {
		t.Fatal(err)
	}
	for name, values := range map[string][]float64{
		"center": {1, math.NaN(), 3}, "scale": {1, 3, 1}, "forecast_errors": {1, 2, 3}, "custom_constraints": {-1},
	} {
		arrays := good.Arrays()
		arrays[name] = safetensors.NewTensor(safetensors.F64, values, len(values))
		if _, err := p.ReadLearnt(arrays); err == nil {
			t.Errorf("%s %v is accepted", name, values)
		}
	}
}
