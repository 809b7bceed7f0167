package table

import (
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestAmountsWithTheirCurrency(t *testing.T) {
	points, err := read(save(t, "time;price\n2024-01-02 00:00;-1.024,5 PLN\n2024-01-02 01:00;n/e\n2024-01-02 02:00;7PLN"), inUTC, "price", spec.Series{Unit: "PLN/MWh"})
	must(t, err)
	got, want := brief(points), "01-02 00:00+60=-1024.5, 01-02 02:00+60=7"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCurrenciesAreNotMixed(t *testing.T) {
	const beside = "time,Price [Currency/MWh],Currency\n2019-11-18,180,PLN\n2019-11-19,,\n2019-11-20,42,EUR"
	for want, texts := range map[string][]string{
		`a.csv:4: values in "EUR" follow values in "PLN"; choose with data.where, as in --where Currency=EUR`: {beside},
		`b.csv:2: values in "EUR" follow values in "PLN"`:                                                     {"time,price\n2019-11-19,180 PLN", "time,price\n2019-11-20,42 EUR"},
	} {
		files, err := Open(save(t, texts...), inUTC)
		must(t, err)
		_, err = files.Series("2", spec.Series{Unit: "EUR/MWh"})
		wantError(t, err, want)
		_, err = files.Series("2", spec.Series{})
		warnings := strings.Join(files.Warnings(), "\n")
		if err != nil || !strings.Contains(warnings, want) {
			t.Errorf("without a unit: got %v and the warnings %q, want the warning %q", err, warnings, want)
		}
	}
	files, err := parse(beside, spec.Data{Where: spec.Where{"Currency": {"EUR"}}})
	must(t, err)
	if price, err := files.Price(""); err != nil || price.Unit != "EUR/MWh" {
		t.Errorf("the chosen rows are in %q (%v), want EUR/MWh", price.Unit, err)
	}
}
