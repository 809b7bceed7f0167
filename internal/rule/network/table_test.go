package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
)

func randomTable(random *rand.Rand) (table *Table, inputs int) {
	table = &Table{Indicators: 1 + random.IntN(16)}
	shared := random.IntN(20)
	own := random.IntN(40)
	rows := 0
	for range 1 + random.IntN(3) {
		run := Run{Shared: normal(random.Uint64(), shared), FirstIndicator: random.IntN(table.Indicators)}
		run.Rows = 1 + random.IntN(table.Indicators-run.FirstIndicator)
		table.Runs = append(table.Runs, run)
		rows += run.Rows
	}
	table.Own = kernel.Dense(normal(random.Uint64(), own*rows), own, rows)
	return table, shared + table.Indicators + own
}

func TestATableGivesTheOutputsOfItsRows(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 3))
		table, inputs := randomTable(random)
		hidden := []int{0, 7, 64, 300}[seed%4]
		outputs := []int{1, 2, 260}[seed%3]
		n := example(inputs, hidden, outputs, ReLU, seed%5 < 2)
		features := slices.Repeat([]float32{float32(math.NaN())}, table.Own.Cols*inputs)
		table.Write(features)
		want := outputsOf(n, features)

		got := make([]float32, len(want))
		scratch := make([]float32, n.ScratchLen())
		allocations := allocs.Count(func() { n.ForwardTable(got, table, scratch) })
		if !slices.Equal(got, want) || allocations > 0 {
			t.Errorf("seed %d: the outputs are %v with %d allocations, want %v", seed, got[:1], allocations, want[:1])
		}
	}
}

func TestATableWritesItsRows(t *testing.T) {
	table := Table{
		Runs:       []Run{{Shared: []float32{5}, Rows: 1, FirstIndicator: 1}, {Shared: []float32{6}, Rows: 2}},
		Indicators: 2,
		Own:        kernel.Dense([]float32{7, 8, 9}, 1, 3),
	}
	got := make([]float32, 12)
	table.Write(got)
	want := []float32{5, 0, 1, 7, 6, 1, 0, 8, 6, 0, 1, 9}
	if !slices.Equal(got, want) {
		t.Errorf("the rows are %v, want %v", got, want)
	}
}
