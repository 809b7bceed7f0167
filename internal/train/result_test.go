package train

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/report"
)

func TestAResultIsWrittenInEachForm(t *testing.T) {
	result := &Result{
		Summary: struct{ Cost int }{3},
		Terminal: []report.Block{
			report.Text("two days"),
			report.Table{Header: []string{"", "cost"}, Rows: [][]string{{"Käse\x1b", "3"}, {"b", "12.25"}}},
			report.Table{Header: []string{"no rows"}},
			report.Text("one"),
			report.Text("two"),
			report.Text(""),
			report.Text("three"),
		},
		Decisions: Decisions{TimeColumn: "date", Times: []string{"2025-01-01"}, Columns: []string{"=a", "b,c"}, Rows: [][]float64{{math.Copysign(0, -1), 0.5}}},
	}
	result.AddKey("more", true)

	var table, decisions strings.Builder
	object, err := json.Marshal(result)
	if err != nil || result.WriteTable(&table) != nil || result.Decisions.WriteCSV(&decisions) != nil {
		t.Fatal("cannot write the result: ", err)
	}
	for got, want := range map[string]string{
		string(object):     `{"Cost":3,"more":true}`,
		table.String():     "two days\n\n         cost\nKäse        3\nb       12.25\n\none\ntwo\n\nthree\n",
		decisions.String(): "date,'=a,\"b,c\"\n2025-01-01,0,0.5\n",
	} {
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
