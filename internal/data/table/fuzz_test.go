package table

import (
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"time,x\n2024-10-27 02:00,1\n2024-10-27 02:00,2\n2024-10-27 03:00,\n",
		"Title\n;Hours;SYS\n25-10-2020;23 - 00;1.024,50\n26-10-2020;00 - 01;-\n",
		"MTU (CET),x\n\"26/10/2025 02:45:00 (CEST) - 26/10/2025 02:00:00 (CET)\",1\n",
		"entity_id,state,last_changed\na,1,2024-03-14T12:00:00.120Z\na,unknown,2024-03-14T12:10:00Z\n",
		"date\thour\tx\n1 Mar 24\t1\t(5)\n1 Mar 24\t2\t$6\n",
		"item,2024-01-01,2024-01-08,Total\nbun,1,2,3\n",
		"date," + labels("he%d", 1, 25) + "\n2024-10-27," + labels("%d", 1, 25),
		"Year,Month,Day,Hour,Interval,x\n2024,3,31,1,1,5\n2024,3,31,1,2,5\n2024,3,31,2,1,5\n2024,3,31,24,2,5\n",
		"200,1,E1,1,E1,N1,M,kWh,60,\n300,20250301," + labels("%d", 1, 24) + ",V\n400,1,2,N\n",
		"period_end,x\n1710414000,1\n1710417600,2\n",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files, err := parse(text, inBerlin)
		if err != nil {
			return
		}
		_ = files.Describe(io.Discard)
		_, _ = files.Rows()
		_, _ = files.Price("")
		_, _ = files.Series(valueColumn, spec.Series{})
		for column := range min(len(files.sheets[0].columns), 4) {
			got, err := files.Series(strconv.Itoa(column+1), spec.Series{})
			if err != nil {
				continue
			}
			reached := int64(math.MinInt64)
			for _, p := range got.Points() {
				if p.Start < reached || p.End <= p.Start || math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
					t.Fatalf("column %d has %v after %d", column+1, p, reached)
				}
				reached = p.End
			}
		}
	})
}

func TestNumbersReadBackInAnyLocale(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cents := rapid.Int64Range(-1e12, 1e12).Draw(t, "cents")
		marks := []rune(rapid.SampledFrom([]string{".,", ",.", ", ", ".'", ",\u202f"}).Draw(t, "decimal and group marks"))
		plain := strconv.FormatFloat(float64(cents)/100, 'f', 2, 64)
		whole, fraction, _ := strings.Cut(plain, ".")
		for at := len(whole) - 3; at > oneIf(cents < 0); at -= 3 {
			whole = whole[:at] + string(marks[1]) + whole[at:]
		}
		cell := whole + string(marks[0]) + fraction
		want, _ := strconv.ParseFloat(plain, 64)
		if got, ok := parseNumber(cell, byte(marks[0])); !ok || got != want {
			t.Fatalf("%q is %v (%v), want %v", cell, got, ok, want)
		}
		if got, ok := parseNumber(cell, '.'+','-byte(marks[0])); ok {
			t.Fatalf("%q also reads with the other mark, as %v", cell, got)
		}
	})
}
