package report

import (
	"math"
	"reflect"
	"testing"
)

func TestStackedSeriesPileUpOnEachSideOfZero(t *testing.T) {
	chart := Chart{Series: []Series{
		{Mark: Steps, Y: []float64{1, 1, 1}},
		{Mark: Stack, Y: []float64{2, -3, math.NaN()}},
		{Mark: Stack, Y: []float64{9, 4, -1}},
		{Mark: Stack, Y: []float64{-1, -4, -1}},
	}}
	want := []layer{{}, {[]float64{0, 0, 0}, []float64{2, -3, 0}}, {[]float64{2, 0, 0}, []float64{11, 4, -1}}, {[]float64{0, -3, -1}, []float64{-1, -7, -2}}}
	if got := stack(chart.Series); !reflect.DeepEqual(got, want) {
		t.Errorf("the layers are %v", got)
	}
	all, err := chart.filled()
	_, y, _ := chart.axes(all)
	if err != nil || y.low > -7 || y.high < 11 {
		t.Errorf("the axis runs from %v to %v: %v", y.low, y.high, err)
	}
}
