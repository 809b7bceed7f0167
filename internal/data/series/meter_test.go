package series

import (
	"fmt"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var meterStart = time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC)

func atMinute(minute int) time.Time { return meterStart.Add(time.Duration(minute) * time.Minute) }

// A reading is spread over single minutes, and the slots are means of those.
func TestMeterMatchesMinuteByMinuteMeans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const step, minutes = 15, 300
		hold := rapid.IntRange(1, 60).Draw(t, "hold")
		meter := NewMeter(step*time.Minute, time.Duration(hold)*time.Minute, time.UTC)
		var got, want []Point
		var sum, covered float64
		value, age := math.NaN(), 0
		for minute := range minutes {
			event := rapid.IntRange(0, 20).Draw(t, "event")
			switch event {
			case 1, 2, 3:
				value, age = float64(minute*event%17-5), 0
				if event == 3 {
					value = math.NaN()
				}
				got = meter.Add(got, atMinute(minute), value)
			case 4:
				got = meter.Advance(got, atMinute(minute))
			case 5:
				current, ok := meter.Current(atMinute(minute))
				if covered > 0 && (!ok || math.Abs(current.Value-sum/covered) > 1e-9) {
					t.Fatalf("at minute %d the running mean is %v (%v), want %v", minute, current, ok, sum/covered)
				}
			}
			age++
			if age <= hold && !math.IsNaN(value) {
				sum, covered = sum+value, covered+1
			}
			if (minute+1)%step == 0 && covered > 0 {
				want = append(want, Point{atMinute(minute + 1 - step).Unix(), atMinute(minute + 1).Unix(), sum / covered})
				sum, covered = 0, 0
			}
		}
		got = meter.Advance(got, atMinute(minutes))
		if fmt.Sprintf("%.9v", got) != fmt.Sprintf("%.9v", want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestCounterMeter(t *testing.T) {
	for name, c := range map[string]struct {
		totals []float64 // one an hour
		want   string    // hour=kW
	}{
		"steady":                 {[]float64{100, 101, 103}, "0=1 1=2 "},
		"reset":                  {[]float64{100, 102, 1, 4}, "0=2 1=1 2=3 "},
		"jitter":                 {[]float64{100, 102, 101.5, 103}, "0=2 1=0 2=1 "},
		"restart at zero":        {[]float64{5000, 5002, 0, 5005, 5006}, "0=2 1=1.5 2=1.5 3=1 "},
		"long at zero":           {[]float64{5000, 5002, 0, 0, 0, 0, 0, 5009, 5010}, "0=2 2=0 3=0 4=0 5=0 7=1 "},
		"blip up":                {[]float64{100, 101, 106, 103, 104}, "0=1 1=1 2=1 3=1 "},
		"blip down":              {[]float64{100, 101, 12, 103, 104}, "0=1 1=1 2=1 3=1 "},
		"small blip down":        {[]float64{100, 101, 95, 103, 104}, "0=1 1=1 2=1 3=1 "},
		"two blips":              {[]float64{100, 101, 900, 901, 104, 105}, "0=1 4=1 "},
		"first too low":          {[]float64{0, 500, 501, 502}, "1=1 2=1 "},
		"first too high":         {[]float64{520, 500, 501, 502}, "1=1 2=1 "},
		"last too high":          {[]float64{100, 101, 102, 150}, "0=1 1=1 "},
		"replaced by a higher":   {[]float64{100, 101, 9000, 9001}, "0=1 2=1 "},
		"a car begins to charge": {[]float64{100, 100.25, 111.25, 122.25, 122.5}, "0=0.25 1=11 2=11 3=0.25 "},
		"reset at a small total": {[]float64{0, 2, 0.5, 2.5}, "0=2 1=0.5 2=2 "},
		"replaced":               {[]float64{5000, 5002, 900, 901}, "0=2 2=1 "},
		"unavailable":            {[]float64{100, math.NaN(), 104}, "0=2 1=2 "},
		"long silence":           {[]float64{100, math.NaN(), math.NaN(), 104, 105}, "3=1 "},
	} {
		meter := NewCounterMeter(time.Hour, 2*time.Hour, time.UTC)
		var slots []Point
		for hour, total := range c.totals {
			slots = meter.Add(meter.Advance(slots, atMinute(60*hour)), atMinute(60*hour), total)
		}
		slots = meter.Advance(slots, atMinute(60*(len(c.totals)+3)))
		got := ""
		for _, p := range slots {
			got += fmt.Sprintf("%d=%g ", (p.Start-meterStart.Unix())/3600, p.Value)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestMeterFollowsAClockThatIsSetBack(t *testing.T) {
	meter := NewMeter(time.Hour, time.Hour, time.UTC)
	meter.Add(nil, meterStart.AddDate(10, 0, 0), 99)
	slots := meter.Advance(meter.Add(nil, meterStart, 5), atMinute(60))
	if len(slots) != 1 || slots[0] != (Point{meterStart.Unix(), atMinute(60).Unix(), 5}) {
		t.Errorf("got %v", slots)
	}
}
