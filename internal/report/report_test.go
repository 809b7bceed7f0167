package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/edgerule/edgerule/internal/rule/model"
)

func written(t *testing.T, blocks ...Block) string {
	t.Helper()
	var out strings.Builder
	if err := (Page{Sections: []Section{{Blocks: blocks}}}).Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func checkXML(data []byte) error {
	for decoder := xml.NewDecoder(bytes.NewReader(data)); ; {
		_, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = `"></title></script><img src=x>&`
	series := []Series{{Name: text, Mark: Bars, Y: []float64{1}}}
	chart := Chart{Title: text, XLabel: text, YLabel: text, Series: series}
	page := written(t, Text(text), Note(text), Warning(text), Figures{{text, text, text, text}},
		Table{Title: text, Header: []string{text}, Rows: [][]string{{text, text}}, Highlight: text},
		Row{chart, Chart{Categories: []string{text}, Series: series}})
	if strings.Contains(page, "<img") || strings.Contains(page, "ZgotmplZ") || !strings.Contains(page, "&lt;img src=x&gt;") {
		t.Error(page)
	}
	var svg bytes.Buffer
	err := errors.Join(chart.WriteSVG(&svg), checkXML(svg.Bytes()))
	if err != nil || strings.Contains(svg.String(), "<img") {
		t.Error(err, svg.String())
	}
}

func TestAnyValuesDraw(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-5, 5), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		y := rapid.SliceOfN(value, 0, 6).Draw(t, "y")
		s := Series{Mark: Mark(rapid.IntRange(0, 3).Draw(t, "mark")), Y: y, X: rapid.SliceOfN(value, len(y)+1, len(y)+1).Draw(t, "x")}
		if s.Mark == Line || s.Mark == Dots {
			s.X = s.X[1:]
		}
		one := []Series{s}
		for _, chart := range []Chart{
			{Series: one}, {Series: one, LogX: true, LogY: true}, {Series: one, Diagonal: true}, {Series: one, Zone: time.UTC},
			{Series: []Series{{Y: y}}, Categories: make([]string, len(y))}, Histogram("", "", y),
		} {
			var svg bytes.Buffer
			if err := errors.Join(chart.WriteSVG(&svg), checkXML(svg.Bytes())); err != nil {
				t.Fatal(err)
			}
			text := svg.String()
			if strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "9223372036854775808 ") {
				t.Fatal(text)
			}
		}
	})
}

func TestWrongLengthIsAnError(t *testing.T) {
	_, err := Chart{Series: []Series{{Name: "price", Mark: Steps, X: []float64{1}, Y: []float64{1}}}}.HTML()
	if err == nil || !strings.Contains(err.Error(), `"price" has 1 X and needs 2`) {
		t.Error(err)
	}
}

func TestLongLineIsThinnedAndKeepsItsSpike(t *testing.T) {
	y := make([]float64, 300_000)
	for i := range y {
		y[i] = float64(i % 7)
	}
	y[123_457] = 100
	d, err := Chart{Series: []Series{{Y: y}}}.draw()
	path := d.Shapes[0].Path
	if err != nil || len(path) > 30_000 || !strings.Contains(path, "L823 0") {
		t.Errorf("%d bytes, %v", len(path), err)
	}
}

func TestHistogramCountsEveryFiniteValue(t *testing.T) {
	bars := Histogram("", "", []float64{-1, 0, 0.1, 3, math.NaN(), 3}).Series[0]
	want := []float64{1, 2, 0, 0, 2}
	if !slices.Equal(bars.Y, want) || bars.X[0] != -1 || bars.X[5] != 4 {
		t.Error(bars)
	}
}

func TestTimeTicksFollowTheCalendar(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	from := time.Date(2024, 3, 31, 0, 0, 0, 0, berlin)
	for days, want := range map[int]string{
		1:    "00:00,03:00,06:00,09:00,12:00,15:00,18:00,21:00",
		7:    "31 Mar,1 Apr,2 Apr,3 Apr,4 Apr,5 Apr,6 Apr",
		365:  "May 2024,Jul 2024,Sep 2024,Nov 2024,Jan 2025,Mar 2025",
		1800: "2025,2026,2027,2028,2029",
	} {
		var labels []string
		for _, tick := range timeAxis(extent{low: float64(from.Unix()), high: float64(from.AddDate(0, 0, days).Unix())}, berlin, 8.5).ticks {
			labels = append(labels, tick.label)
		}
		got := strings.Join(labels, ",")
		if got != want {
			t.Errorf("%d days: %s", days, got)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Number(-1234567.8), "−1,234,568"}, {Number(16.414), "16.41"}, {Number(0), "0"}, {Number(2e-9), "2e−09"},
		{Number(math.NaN()), "–"}, {Fixed(-0.001, 2), "0.00"}, {Fixed(999.999, 2), "1,000.00"}, {Percent(0.9374), "93.7\u00a0%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestTrainingNamesTheChoice(t *testing.T) {
	cost := -3.0
	page := written(t, Training(model.Provenance{
		Method: "task", Candidate: "robust", Examples: 1200, CostUnit: "EUR/day", ValidationCost: &cost, Interrupted: true,
		Trials: []model.Trial{{Method: "forecast", Candidate: "ridge", ValidationCost: -2.5}, {Method: "task", Candidate: "robust", ValidationCost: cost}},
		Curve:  []model.CurvePoint{{Epoch: 1, Loss: 2}, {Epoch: 2, Loss: 1}},
	}, nil).Blocks...)
	for _, want := range []string{"1,200 examples", `class="highlight"><th scope="row">task: robust`, "<td>0.5000</td>", "stopped early", "Training loss"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q", want)
		}
	}
	if strings.Contains(page, "Limits broken") {
		t.Error("a curve that was not recorded is drawn")
	}
}

func TestAHistogramCountsATinyNegativeValueAsZero(t *testing.T) {
	bars := Histogram("", "", []float64{-7e-301}).Series[0]
	if bars.X[0] != 0 || bars.Y[0] != 1 {
		t.Errorf("got the edges %v and the counts %v", bars.X, bars.Y)
	}
}
