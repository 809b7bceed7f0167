package series

import (
	"slices"
	"testing"
	"time"
)

func TestSetEnds(t *testing.T) {
	const day = 24 * 60
	for name, c := range map[string]struct{ starts, lengths []int64 }{ // in minutes
		"lone value":           {[]int64{0}, []int64{30}},
		"two far apart":        {[]int64{60, 240}, []int64{30, 30}},
		"gap":                  {[]int64{0, 60, 120, 300, 360}, []int64{60, 60, 60, 60, 60}},
		"gap first":            {[]int64{0, 45, 60, 75, 90}, []int64{15, 15, 15, 15, 15}},
		"equal gaps":           {[]int64{0, 15, 30, 45, 75, 105, 120, 135}, []int64{15, 15, 15, 15, 15, 15, 15, 15}},
		"every other hour":     {[]int64{0, 60, 180, 300, 420, 540}, []int64{60, 60, 60, 60, 60, 60}},
		"shorter step":         {[]int64{0, 60, 120, 135, 150, 165}, []int64{60, 60, 15, 15, 15, 15}},
		"shorter step begins":  {[]int64{0, 60, 120, 180, 195}, []int64{60, 60, 60, 15, 15}},
		"longer step":          {[]int64{15, 30, 45, 60, 120, 180}, []int64{15, 15, 15, 60, 60, 60}},
		"three hours":          {[]int64{0, 180, 360, 540}, []int64{180, 180, 180, 180}},
		"days with a gap":      {[]int64{0, day, 4 * day}, []int64{day, day, day}},
		"weeks":                {[]int64{0, 7 * day, 14 * day}, []int64{7 * day, 7 * day, 7 * day}},
		"days, and then hours": {[]int64{0, day, 2 * day, 2*day + 60, 2*day + 120}, []int64{day, day, 60, 60, 60}},
	} {
		points := make([]Point, len(c.starts))
		for i, start := range c.starts {
			points[i].Start = start * 60
		}
		SetEnds(points, 30*time.Minute, time.UTC)
		var got []int64
		for _, p := range points {
			got = append(got, (p.End-p.Start)/60)
		}
		if !slices.Equal(got, c.lengths) {
			t.Errorf("%s: got lengths %v, want %v", name, got, c.lengths)
		}
	}
}

func TestParseDate(t *testing.T) {
	zone := time.FixedZone("", 3600)
	for text, want := range map[string]string{
		"2024-03-05": "2024-03-04T23:00:00Z", " 5.3.2024": "2024-03-04T23:00:00Z", "5 Mar 2024 13:30": "2024-03-05T12:30:00Z",
		"2024-03-05T13:00:00Z": "2024-03-05T13:00:00Z", "05/03/2024": "", "2024-02-30": "",
	} {
		got, err := ParseDate(text, zone)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q is %v (%v), want %q", text, got, err, want)
		}
	}
}
