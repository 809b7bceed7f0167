package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// Days shows the slots of one day, and lets the reader choose which. The page
// holds every day, compressed, with values to about three digits. Without
// scripts it shows the first choice alone.
type Days struct {
	Zone *time.Location
	// Starts and Ends bound the slots in Unix seconds, oldest first. There may be gaps.
	Starts, Ends []int64
	Panels       []Panel
	// Captions go with the days, by their date as time.DateOnly has it.
	Captions map[string]string
	// Choices are days that get a button. The page opens on the first.
	Choices []Choice
}

// Panel is one of a day's charts. Its series have no X, and one Y for each slot. Steps and Stack show a value
// during the slot, and a Line shows a value at the slot's end.
type Panel struct {
	Title, Unit string
	Series      []Series
	// Range is on the axis every day, so that days can be compared.
	Range []float64
	// Tall doubles the height.
	Tall bool
}

// Choice is a day worth a look, with its date as time.DateOnly has it.
type Choice struct{ Label, Date string }

// day is a day's cells from midnight to midnight: its slots, and the gaps between them.
type day struct {
	date  string
	edges []float64
	// slots holds each cell's slot, or -1 for a gap. before is the slot that ends the previous day.
	slots  []int
	before int
}

func (d Days) split() []day {
	var days []day
	for i := 0; i < len(d.Starts); {
		start := time.Unix(d.Starts[i], 0).In(d.Zone)
		at := series.Midnight(start, 0).Unix()
		end := series.Midnight(start, 1).Unix()
		today := day{date: start.Format(time.DateOnly), edges: []float64{float64(at)}, before: -1}
		if i > 0 && d.Ends[i-1] >= at {
			today.before = i - 1
		}
		extend := func(slot int, to int64) {
			if to > at {
				today.slots = append(today.slots, slot)
				today.edges = append(today.edges, float64(to))
				at = to
			}
		}
		for ; i < len(d.Starts) && d.Starts[i] < end; i++ {
			extend(-1, d.Starts[i])
			extend(i, min(d.Ends[i], end))
		}
		extend(-1, end)
		days = append(days, today)
	}
	return days
}

func (d Days) chart(today day, panel Panel) Chart {
	const left = 52 // the same for all, so that their times line up
	chart := Chart{Title: panel.Title, YLabel: panel.Unit, Zone: d.Zone, Short: !panel.Tall, left: left}
	for _, s := range panel.Series {
		slots := today.slots
		all := s.Y
		if s.Mark == Line {
			slots = append([]int{today.before}, slots...)
		}
		s.X = today.edges
		s.Y = make([]float64, len(slots))
		for i, slot := range slots {
			s.Y[i] = math.NaN()
			if slot >= 0 {
				s.Y[i] = all[slot]
			}
		}
		chart.Series = append(chart.Series, s)
	}
	chart.alsoY = slices.Clone(panel.Range)
	if !slices.ContainsFunc(chart.Series, func(s Series) bool { return slices.ContainsFunc(s.Y, finite) }) {
		chart.alsoY = append(chart.alsoY, 0) // the script needs a frame to draw the other days in
	}
	return chart
}

// HTML implements Block.
func (d Days) HTML() (template.HTML, error) {
	days := d.split()
	if len(days) == 0 {
		return "", errors.New("there are no days to show")
	}
	shown := days[0]
	if len(d.Choices) > 0 {
		i := slices.IndexFunc(days, func(today day) bool { return today.date == d.Choices[0].Date })
		shown = days[max(i, 0)]
	}
	var charts []Chart
	for _, panel := range d.Panels {
		charts = append(charts, d.chart(shown, panel))
	}
	packed, err := d.pack(days)
	if err != nil {
		return "", err
	}
	script, err := assets.ReadFile("assets/days.js")
	if err != nil {
		return "", err
	}
	return render("days", map[string]any{
		"Date": shown.date, "First": days[0].date, "Last": days[len(days)-1].date, "Caption": d.Captions[shown.date],
		"Choices": d.Choices, "Charts": charts, "Packed": packed, "Script": template.JS(script),
	})
}

// packedDay is what days.js draws, under the same names. Runs of numbers are
// stored as each one's difference from the one before, which compresses well.
type packedDay struct {
	Date, Caption string
	// Seconds holds each edge's elapsed time since midnight, and Clock its local time of day.
	Seconds, Clock []any
	Ticks          []placedTick
	Panels         []packedPanel
}

type packedPanel struct {
	Low, High float64
	Ticks     []placedTick
	// Series count in units of 10 to the Power.
	Power  int
	Series [][]any
}

// pack returns the days as JSON, in gzip and then base64.
func (d Days) pack(days []day) (string, error) {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	encoder := json.NewEncoder(zipper)
	for _, today := range days {
		if err := encoder.Encode(d.packDay(today)); err != nil {
			return "", err
		}
	}
	err := zipper.Close()
	return base64.RawURLEncoding.EncodeToString(out.Bytes()), err
}

func (d Days) packDay(today day) packedDay {
	var seconds, clock []float64
	for _, edge := range today.edges {
		seconds = append(seconds, edge-today.edges[0])
		clock = append(clock, series.SinceMidnight(time.Unix(int64(edge), 0).In(d.Zone)).Seconds())
	}
	packed := packedDay{Date: today.date, Caption: d.Captions[today.date], Seconds: differences(seconds, 0), Clock: differences(clock, 0)}
	for _, panel := range d.Panels {
		chart := d.chart(today, panel)
		x, y, _ := chart.axes(chart.Series)
		packed.Ticks = placeTicks(x, false)
		p := packedPanel{Low: y.low, High: y.high, Ticks: placeTicks(y, true), Power: int(math.Floor(math.Log10((y.high - y.low) / 200)))}
		for _, s := range chart.Series {
			p.Series = append(p.Series, differences(s.Y, p.Power))
		}
		packed.Panels = append(packed.Panels, p)
	}
	return packed
}

// differences rounds values to units of 10 to the power. A gap is nil.
func differences(values []float64, power int) []any {
	steps := make([]any, len(values))
	unit := math.Pow10(power)
	last := int64(0)
	for i, v := range values {
		if drawable(v, false) {
			rounded := int64(math.Round(v / unit))
			steps[i] = rounded - last
			last = rounded
		}
	}
	return steps
}
