package energy_test

import (
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestAnUpdateKeepsTheAssetsAndTheirLimits(t *testing.T) {
	const site = `kind = "battery"
[series.load]
known = "live"
[tariff]
currency = "EUR"
import.fixed_per_kwh = 0.3
export.fixed_per_kwh = 0
[inverter]
limit_kw = 7
[tank]
litres = 300
min_c = 45
max_c = 60
heater_kw = 3
[car]
max_kw = 7
controlled = false
`
	changed := func(old, replacement string) problem.Problem {
		document, err := spec.Parse("site.toml", []byte(strings.Replace(site, old, replacement, 1)))
		if err != nil {
			t.Fatal(err)
		}
		p, err := model.ParseProblem(document)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	running := changed("", "")
	for _, c := range [][3]string{
		{"max_c = 60", "max_c = 55", ""},
		{"litres = 300", "litres = 280", ""},
		{"max_c = 60", "max_c = 80", "range of temperatures"},
		{"heater_kw = 3", "heater_kw = 3\nmin_kw = 0", "min_kw"},
		{"max_kw = 7", "max_kw = 7.4", "greatest power"},
		{"controlled = false", "", "controlled"},
		{"limit_kw = 7", "limit_kw = 8", "inverter.limit_kw"},
		{"[car]", "[car]\nname = 'van'", `lacks the site's car "car"`},
		{"[car]", "[[car]]\nname = 'van'\nmax_kw = 3\n[[car]]", `a car "van", which the site lacks`},
	} {
		err := changed(c[0], c[1]).(problem.Plant).MayReplace(running, running, message.SiteLimits{})
		if (err == nil) != (c[2] == "") || err != nil && !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gives %v, want %q", c[1], err, c[2])
		}
	}
	narrowed := changed("max_c = 60", "max_c = 55")
	if err := running.(problem.Plant).MayReplace(narrowed, running, message.SiteLimits{}); err != nil {
		t.Errorf("going back to the configured limits gives %v", err)
	}
}
