package size

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestValuesMayHoldCommas(t *testing.T) {
	axes, err := ParseAxes([]string{` a.b, c = 1, [2,3] ,{x=4,y="5,\"}"},'6,7'`}, []float64{0.5})
	want := []Axis{
		{keys: []string{"a.b", "c"}, values: []string{"1", "[2,3]", `{x=4,y="5,\"}"}`, "'6,7'"}},
		{keys: powerKeys, values: []string{"0.5"}, hours: true},
	}
	if err != nil || !reflect.DeepEqual(axes, want) {
		t.Errorf("got %+v, %v", axes, err)
	}
}

func TestBadAxes(t *testing.T) {
	var many []string
	for i := range 70 {
		many = append(many, fmt.Sprintf("key%d=1,2", i))
	}
	for _, c := range []struct {
		vary  []string
		hours []float64
		want  string
	}{
		{[]string{"a=1,,2"}, nil, "want a key and its values"},
		{[]string{"=1"}, nil, "want a key and its values"},
		{[]string{"a=1,2,1"}, nil, "1 is given twice"},
		{[]string{"a=1", "A=2"}, nil, "a is varied twice"},
		{[]string{"battery.charge_kw=1,2"}, []float64{2}, "--hours sets battery.charge_kw"},
		{nil, []float64{0}, "--hours: 0 is not from"},
		{many, nil, "more than 1000 combinations"},
	} {
		_, err := ParseAxes(c.vary, c.hours)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v %v: got %v, want %q", c.vary, c.hours, err, c.want)
		}
	}
}
