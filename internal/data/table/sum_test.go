package table

import (
	"reflect"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestSums(t *testing.T) {
	const registers = "time,register,x\n" +
		"2024-01-02T06:00Z,night,1\n2024-01-02T06:00Z,out,0\n2024-01-02T06:30Z,night,2\n2024-01-02T06:30Z,out,0\n" +
		"2024-01-02T07:00Z,day,3\n2024-01-02T07:00Z,out,1\n2024-01-02T07:30Z,day,4\n2024-01-02T07:30Z,out,\n"
	const both = "time,register,x\n2024-01-02T06:00Z,day,1\n2024-01-02T06:00Z,night,1\n"
	dayAndNight := spec.Where{"register": {"day", "night"}}
	checkReads(t, map[string]readCase{
		"registers take turns": {text: registers, series: spec.Series{Readings: "energy", Where: dayAndNight},
			want: "01-02 06:00+30=2, 01-02 06:30+30=4, 01-02 07:00+30=6, 01-02 07:30+30=8"},
		"less a register with a gap": {text: registers, series: spec.Series{Readings: "energy", Where: dayAndNight, Subtract: []spec.Term{{Where: spec.Where{"register": {"out"}}}}},
			want: "01-02 06:00+30=2, 01-02 06:30+30=4, 01-02 07:00+30=4"},
		"equal registers both count": {text: both, series: spec.Series{Readings: "energy", Where: dayAndNight}, want: "01-02 06:00+60=2"},
		"prices are not added":       {text: both + "2024-01-02T07:00Z,day,1\n2024-01-02T07:00Z,night,2\n", series: spec.Series{Where: dayAndNight}, want: "two values"},
		"counters, one of them reset": {text: "time,x,y\n2024-01-02T06:00Z,100,50\n2024-01-02T07:00Z,101,52\n2024-01-02T08:00Z,102,1\n",
			series: spec.Series{Readings: "counter", StepMinutes: 60, Add: []spec.Term{{Column: "y"}}}, want: "01-02 06:00+60=3, 01-02 07:00+60=2"},
	})
}

func TestDeclaredSumSurvivesTheSpec(t *testing.T) {
	files, err := Open(save(t,
		"time,in (kWh),out (kWh)\n2024-01-02T06:00Z,1,0.5\n2024-01-02T06:30Z,2,0\n",
		"period end,pv (Wh)\n2024-01-02T06:15Z,250\n2024-01-02T06:30Z,500\n2024-01-02T06:45Z,0\n"), inUTC)
	must(t, err)
	declared, err := files.Declare("load", spec.Series{Column: "in (kWh)", Add: []spec.Term{{Column: "pv (Wh)", Scale: 0.001}}, Subtract: []spec.Term{{Column: "out (kWh)"}}})
	must(t, err)
	var draft spec.Draft
	draft.Key("column", declared.Column, "")
	draft.Key("unit", declared.Unit, "")
	draft.SeriesKeys(declared)
	document, err := spec.Parse("spec", []byte(draft.String()))
	must(t, err)
	var written spec.Series
	must(t, document.Decode(&written))
	if !reflect.DeepEqual(written, declared) {
		t.Errorf("%s gives %+v, want %+v", &draft, written, declared)
	}
	got, err := files.Series("load", written)
	must(t, err)
	if brief(got.Points()) != "01-02 06:00+15=2, 01-02 06:15+15=3, 01-02 06:30+15=4" {
		t.Errorf("got %s", brief(got.Points()))
	}
}
