package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// maxDots is how many dots of a series are drawn.
const maxDots = 2000

// point is in canvas units, from the top left.
type point struct{ x, y int }

func onCanvas(x, y float64) point {
	return point{int(math.Round(x * canvas)), int(math.Round((1 - y) * canvas))}
}

func box(left, right, bottom, top float64) string {
	from := onCanvas(left, bottom)
	to := onCanvas(right, top)
	return fmt.Sprintf("M%d %dH%dV%dH%dz", from.x, from.y, to.x, to.y, from.x)
}

// trace returns the SVG path of a series that is not made of bars.
func trace(s Series, x, y axis) string {
	var path strings.Builder
	var run []point
	flush := func() {
		for i, p := range thin(run) {
			if i == 0 {
				fmt.Fprintf(&path, "M%d %dh0", p.x, p.y) // a lone point shows as its round cap
			} else {
				fmt.Fprintf(&path, "L%d %d", p.x, p.y)
			}
		}
		run = run[:0]
	}
	stride := 1
	if s.Mark == Dots {
		stride = max(1, (len(s.Y)+maxDots-1)/maxDots)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for first := 0; first < len(s.Y); first += stride {
		i := min(first+random.IntN(stride), len(s.Y)-1) // an even stride could always hit the same hour
		if !drawable(s.X[i], x.log) || !drawable(s.Y[i], y.log) {
			flush()
			continue
		}
		run = append(run, onCanvas(x.place(s.X[i]), y.place(s.Y[i])))
		if s.Mark == Steps && drawable(s.X[i+1], x.log) {
			run = append(run, onCanvas(x.place(s.X[i+1]), y.place(s.Y[i])))
		}
		if s.Mark == Dots {
			flush()
		}
	}
	flush()
	return path.String()
}

// outline returns the SVG path along a band's top, and back along its bottom.
func outline(band []Range, x, y axis) string {
	var top, bottom string
	for _, r := range band {
		if drawable(r.X, x.log) && drawable(r.Low, y.log) && drawable(r.High, y.log) {
			high := onCanvas(x.place(r.X), y.place(r.High))
			low := onCanvas(x.place(r.X), y.place(r.Low))
			top += fmt.Sprintf("%d %d ", high.x, high.y)
			bottom = fmt.Sprintf("%d %d ", low.x, low.y) + bottom
		}
	}
	if top == "" {
		return ""
	}
	return "M" + top + bottom + "z"
}

// thin keeps the first, lowest, highest and last of the points that share a
// column of the screen, which draws the same picture.
func thin(points []point) []point {
	const column = 3
	var kept []point
	for start := 0; start < len(points); {
		low := start
		high := start
		end := start
		for ; end < len(points) && points[end].x/column == points[start].x/column; end++ {
			if points[end].y < points[low].y {
				low = end
			}
			if points[end].y > points[high].y {
				high = end
			}
		}
		for _, i := range []int{start, min(low, high), max(low, high), end - 1} {
			if len(kept) == 0 || kept[len(kept)-1] != points[i] {
				kept = append(kept, points[i])
			}
		}
		start = end
	}
	return kept
}
