package report

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

// A drawing stretches to any width without stretching its text: labels are
// placed in percent, and shapes on a square of canvas units that is scaled to fit.
const canvas = 2000

// narrowPlot is a plot's width on a phone, in pixels.
const narrowPlot = 250

// colours is the number of series colours in the style sheet.
const colours = 8

type drawing struct {
	Title, XLabel, YLabel string
	// Height is the plot's, and Left the room for its labels, in pixels.
	Height, Left   int
	Legend         []legendEntry
	XTicks, YTicks []placedTick
	// Labels are the names and values of horizontal bars.
	Labels []placedLabel
	Shapes []shape
	// TimeTicks aligns each label to start at its tick, as the period that it names does.
	TimeTicks, Diagonal, Empty bool
}

type legendEntry struct{ Name, Class string }

type placedTick struct {
	Percent, Label string
	// Minor ticks lose their label on a narrow screen.
	Minor, Zero bool
}

type placedLabel struct {
	Text string
	// Y is in pixels. A Value is set to the right of the plot.
	Y     int
	Value bool
}

type shape struct{ Class, Path, Tip string }

func (s Series) class(index int) string {
	class := fmt.Sprintf("c%d %s", index%colours, [...]string{Line: "line", Dots: "dots", Steps: "line", Bars: "bar", Stack: "stack"}[s.Mark])
	if s.Dashed {
		class += " dashed"
	}
	return class
}

func (c Chart) draw() (drawing, error) {
	all, err := c.filled()
	if err != nil {
		return drawing{}, err
	}
	d := drawing{Title: c.Title, XLabel: c.XLabel, YLabel: c.YLabel, Height: 240, Diagonal: c.Diagonal}
	for i := range all {
		if c.Categories != nil {
			all[i].Mark = Bars
		}
		if all[i].Name != "" {
			d.Legend = append(d.Legend, legendEntry{all[i].Name, all[i].class(i)})
		}
	}
	if c.Categories != nil {
		d.addCategories(c.Categories, all)
		return d, nil
	}
	if c.Short {
		d.Height /= 2
	}
	x, y, ok := c.axes(all)
	d.Empty = !ok
	if d.Empty {
		return d, nil
	}
	d.XTicks = placeTicks(x, false)
	d.YTicks = placeTicks(y, true)
	d.TimeTicks = c.Zone != nil
	d.Left = max(44, c.left)
	for _, t := range y.ticks {
		d.Left = max(d.Left, 10+textWidth(t.label))
	}
	d.addShapes(c, all, x, y)
	return d, nil
}

// textWidth is about how many pixels a label takes.
func textWidth(text string) int { return 7 * utf8.RuneCountInString(text) }

func (c Chart) axes(all []Series) (x, y axis, ok bool) {
	across := extent{log: c.LogX}
	up := extent{log: c.LogY}
	up.include(c.alsoY...)
	for _, s := range all {
		across.include(s.X...)
		up.include(s.Y...)
		for _, r := range s.Band {
			up.include(r.Low, r.High)
		}
	}
	for _, layer := range stack(all) {
		up.include(layer.from...)
		up.include(layer.to...)
	}
	if !across.seen || !up.seen {
		return x, y, false
	}
	if slices.ContainsFunc(all, func(s Series) bool { return s.Mark == Bars }) {
		up.include(0)
	}
	if c.Diagonal {
		up.include(across.low, across.high)
	}
	ySteps := 6.0
	if c.Short {
		ySteps = 5
	}
	y = numberAxis(up, ySteps, true)
	switch {
	case c.Diagonal:
		x = y
	case c.Zone != nil:
		steps := 8.5
		if all[0].Mark == Bars {
			steps = min(steps, 1.4*float64(len(all[0].Y))) // no ticks inside a bar
		}
		x = timeAxis(across, c.Zone, max(steps, 1))
		last := len(x.ticks) - 1
		if last > 0 && (1-x.place(x.ticks[last].value))*narrowPlot+20 < float64(textWidth(x.ticks[last].label)) {
			x.ticks[last].label = "" // it would run off the edge
		}
	case !c.LogX && whole(all):
		x = numberAxis(across, min(8, max(1, across.high-across.low)), false) // there is no epoch 1.5
	default:
		x = numberAxis(across, 8, false)
	}
	return x, y, true
}

// whole reports whether every X is a whole number.
func whole(all []Series) bool {
	return !slices.ContainsFunc(all, func(s Series) bool {
		return slices.ContainsFunc(s.X, func(x float64) bool { return x != math.Trunc(x) })
	})
}

