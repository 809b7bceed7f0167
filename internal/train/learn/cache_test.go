package learn

import "testing"

func TestACachedFitRunsOnceForEachInputAndSeed(t *testing.T) {
	run := NewRun(t.Context(), nil, 1, nil)
	run.Cache = &Cache{}
	fits := 0
	fit := func(run Run, name string, rows ...float32) int {
		number, err := Cached(run, name, []any{rows}, func() (int, error) { fits++; return fits, nil })
		if err != nil {
			t.Fatal(err)
		}
		return number
	}
	got := [...]int{fit(run, "a", 1, 2), fit(run, "a", 1, 3), fit(run, "b", 1, 2), fit(run.Branch(0), "a", 1, 2), fit(run, "a", 1, 2)}
	if got != [...]int{1, 2, 3, 4, 1} {
		t.Errorf("the fits were numbered %v", got)
	}
}
