package series

import (
	"math"
	"slices"
	"testing"
	"time"
)

func berlin(t *testing.T) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestAViewEndsWhereItsSeriesIsKnown(t *testing.T) {
	zone, onePM := berlin(t), 13*time.Hour
	at := func(day, hour, minute int) time.Time { return time.Date(2025, 3, day, hour, minute, 0, 0, zone) }
	for _, c := range []struct {
		source     Source
		now, until time.Time
	}{
		{Source{Known: Afterwards}, at(29, 10, 0), at(29, 10, 0)},
		{Source{Known: Afterwards}, at(29, 10, 59), at(29, 10, 0)},
		{Source{Known: Live}, at(29, 10, 0), at(29, 11, 0)},
		{Source{Known: DayAhead}, at(29, 23, 59), at(30, 0, 0)},
		{Source{Known: DayAhead, PublishedAt: &onePM}, at(29, 12, 59), at(30, 0, 0)},
		{Source{Known: DayAhead, PublishedAt: &onePM}, at(29, 13, 0), at(31, 0, 0)},
		{Source{Known: DayAhead, PublishedAt: &onePM}, at(30, 13, 0), at(32, 0, 0)}, // a day of 23 hours
	} {
		history := NewHistory(zone, []Source{c.source})
		for start := at(20, 0, 0).Unix(); start < at(40, 0, 0).Unix(); start += 3600 {
			history.Series("").Put(Point{start, start + 3600, 1})
		}
		// Asking for a later moment must not widen a view.
		points := history.AsOf(c.now).Earlier(at(39, 0, 0)).Points("", math.MinInt64, math.MaxInt64)
		got := time.Unix(points[len(points)-1].End, 0)
		if !got.Equal(c.until) {
			t.Errorf("%s at %v is known until %v, want %v", c.source.Known, c.now, got.In(zone), c.until)
		}
	}
}

func TestALaterPointReplacesOnlyItsOwnSpan(t *testing.T) {
	var s Series
	s.Put(Point{0, 60, 1}, Point{60, 120, 2}, Point{45, 75, 9})
	want := []Point{{0, 45, 1}, {45, 75, 9}, {75, 120, 2}}
	if !slices.Equal(s.Points(), want) {
		t.Fatalf("got %v, want %v", s.Points(), want)
	}
	means := make([]float64, 3)
	missing := Resample(means, s.Points(), []int64{0, 60, 120, 180})
	if missing != 1 || means[0] != 3 || means[1] != 3.75 || !math.IsNaN(means[2]) {
		t.Errorf("the means are %v with %d missing", means, missing)
	}
}

func TestAGridFollowsTheWallClock(t *testing.T) {
	for month, c := range map[time.Month]struct{ day, secondsFromTwo int }{time.March: {30, 0}, time.October: {26, 7200}} {
		edges := make([]int64, 25)
		GridEdges(edges, time.Date(2025, month, c.day+1, 0, 0, 0, 0, berlin(t)), -1, time.Hour)
		for hour := range 24 {
			want := 3600
			if hour == 2 {
				want = c.secondsFromTwo
			}
			got := int(edges[hour+1] - edges[hour])
			if got != want {
				t.Errorf("%v: hour %d lasts %d s, want %d", month, hour, got, want)
			}
		}
	}
}

func TestGapsAreFilledAlongALine(t *testing.T) {
	gap := math.NaN()
	values := []float64{gap, 1, gap, gap, 4, gap}
	if !FillGaps(values) || !slices.Equal(values, []float64{1, 1, 2, 3, 4, 4}) || FillGaps([]float64{gap}) {
		t.Errorf("got %v", values)
	}
}

func TestAPublishedDayCanEndBeforeMidnight(t *testing.T) {
	publishedAt := 16 * time.Hour
	history := NewHistory(time.UTC, []Source{{Name: "price", Known: DayAhead, PublishedAt: &publishedAt, EndsEarly: time.Hour}})
	day := time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC)
	for now, until := range map[time.Duration]time.Duration{15: 23, 16: 47, 23: 47, 24: 47} {
		got := history.AsOf(day.Add(now * time.Hour)).PublishedUntil("price")
		if !got.Equal(day.Add(until * time.Hour)) {
			t.Errorf("at hour %d prices are known until %s, want hour %d", now, got, until)
		}
	}
}
