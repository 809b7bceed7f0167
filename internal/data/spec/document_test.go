package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

type plant struct {
	Common
	Pump struct {
		PowerKW float64     `toml:"power_kw"`
		Stages  int         `toml:"stages"`
		Spare   *bool       `toml:"spare"`
		Curve   [][]float64 `toml:"curve"`
	} `toml:"pump"`
	Tank []struct {
		Name   string  `toml:"name"`
		Litres float64 `toml:"litres"`
	} `toml:"tank"`
}

func decodePlant(d *Document, set ...string) (*plant, error) {
	for _, assignment := range set {
		if err := d.Set(assignment); err != nil {
			return nil, err
		}
	}
	var p plant
	if err := d.Decode(&p); err != nil {
		return nil, err
	}
	return &p, d.Locate(p.Validate())
}

func parsePlant(text string, set ...string) (*plant, error) {
	d, err := Parse("s.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	return decodePlant(d, set...)
}

const plantSpec = `kind = "plant"
[data]
timezone = "Europe/Berlin"
test_from = 2024-03-31
date_order = "day-first"
[series.price]
column = "5"
known = "day-ahead"
readings = "mean"
[pump]
power_kw = 5.0
stages = 2
[[tank]]
name = "Köln"
litres = 1000
`

func TestSpellingsOfOneSpec(t *testing.T) {
	want, err := parsePlant(plantSpec)
	if err != nil || !want.TestFrom().Equal(time.Date(2024, 3, 30, 23, 0, 0, 0, time.UTC)) || want.Tank[0].Litres != 1000 {
		t.Fatalf("got %+v (%v)", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plantSpec)
	for name, text := range map[string]string{
		"Notepad":     "\ufeff" + strings.ReplaceAll(plantSpec, "\n", "\r\n"),
		"PowerShell":  utf16,
		"letter case": strings.NewReplacer("[pump]", "[Pump]", "power_kw", "power_kW", "day-", "Day-", "mean", "MEAN").Replace(plantSpec),
		"values":      strings.NewReplacer("2024-03-31", `"31.3.2024"`, `"5"`, "5", "5.0", "5", "= 2\n", "= 2.0\n", "1000", "1_000").Replace(plantSpec),
		"one entry":   strings.Replace(plantSpec, "[[tank]]", "[tank]", 1),
	} {
		path := filepath.Join(t.TempDir(), "s.toml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		d, err := ReadFile(path)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got, err := decodePlant(d)
		if err != nil || !reflect.DeepEqual([]any{got.Data, got.Series, got.Pump, got.Tank}, []any{want.Data, want.Series, want.Pump, want.Tank}) {
			t.Errorf("%s: got %+v (%v)", name, got, err)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	var manyKeys strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&manyKeys, "k%d=1\n", i)
	}
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"[pump]\n\npower_kv = 1", 3, "the nearest is pump.power_kw"},
		{"[pump]\npower = 1", 2, "the nearest is pump.power_kw"},
		{"\n[pumps]", 2, "the nearest is pump"},
		{"[pump]\ntimezone = 'UTC'", 2, "belongs under [data] or [series.NAME]"},
		{"litres = 1", 1, "belongs under [[tank]]"},
		{"[data]\nkind = 'plant'", 2, "above the first section"},
		{"[[tank]]\n[[tank]]\nlitres = 'x'", 3, "tank.2.litres must be a number"},
		{"tank = [\n{name = 'a'},\n{namex = 'b'}]", 3, "the nearest is tank.2.name"},
		{"[pump]\nstages = 1\nStages = 2", 2, "given twice"},
		{"[pump]\nstages = 1.5", 2, "whole number"},
		{"[pump]\npower_kw = nan", 2, "must be a number"},
		{"[data]\n\ntimezone = 'Berlin'", 3, "Europe/Berlin"},
		{"[data]\ntest_from = '01/02/2024'", 2, "such as 2024-06-30"},
		{"[data]\ntest_from = 2024-01-02T12:00:00", 2, "such as 2024-06-30"},
		{"[data]\ndecimal = ','", 2, `"point", "comma"`},
		{"\n[series.p]", 2, "series.p.known is missing"},
		{"[series.p]\nknown = 'live'\npublished_at = '13:00'", 3, "day-ahead"},
		{"[series.p]\nknown = 'live'\nreadings = 'total'", 3, `"counter"`},
		{"[series.p]\nknown = 'live'\nstep_minutes = 7", 3, "divide an hour"},
		{"[series.'a/b']\nknown = 'live'", 1, "names a topic"},
		{"kind = plant\nkind = 'b'", 1, "in quotes"},
		{"kind = “plant”", 1, "straight quotes"},
		{"# K\xf6ln", 1, "save the file as UTF-8"},
		{"[pump]\npower_kw = 0,9", 2, "0.5"},
		{"[pump]\npower_kw = 5 kW", 2, "number alone"},
		{"[pump]\nspare = True", 2, "lower case"},
		{"[data]\ntest_from = 31.03.2024", 2, "2024-06-30"},
		{"[series.p]\nfile = \"C:\\Users\"", 2, "single quotes"},
		{"\n" + strings.Repeat("a.", 1e5) + "a = 1", 2, "limit of 16 levels"},
		{"a = " + strings.Repeat("[", 20) + strings.Repeat("]", 20), 1, "limit of 16 levels"},
		{"[" + strings.Repeat("a", 2000) + "]", 1, "limit of 1024 bytes"},
		{manyKeys.String(), maxKeys + 1, "more keys than the limit"},
	} {
		_, err := parsePlant(c.text)
		if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("s.toml:%d: ", c.line)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.50q: got %v, want line %d and %q", c.text, err, c.line, c.want)
		}
	}
}

