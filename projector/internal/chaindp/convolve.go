package chaindp

import "math"

// A tilt adds slope + curvature*X to each slope of a curve.
type tilt struct{ slope, curvature float64 }

func (t tilt) vertex(x, slope float64) Vertex { return Vertex{x, slope + (t.slope + t.curvature*x)} }

// convolve writes the derivative of y -> min over e of cost(e) + ahead(y+e), tilted,
// and returns its length, at most len(ahead)+len(cost). At the minimum the two
// slopes cancel, so this subtracts the curves' X at opposite slopes.
//
// Turns, unless nil, gets for each vertex of cost the y at which it is the best e, or NaN if others may be as good.
func convolve(dst, ahead, cost curve, t tilt, turns []float64) int {
	i := 0
	added := 0
	prev := Vertex{-cost.right(), -cost[len(cost)-1].Slope}
	for j := len(cost) - 1; j >= 0; j-- {
		next := Vertex{-cost[j].X, -cost[j].Slope}
		out := dst[added:][:len(ahead)]
		if next.X == prev.X {
			for ; uint(i) < uint(len(ahead)) && ahead[i].Slope < next.Slope; i++ {
				out[i] = t.vertex(ahead[i].X+prev.X, ahead[i].Slope)
			}
		} else if i < len(ahead) && ahead[i].Slope < next.Slope {
			rate := 0.0
			if next.Slope > prev.Slope {
				rate = (next.X - prev.X) / (next.Slope - prev.Slope)
			}
			for ; uint(i) < uint(len(ahead)) && ahead[i].Slope < next.Slope; i++ {
				v := ahead[i]
				out[i] = t.vertex(v.X+(prev.X+rate*(v.Slope-prev.Slope)), v.Slope)
			}
		}
		at := i + added
		a := ahead[max(i, 1)-1]
		b := ahead[min(i, len(ahead)-1)]
		x := b.X
		if b.Slope == next.Slope && i < len(ahead) {
			i++
		} else {
			added++
			if a.X != b.X {
				x = a.X + (b.X-a.X)*((next.Slope-a.Slope)/(b.Slope-a.Slope))
			}
		}
		dst[at] = t.vertex(x+next.X, next.Slope)
		if turns != nil {
			turns[j] = x + next.X
			if mayTie(a.Slope, next.Slope) || mayTie(b.Slope, next.Slope) {
				turns[j] = math.NaN()
			}
		}
		prev = next
	}
	out := dst[added:][:len(ahead)]
	for ; uint(i) < uint(len(ahead)); i++ {
		out[i] = t.vertex(ahead[i].X+prev.X, ahead[i].Slope)
	}
	return len(ahead) + added
}

// mayTie is true of all slopes that netSlope takes as equal. It compares squares, which is quicker than sizes.
func mayTie(a, b float64) bool { return !((a-b)*(a-b) > 4*roundoff*roundoff*(b*b)) }

// changeAtTurn returns the best change from a level if that is one of cost's vertices, as it mostly is.
func changeAtTurn(cost curve, turns []float64, carried float64) (change float64, found bool) {
	turns = turns[:len(cost)]
	for j, turn := range turns {
		if carried < turn {
			continue
		}
		if !(carried >= turn) {
			return 0, false
		}
		return cost[j].X, j == 0 || carried == turn || cost[j-1].X == cost[j].X
	}
	return cost.right(), true
}