func placeTicks(a axis, upward bool) []placedTick {
	room := 0
	for _, t := range a.ticks {
		room += textWidth(t.label) + 12
	}
	zero := max(0, slices.IndexFunc(a.ticks, func(t tick) bool { return t.value == 0 }))
	placed := make([]placedTick, len(a.ticks))
	for i, t := range a.ticks {
		at := a.place(t.value)
		if upward {
			at = 1 - at
		}
		placed[i] = placedTick{
			Percent: fmt.Sprintf("%.2f%%", 100*at), Label: t.label,
			Minor: !upward && room > narrowPlot && i%2 != zero%2, Zero: t.value == 0,
		}
	}
	return placed
}

func (d *drawing) addShapes(c Chart, all []Series, x, y axis) {
	groupSize := 0
	for _, s := range all {
		if s.Mark == Bars {
			groupSize++
		}
	}
	nth := 0
	layers := stack(all)
	// Backwards, so that the first series lies on top.
	for i, s := range slices.Backward(all) {
		if s.Mark == Stack {
			d.Shapes = append(d.Shapes, shape{Class: s.class(i), Path: layers[i].path(s.X, x, y)})
			continue
		}
		if s.Mark != Bars {
			d.addTrace(s, i, x, y)
			continue
		}
		nth++
		base := 0.0
		if !y.log {
			base = y.place(0)
		}
		for j, v := range s.Y {
			if !drawable(v, y.log) || !drawable(s.X[j], x.log) || !drawable(s.X[j+1], x.log) {
				continue
			}
			from := x.place(s.X[j])
			to := x.place(s.X[j+1])
			width := 0.86 * (to - from) / float64(groupSize)
			left := from + 0.07*(to-from) + float64(groupSize-nth)*width
			d.Shapes = append(d.Shapes, shape{s.class(i), box(left, left+width, base, y.place(v)), tip(s.Name, v, c.YLabel)})
		}
	}
}

func (d *drawing) addTrace(s Series, index int, x, y axis) {
	if len(s.Band) > 0 {
		d.Shapes = append(d.Shapes, shape{Class: fmt.Sprintf("c%d band", index%colours), Path: outline(s.Band, x, y)})
	}
	d.Shapes = append(d.Shapes, shape{Class: s.class(index), Path: trace(s, x, y)})
	if s.Dotted {
		s.Mark = Dots
		d.Shapes = append(d.Shapes, shape{Class: s.class(index) + " points", Path: trace(s, x, y)})
	}
}

func (d *drawing) addCategories(categories []string, all []Series) {
	const name, bar, gap = 20, 15, 6 // pixels
	values := extent{}
	for _, s := range all {
		values.include(s.Y...)
	}
	d.Empty = !values.seen
	if d.Empty {
		return
	}
	values.include(0)
	x := numberAxis(values, 6, false)
	group := name + bar*len(all) + gap
	d.Height = group * len(categories)
	d.Left = 6
	d.XTicks = placeTicks(x, false)
	d.XLabel = d.YLabel
	d.YLabel = ""
	decimals := Decimals(values.low, values.high)
	for i, category := range categories {
		d.Labels = append(d.Labels, placedLabel{Text: category, Y: i*group + name - 5})
		for j, s := range all {
			top := i*group + name + j*bar
			d.Labels = append(d.Labels, placedLabel{Text: Fixed(s.Y[i], decimals), Y: top + bar - 4, Value: true})
			if drawable(s.Y[i], false) {
				height := float64(d.Height)
				path := box(x.place(0), x.place(s.Y[i]), 1-float64(top)/height, 1-float64(top+bar-2)/height)
				d.Shapes = append(d.Shapes, shape{s.class(j), path, tip(s.Name, s.Y[i], d.XLabel)})
			}
		}
	}
}

// Right is the room to the right of the plot, in pixels.
func (d drawing) Right() int {
	room := 20
	for _, l := range d.Labels {
		if l.Value {
			room = max(room, 10+textWidth(l.Text))
		}
	}
	return room
}

func tip(name string, v float64, unit string) string {
	if name != "" {
		name += ": "
	}
	if v == math.Trunc(v) {
		return name + Fixed(v, 0) + " " + unit
	}
	return name + Number(v) + " " + unit
}

// sheet lays a drawing out on an SVG file, in pixels.
type sheet struct {
	Drawing                       drawing
	Width, Height, Top, PlotWidth int
	Legend                        []sheetEntry
}

type sheetEntry struct {
	legendEntry
	X, Y int
}

func newSheet(d drawing) sheet {
	const width, margin, line = 720, 16, 20
	if d.Labels == nil {
		d.Height += d.Height / 4
	}
	d.Left += margin
	s := sheet{Drawing: d, Width: width, PlotWidth: width - d.Left - d.Right() - margin}
	x := margin
	y := 2*line + 6
	for _, entry := range d.Legend {
		size := 50 + textWidth(entry.Name)
		if x > margin && x+size > width {
			x = margin
			y += line
		}
		s.Legend = append(s.Legend, sheetEntry{entry, x, y})
		x += size
	}
	s.Top = y + 2*line
	s.Height = s.Top + d.Height + 52
	return s
}
