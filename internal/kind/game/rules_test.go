package game

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

// twoStores has a shared column, a column for each player, and limits that read further columns.
func twoStores() (Settings, []Player) {
	return Settings{Context: []string{"price"}}, []Player{
		{
			Name: "north", Actions: []string{"day", "night"}, Context: []string{"wear"}, Min: []Bound{"0"}, Max: []Bound{"5", "line"},
			Limits: []Limit{{Name: "level", Weights: map[string]float64{"stored": 1, "day": -1, "night": -2}, Min: "0"}},
		},
		{Name: "south", Actions: []string{"sale"}, Context: []string{"fuel"}, Limits: []Limit{{Name: "total", Max: "3"}}},
	}
}

func mustRules(t *testing.T, settings Settings, players []Player) *Rules {
	t.Helper()
	rules, err := NewRules(settings, players)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// enter returns the region of twoStores in a usual context with some changes.
func enter(t *testing.T, changes map[string]any) (*Region, error) {
	t.Helper()
	settings, players := twoStores()
	rules := mustRules(t, settings, players)
	context := map[string]any{"price": 50.0, "wear": 1.0, "fuel": "2", "line": 4.0, "stored": 6.0, "unused": "text"}
	for name, value := range changes {
		context[name] = value
	}
	var situation Situation
	if err := rules.Read(&situation, context); err != nil {
		return nil, err
	}
	region, err := rules.NewRegion(nil)
	if err != nil {
		t.Fatal(err)
	}
	return region, region.Enter(situation)
}

func TestColumnsBelongToThePlayersThatListThem(t *testing.T) {
	settings, players := twoStores()
	rules := mustRules(t, settings, players)
	if !slices.Equal(rules.Inputs, []string{"price", "wear", "fuel", "line", "stored"}) || !slices.Equal(rules.Features, rules.Inputs[:3]) {
		t.Errorf("the inputs are %v, and the features %v", rules.Inputs, rules.Features)
	}
	if !slices.EqualFunc(rules.Unread, [][]int{{2}, {1}}, slices.Equal) {
		t.Errorf("the unread features are %v", rules.Unread)
	}

	settings.Context = []string{"FUEL", "price"}
	players[1].Context = []string{"fuel", "wear"}
	rules = mustRules(t, settings, players)
	if !slices.Equal(rules.Features, []string{"FUEL", "price", "wear"}) || !slices.EqualFunc(rules.Unread, [][]int{{0}, nil}, slices.Equal) {
		t.Errorf("of the features %v, %v are unread", rules.Features, rules.Unread)
	}
}

func TestMistakenRulesAreNamed(t *testing.T) {
	for want, change := range map[string]func(*Settings, []Player){
		`player.1.context repeats the name "WEAR"`: func(_ *Settings, p []Player) { p[0].Context = []string{"wear", "WEAR"} },
		`player.1.actions repeats the name "day"`:  func(_ *Settings, p []Player) { p[1].Context = []string{"day"} },
		"game.context must list":                   func(s *Settings, p []Player) { s.Context, p[0].Context, p[1].Context = nil, nil, nil },
		"player.2.actions is missing":              func(_ *Settings, p []Player) { p[1].Actions = nil },
		`cannot read the action "sale"`:            func(_ *Settings, p []Player) { p[0].Max = []Bound{"sale"} },
		"at least one of the player's actions":     func(_ *Settings, p []Player) { p[0].Limits[0].Weights = map[string]float64{"stored": 1} },
		`has the full name "south.total"`:          func(_ *Settings, p []Player) { p[1].Actions = []string{"south.total"} },
		"game.solver":                              func(s *Settings, _ []Player) { s.Solver = "guess" },
	} {
		settings, players := twoStores()
		change(&settings, players)
		if _, err := NewRules(settings, players); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestLimitsFollowTheContextAndTheWhatIfs(t *testing.T) {
	for _, c := range []struct {
		changes map[string]any
		// want is the feasible point nearest to (9, 9, 9).
		want    []float64
		binding string
	}{
		{map[string]any{"stored": 99.0}, []float64{5, 4, 3}, "day.max night.max south.total.max"},
		{nil, []float64{4.8, 0.6, 3}, "north.level.min south.total.max"},
		{map[string]any{"day.fixed": 1.0, "south.total.max": 20.0}, []float64{1, 2.5, 9}, "day.fixed north.level.min"},
		{map[string]any{"north.level.fixed": 6.0, "sale.max": -1.0, "day.max": ""}, []float64{0, 0, -1}, "day.min night.min sale.max north.level.fixed"},
	} {
		region, err := enter(t, c.changes)
		got := []float64{9, 9, 9}
		if err == nil {
			err = region.Project(got, got)
		}
		if err != nil {
			t.Fatal(err)
		}
		binding := strings.Join(region.Binding(nil, got), " ")
		if !slices.EqualFunc(got, c.want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) || binding != c.binding {
			t.Errorf("%v: got %v at %q, want %v at %q", c.changes, got, binding, c.want, c.binding)
		}
	}
}

func TestBreachIsTheWorstLimitInItsOwnUnit(t *testing.T) {
	region, _ := enter(t, nil)
	if breach := region.Breach([]float64{1, 1, 3}); breach != (Breach{}) {
		t.Errorf("feasible actions have the breach %+v", breach)
	}
	if breach := region.Breach([]float64{5.1, 3, 3}); breach.Limit != "north.level.min" || math.Abs(breach.Excess-5.1) > 1e-9 {
		t.Errorf("got %+v", breach)
	}
}

func TestMissingValuesAreListed(t *testing.T) {
	_, err := enter(t, map[string]any{"fuel": " ", "line": nil})
	lack, ok := errors.AsType[*MissingError](err)
	if !ok || !slices.Equal(lack.Names, []string{"fuel", "line"}) {
		t.Errorf("got %v", err)
	}
}
