package table

import (
	"cmp"
	"encoding/csv"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/testkit/datasets"
)

func TestPortalExports(t *testing.T) {
	for _, c := range []struct{ name, column, zone string }{
		{"entsoe-spring", "Day-ahead Price [EUR/MWh]", "Europe/Berlin"},
		{"entsoe-autumn", "Day-ahead Price [EUR/MWh]", "Europe/Berlin"},
		{"entsoe-quarter-hours", "Day-ahead Price (EUR/MWh)", "Europe/Berlin"},
		{"smard", "Österreich [€/MWh]", "Europe/Berlin"},
		{"aemo", "RRP", "Australia/Brisbane"},
		{"pjm-data-miner", "total_lmp_da", "UTC"},
		{"nordpool", "Tromsø", "Europe/Berlin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files, err := Open([]string{datasets.Path(t, "exports/"+c.name+".csv")}, spec.Data{Timezone: c.zone})
			if err != nil {
				t.Fatal(err)
			}
			slots, err := files.slots(c.column, spec.Series{}, nil)
			if err != nil {
				t.Fatal(err)
			}
			for i := 1; i < len(slots); i++ {
				if slots[i-1].End != slots[i].Start {
					t.Errorf("%v is followed by %v", slots[i-1], slots[i])
				}
			}
			file, err := os.Open(datasets.Path(t, "exports/"+c.name+".expected.csv"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			want, err := csv.NewReader(file).ReadAll()
			if err != nil || len(want)-1 != len(slots) {
				t.Fatalf("got %d slots, want %d (%v)", len(slots), len(want)-1, err)
			}
			for i, p := range slots {
				value, err := strconv.ParseFloat(cmp.Or(want[i+1][1], "NaN"), 64)
				sameValue := err == nil && cmp.Compare(value, p.Value) == 0
				if time.Unix(p.Start, 0).UTC().Format(time.RFC3339) != want[i+1][0] || !sameValue {
					t.Errorf("slot %d is %v, want %v", i, p, want[i+1])
				}
			}
		})
	}
}

func TestPublicDataSets(t *testing.T) {
	zero := 0.0
	for _, c := range []struct {
		file, column string
		data         spec.Data
		series       spec.Series
		points       int
		first        string
		step         int64
	}{
		{"pjm.csv", "temp_dca", spec.Data{Timezone: "UTC"}, spec.Series{}, 52520, "2011-01-03T00:00:00Z", 3600},
		{"de.csv", "price_da", spec.Data{Timezone: "UTC"}, spec.Series{}, 41616, "2018-10-01T00:00:00Z", 3600},
		{"de.csv", "Load_DA", spec.Data{Timezone: "UTC"}, spec.Series{Missing: &zero}, 0, "2018-10-01T02:00:00Z", 3600},
		{"home.csv", "load_kw", spec.Data{}, spec.Series{}, 8736, "2021-08-01T00:00:00Z", 3600},
		{"agile.csv", "5", spec.Data{}, spec.Series{}, 61532, "2018-02-19T00:00:00Z", 1800},
		{"energinet.csv", "SpotPriceEUR", spec.Data{Where: spec.Where{"PriceArea": {"DK1"}}}, spec.Series{}, 28463, "2020-12-31T23:00:00Z", 3600},
		{"yaz.csv", "steak", spec.Data{}, spec.Series{}, 765, "2013-10-04T00:00:00Z", 86400},
	} {
		t.Run(c.file+" "+c.column, func(t *testing.T) {
			files, err := Open([]string{datasets.Path(t, c.file)}, c.data)
			if err != nil {
				t.Fatal(err)
			}
			s, err := files.Series(c.column, c.series)
			if err != nil {
				t.Fatal(err)
			}
			points := s.Points()
			if first := time.Unix(points[0].Start, 0).UTC().Format(time.RFC3339); first != c.first || c.points > 0 && len(points) != c.points {
				t.Errorf("%d points from %s, want %d from %s", len(points), first, c.points, c.first)
			}
			for _, p := range points {
				if p.End-p.Start != c.step {
					t.Fatalf("%v does not last %d s", p, c.step)
				}
			}
		})
	}
}
