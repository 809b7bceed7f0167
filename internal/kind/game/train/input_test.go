package train_test

import (
	"os"
	"strings"
	"testing"

	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	gametrain "github.com/edgerule/edgerule/internal/kind/game/train"
	"github.com/edgerule/edgerule/internal/train"
)

// withLines returns exact play in which some lines, counted from 1, are replaced.
func withLines(t *testing.T, replaced map[int]string) string {
	lines := strings.Split(playText(t, cournot, 100, 1, gamesample.Options{}), "\n")
	for number, line := range replaced {
		lines[number-1] = line
	}
	return save(t, "play.csv", strings.Join(lines, "\n"))
}

func TestBadRowsAreNamedAndDoNotSpoilTheFit(t *testing.T) {
	data := withLines(t, map[int]string{5: "8,7,0.5,400,1,1,1", 9: "8,7,0.5,1,1,-0.25,1", 12: "8,,0.5,1,1,1,1", 13: "8,7,0.5,1,1,1,"})
	m, log := trainModel(t, cournotSpec, data, quadratic)
	faults := []string{
		"play.csv:5: the observed actions are outside the limit firm1.capacity.max by 397",
		"play.csv:9: the observed actions are outside the limit firm2_a.min by 0.25",
		"play.csv:12: the row is left out, since it lacks demand_b",
		"play.csv:13: the row is left out, since it lacks firm2_b",
	}
	wantText(t, log, faults...)
	if s := score(t, m, playFile(t, cournot, 100, 2)); s.MSE > 1e-10 || m.Parts().Provenance.Examples != 96 {
		t.Errorf("%+v", s)
	}
	var warnings strings.Builder
	s := must(gametrain.Kind{}.Evaluate(m, newJob(m, data, &warnings), train.Span{})).Summary.(gametrain.Summary)
	wantText(t, &warnings, faults...)
	if s.Rows != 98 || s.OutsideLimits != 2 {
		t.Errorf("%+v", s)
	}
}

func TestDataThatCannotBeLearntFromIsRefused(t *testing.T) {
	const header = "demand_a,demand_b,fuel,firm1_a,firm1_b,firm2_a,firm2_b"
	for want, data := range map[string]string{
		"play.csv:4":                        withLines(t, map[int]string{4: "8,7,0.5,one,1,1,1"}),
		"play.csv:6: firm1_a is 1e+300":     withLines(t, map[int]string{6: "8,7,0.5,1e300,1,1,1"}),
		"play.csv:7: fuel is 1e+16":         withLines(t, map[int]string{7: "8,7,1e16,1,1,1,1"}),
		"firm2_b":                           withLines(t, map[int]string{1: strings.Replace(header, "firm2_b", "other", 1)}),
		"at least 3 rows":                   playFile(t, cournot, 2, 1),
		"no other row is whole":             save(t, "play.csv", header+"\n8,7,0.5,1,1,1,\n8,7,,1,1,1,1\n"),
		"the nearest is firm1.capacity.max": save(t, "play.csv", header+",firm1.capacty.max\n8,7,0.5,1,1,1,1,3\n"),
	} {
		_, err := train.Train(t.Context(), cournotSpec, []string{data}, train.Options{})
		wantText(t, err, want)
	}
}

func TestMistakesInTheSpecAreNamed(t *testing.T) {
	example, data := string(must(os.ReadFile(cournotSpec))), playFile(t, cournot, 20, 1)
	for _, c := range [][3]string{
		{`utility = "auto"`, `utility = "cubic"`, "game.toml:6: game.utility"},
		{`"firm2_a", "firm2_b"`, `"firm2_a", "FIRM1_a"`, `repeats the name "FIRM1_a"`},
		{`name = "firm2"`, `name = "firm1"`, "player.2.name repeats"},
		{"min = 0", "min = [0, 0, 0]", "one for each of the 2 actions"},
		{"min = 0", "min = 2\nmax = 1", "above its max"},
		{"min = 0", "min = 3", "no action meets all of the limits on firm1_a, firm1_b, firm1.capacity"},
		{"max = 4", "", "a limit needs a min, a max or both"},
		{"max = 4", `max = "room"`, "room"},
		{"max = 4", "max = 4\nweights = { firm1_a = 1, firm2_a = 1 }", `cannot read the action "firm2_a"`},
		{"max = 4", "max = 0.04", "check the limits in the spec"},
		{`context = ["demand_a", "demand_b", "fuel"]`, "", "game.context"},
	} {
		_, err := train.Train(t.Context(), save(t, "game.toml", strings.Replace(example, c[0], c[1], 1)), []string{data}, train.Options{Set: []string{"train.epochs=1"}})
		wantText(t, err, c[2])
	}
}

func TestPlayThatNeverChangesIsLearnt(t *testing.T) {
	data := save(t, "play.csv", "demand_a,demand_b,fuel,firm1_a,firm1_b,firm2_a,firm2_b\n"+strings.Repeat("8,7,0.1,1.1,0,1.5,1.5\n", 6))
	m, _ := trainModel(t, cournotSpec, data, smallNetworks...)
	if s := score(t, m, data); s.MSE > 1e-10 {
		t.Errorf("%+v", s)
	}
}

func TestFirstSpecGroupsActionsByPlayer(t *testing.T) {
	data := playFile(t, cournot, 50, 1)
	start := func(columns ...string) (string, error) {
		return train.FirstSpec("game", gametrain.Kind{}, []string{data}, train.InitOptions{Columns: columns, Warn: t.Logf})
	}
	text := must(start("firm1_a", "firm1_b", "firm2_a", "FIRM2_B"))
	wantText(t, text, `context = ["demand_a", "demand_b", "fuel"]`, `actions = ["firm1_a", "firm1_b"]`, `name = "firm2"`)
	trainModel(t, save(t, "game.toml", text), data, quadratic)
	_, err := start()
	wantText(t, err, "--column")
	_, err = start("firm_1a")
	wantText(t, err, `the nearest is "firm1_a"`)
}
