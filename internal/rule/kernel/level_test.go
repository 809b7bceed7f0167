package kernel

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestChoosingALevel(t *testing.T) {
	best := &level{name: "best"}
	levels := []*level{&plain, best}
	for wanted, want := range map[string]*level{"": best, "best": best, "plain": &plain} {
		if got, err := choose(levels, wanted); got != want || err != nil {
			t.Errorf("%q gives %s, %v", wanted, got.name, err)
		}
	}
	if got, err := choose(levels, "avx9"); got != best || err == nil || !strings.Contains(err.Error(), "plain, best") {
		t.Errorf("an unknown level gives %s, %v", got.name, err)
	}
}

func TestSaturateCountsEachRound(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, _ *rand.Rand) {
		one, three := l.saturate(1), l.saturate(3)
		if one <= 0 || three != 3*one {
			t.Errorf("%d operations in one round, %d in three", one, three)
		}
	})
}

func TestVectorWidthsGiveTheSameBits(t *testing.T) {
	levels := available()[1:]
	if len(levels) < 2 {
		t.Skip("this processor has fewer than two vector levels")
	}
	pass := func(l *level) guarded {
		random := rand.New(rand.NewPCG(1, 2))
		a, b := newGuarded(random, 13, 300, 0), newGuarded(random, 300, 77, 0)
		units := newGuarded(random, 13, 77, 0)
		gradients := newGuarded(random, 13, 77, 0)
		weights := newGuarded(random, 13, 77, 0)
		l.product(&units.Matrix, &Matrix{}, factor{a.Data, a.Stride, 1}, &b.Matrix, nil)
		l.asinh(units.Data)
		l.sigmoid(units.Data)
		l.sigmoidSlope(gradients.Data, units.Data)
		updater := NewUpdater(Step{Rate: 0.3, Decay: 0.2, Noise: 0.1, Adam: true, Beta1: 0.5, Beta2: 0.9, Number: 2})
		l.updateWeights(&updater.terms, Weights{weights.Matrix, b.Data, units.Data, 5, 77, 1}, gradients.Matrix)
		return weights
	}
	pass(levels[1]).mustMatch(t, pass(levels[0]), 0)
}
