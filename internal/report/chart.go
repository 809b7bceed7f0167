package report

import (
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"time"
)

// Mark is how a series is drawn.
type Mark int

// Steps, Bars and Stack hold Y[i] from X[i] to X[i+1], so they have one more X than Y.
// The bars of several series stand side by side. Those of Stack stand on one another,
// the positive values above 0 and the negative ones below. A dashed one is drawn faintly.
const (
	Line Mark = iota
	Dots
	Steps
	Bars
	Stack
)

// Series is one entry of a chart's legend. Its colour follows from its place in
// the chart. A value that is not finite leaves a gap.
type Series struct {
	Name string
	Mark Mark
	// X is 0, 1, 2, ... when nil.
	X, Y   []float64
	Dashed bool
	// Dotted marks each point of a line.
	Dotted bool
	// Band is shaded behind the series, from left to right.
	Band []Range
}

// Range is how far a band reaches at one X.
type Range struct{ X, Low, High float64 }

// Chart is a plot. Long series are thinned to what a screen can show.
type Chart struct {
	Title, XLabel, YLabel string
	Series                []Series
	// Categories makes it a chart of horizontal bars, with a group for each
	// category, a bar for each series' Y, and YLabel as their unit.
	Categories []string
	// Zone makes X a time, as Seconds gives it.
	Zone       *time.Location
	LogX, LogY bool
	// Diagonal gives both axes the same range, and draws y = x.
	Diagonal bool
	// Short halves the height, for charts that are stacked.
	Short bool

	// alsoY holds values that the y axis must include. left is the least width for its labels, in pixels.
	alsoY []float64
	left  int
}

// Seconds returns times as the X of a chart with a Zone.
func Seconds(times []time.Time) []float64 {
	seconds := make([]float64, len(times))
	for i, t := range times {
		seconds[i] = float64(t.Unix())
	}
	return seconds
}

// Histogram returns the chart of how the finite values are spread.
func Histogram(title, xLabel string, values []float64) Chart {
	chart := Chart{Title: title, XLabel: xLabel, YLabel: "count"}
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !drawable(v, false) })
	if len(values) == 0 {
		return chart
	}
	low, high := spread(slices.Min(values), slices.Max(values))
	width := roundStep((high - low) / min(max(2*math.Sqrt(float64(len(values))), 5), 50))
	first := math.Floor(low / width)
	counts := make([]float64, int(math.Floor(high/width)-first)+1)
	for _, v := range values {
		// A value that is too small to draw counts as 0, even if it is negative.
		counts[max(0, int(math.Floor(v/width)-first))]++
	}
	edges := make([]float64, len(counts)+1)
	for i := range edges {
		edges[i] = (first + float64(i)) * width
	}
	chart.Series = []Series{{Mark: Bars, X: edges, Y: counts}}
	return chart
}

// HTML implements Block.
func (c Chart) HTML() (template.HTML, error) {
	d, err := c.draw()
	if err != nil {
		return "", err
	}
	return render("chart", d)
}

// WriteSVG writes the chart as a file of its own, dark on white.
func (c Chart) WriteSVG(w io.Writer) error {
	d, err := c.draw()
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "svg", newSheet(d))
}

// filled returns the series with default X values filled in, or an error if one has the wrong length.
func (c Chart) filled() ([]Series, error) {
	all := slices.Clone(c.Series)
	for i, s := range all {
		want := len(s.Y)
		if want > 0 && (s.Mark == Steps || s.Mark == Bars || s.Mark == Stack) {
			want++
		}
		switch {
		case c.Categories != nil && len(s.Y) != len(c.Categories):
			return nil, fmt.Errorf("chart %q: series %q has %d values for %d categories", c.Title, s.Name, len(s.Y), len(c.Categories))
		case s.X == nil || want == 0:
			all[i].X = make([]float64, want)
			for j := range want {
				all[i].X[j] = float64(j)
			}
		case len(s.X) != want:
			return nil, fmt.Errorf("chart %q: series %q has %d X and needs %d", c.Title, s.Name, len(s.X), want)
		}
	}
	return all, nil
}
