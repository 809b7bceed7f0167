package report

import "strings"

// layer is where each value of a stacked series starts and ends on the y axis.
type layer struct{ from, to []float64 }

// stack returns a layer for each series. It is empty unless the series' mark is Stack.
func stack(all []Series) []layer {
	layers := make([]layer, len(all))
	var below, above []float64
	for i, s := range all {
		if s.Mark != Stack {
			continue
		}
		more := make([]float64, max(0, len(s.Y)-len(above)))
		below = append(below, more...)
		above = append(above, more...)
		for j, value := range s.Y {
			edge := &above[j]
			if value < 0 {
				edge = &below[j]
			}
			layers[i].from = append(layers[i].from, *edge)
			if drawable(value, false) {
				*edge += value
			}
			layers[i].to = append(layers[i].to, *edge)
		}
	}
	return layers
}

func (l layer) path(edges []float64, x, y axis) string {
	var path strings.Builder
	for j, from := range l.from {
		if l.to[j] != from && drawable(edges[j], x.log) && drawable(edges[j+1], x.log) {
			path.WriteString(box(x.place(edges[j]), x.place(edges[j+1]), y.place(from), y.place(l.to[j])))
		}
	}
	return path.String()
}
