package train

import (
	"math"
	"testing"

	"github.com/edgerule/edgerule/internal/train/learn"
)

func TestTheSimplestUnbeatenCandidateWins(t *testing.T) {
	// costs returns 60 periods around a mean, whose noise does not average out within a few.
	costs := func(mean, noise float64) learn.Trial {
		var trial learn.Trial
		for period := range 60 {
			trial.Costs = append(trial.Costs, mean+noise*math.Sin(float64(period)*math.Pi/15))
		}
		return trial
	}
	biased := costs(9.5, 0)
	biased.RequiredLead = 0.1
	harmless := []tried{{learn.Candidate{Name: "a"}, costs(10, 0)}, {learn.Candidate{Name: "b", AnyLeadCounts: true}, costs(9.9, 3)}}
	if simplestUnbeaten(harmless).Name != "b" {
		t.Error("a lead within luck must count where the candidate says so")
	}
	for name, c := range map[string]struct {
		trials     []learn.Trial
		complexity []int
		want       string
	}{
		"a lead within luck":                   {[]learn.Trial{costs(10, 0), costs(9.9, 3)}, []int{0, 0}, "a"},
		"a small but steady lead":              {[]learn.Trial{costs(10, 3), costs(9.9, 3)}, []int{0, 0}, "b"},
		"the cheapest is too noisy to tell":    {[]learn.Trial{costs(10, 0), costs(9, 0), costs(8.9, 30)}, []int{0, 0, 0}, "b"},
		"unbeaten, but dearer than a simpler":  {[]learn.Trial{costs(10, 0), costs(10.1, 30), costs(9, 0)}, []int{0, 0, 0}, "c"},
		"a mean ties with its members":         {[]learn.Trial{costs(10, 3), costs(10, -3), costs(10.1, 0)}, []int{1, 1, 0}, "c"},
		"a mean is beaten by a member":         {[]learn.Trial{costs(10, 0), costs(12, 0), costs(11, 0)}, []int{1, 1, 0}, "a"},
		"a steady lead below the required one": {[]learn.Trial{costs(10, 0), biased}, []int{0, 0}, "a"},
	} {
		var trials []tried
		for i, trial := range c.trials {
			trials = append(trials, tried{learn.Candidate{Name: string(rune('a' + i)), Complexity: c.complexity[i]}, trial})
		}
		got := simplestUnbeaten(trials).Name
		if got != c.want {
			t.Errorf("%s: chose %s, want %s", name, got, c.want)
		}
	}
}
