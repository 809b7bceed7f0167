package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
)

func load(t *testing.T, text string) ([]Site, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	path := filepath.Join("west", "fleet.toml")
	if err := os.Mkdir("west", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestSitesTakeTheDefaults(t *testing.T) {
	sites, err := load(t, `
[defaults]
spec = "battery.toml"
data = ["prices.csv", "pulled/{id}.csv"]
set.battery = {capacity_kwh = 10, charge_kw = 5}
set.data.where.site = "{id}"

[[site]]
id = ["north", 17]

[[site]]
id = "it's"
spec = "/specs/{id}.toml"
data = []
model = "other.edgerule"
set = {"Battery.Capacity_kWh" = 20.5, data.test_from = 2025-01-01, tariff.days = [{a = 1}]}
`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range sites {
		got = append(got, fmt.Sprint(s.ID, " ", s.Spec, " ", s.Model, " ", s.Data, s.Set))
	}
	want := []string{
		"north west/battery.toml west/models/north.edgerule [west/prices.csv west/pulled/north.csv] [battery.capacity_kwh=10 battery.charge_kw=5 data.where.site='north']",
		"17 west/battery.toml west/models/17.edgerule [west/prices.csv west/pulled/17.csv] [battery.capacity_kwh=10 battery.charge_kw=5 data.where.site='17']",
		`it's /specs/it's.toml west/other.edgerule [] [Battery.Capacity_kWh=20.5 battery.charge_kw=5 data.test_from=2025-01-01 data.where.site="it's" tariff.days=[{a = 1}]]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "fleet.toml: site is missing",
		"[[site]]\nid='a'\n[[site]]\nspec='x'":   "fleet.toml:3: site.2.id is missing",
		"[[site]]\nid='a'\ndat='x'":              "fleet.toml:3: site.1.dat is not a known key; the nearest is site.1.data",
		"[[site]]\nid='a'\n[[site]]\nid='A'":     `fleet.toml:4: site.2.id lists "A" a second time`,
		"[[site]]\nid='..'":                      "fleet.toml:2: site.1.id names a topic and files",
		"[[site]]\nid='a/b'":                     "fleet.toml:2: site.1.id names a topic and files",
		"[[site]]\nid=['a','b']\nmodel='m'":      "fleet.toml:3: site.1.model is west/m for both a and b",
		"[[site]]\nid='a'\nset=['train.seed=1']": "fleet.toml:3: site.1.set must be a section",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestABadOverrideNamesTheManifestsLine(t *testing.T) {
	document, err := spec.ReadFile("../../examples/market-battery.toml")
	if err != nil {
		t.Fatal(err)
	}
	sites, err := load(t, "[[site]]\nid = 'a'\nset.battery.charge_kw = 3\nset.battery.capacity = 5\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, assignment := range sites[0].Set {
		if err := document.Set(assignment); err != nil {
			t.Fatal(err)
		}
	}
	_, err = model.ParseProblem(document)
	if err, want := sites[0].Locate(err), "west/fleet.toml:4: battery.capacity is not a known key"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