func TestSet(t *testing.T) {
	p, err := parsePlant(plantSpec, "pump.Power_kW = 7", "data.timezone=Asia/Tokyo", "tank.Köln.litres=3", "train.epochs=20")
	if err != nil || p.Pump.PowerKW != 7 || p.Zone().String() != "Asia/Tokyo" || p.Tank[0].Litres != 3 || *p.Train.Epochs != 20 {
		t.Errorf("got %+v (%v)", p, err)
	}
	for assignment, want := range map[string]string{
		"pump.stage=1": "the nearest is pump.stages", "pump.stages=0,5": "whole number", "tank.2.litres=1": "no section", "pump": "key=value",
	} {
		if _, err := parsePlant(plantSpec, assignment); err == nil || !strings.HasPrefix(err.Error(), "--set "+assignment) || !strings.Contains(err.Error(), want) {
			t.Errorf("--set %s: got %v, want %q", assignment, err, want)
		}
	}
}

func TestDraftKeepsUsersTextAsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var draft Draft
		draft.Comment("%s", text)
		draft.Section("series", text)
		draft.Key("where", map[string]string{text: text}, text)
		draft.Hint(text, []string{text}, text)
		draft.Entry("tank")
		draft.Key("litres", 1e21, "")
		var got plant
		d, err := Parse("draft", []byte(draft.String()))
		if err == nil {
			err = d.Decode(&got)
		}
		if err != nil || !reflect.DeepEqual(got.Series, map[string]Series{text: {Where: Where{text: {text}}}}) || got.Tank[0].Litres != 1e21 {
			t.Fatalf("%s\nreads as %+v (%v)", draft.String(), got, err)
		}
	})
}

func FuzzSpec(f *testing.F) {
	f.Add(plantSpec, "pump.stages=3")
	f.Add("tank = [{name = 'a', litres = 1e3}]\npump.curve = [[1, 2.5], []]\n[data]\nwhere = {a = 1}", "tank.a.litres=2")
	f.Fuzz(func(t *testing.T, text, assignment string) {
		_, err := parsePlant(text, assignment)
		if err != nil && !strings.HasPrefix(err.Error(), "s.toml") && !strings.HasPrefix(err.Error(), "--set") {
			t.Fatalf("the error names no place: %v", err)
		}
	})
}
