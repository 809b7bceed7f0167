package qp

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Each program is built backwards: its costs are those for which a chosen point, with chosen multipliers, is optimal.
func TestTheKnownOptimumIsFound(t *testing.T) {
	var p Program
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		p.Reset()
		var variables []Expression
		var optimum []float64
		for i := range 2 + random.IntN(40) {
			variables = append(variables, p.Variable())
			optimum = append(optimum, random.NormFloat64())
			p.Between(variables[i], -10, 10, 1e6)
			before := max(0, i-1-random.IntN(3))
			factor := random.Float64() - 0.5
			limit := variables[i].Plus(factor, variables[before])
			value := optimum[i] + factor*optimum[before]
			if random.IntN(2) == 0 {
				p.AtMost(limit, value, 1e3)
				p.AddCost(limit, -0.1-random.Float64(), 0)
			} else {
				p.AtMost(limit, value+0.1+random.Float64(), 1e3)
				p.AddCost(limit, -value, 1)
			}
		}
		if _, err := p.Solve(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i, variable := range variables {
			if math.Abs(p.Value(variable)-optimum[i]) > 1e-6 {
				t.Fatalf("seed %d: variable %d is %v, want %v", seed, i, p.Value(variable), optimum[i])
			}
		}
	}
}

func TestOfTwoLimitsThatConflictTheCheaperGivesWay(t *testing.T) {
	var p Program
	x := p.Variable()
	p.AtLeast(x, 2, 30)
	p.AtMost(x, 1, 1e6)
	cost, err := p.Solve()
	if err != nil || math.Abs(p.Value(x)-1) > 1e-8 || math.Abs(cost-30) > 1e-6 {
		t.Errorf("x is %v at a cost of %v: %v", p.Value(x), cost, err)
	}
}
