package table

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// readCase is a file, and the slots of its column x or a part of the error.
type readCase struct {
	text   string
	data   spec.Data
	series spec.Series
	want   string
}

func checkReads(t *testing.T, cases map[string]readCase) {
	t.Helper()
	for name, c := range cases {
		points, err := read(save(t, c.text), c.data, "x", c.series)
		if err == nil && brief(points) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s (%v), want %s", name, brief(points), err, c.want)
		}
	}
}

func TestClockChangesAsUtilitiesWriteThem(t *testing.T) {
	spring := func(rows ...string) string { return "time,x\n2024-03-31 " + strings.Join(rows, "\n2024-03-31 ") }
	const want = "03-30 23:00+60=1, 03-31 00:00+60=2, 03-31 01:00+60=3, 03-31 02:00+60=4"
	checkReads(t, map[string]readCase{
		"the hour after is 02:00":  {text: spring("00:00,1", "01:00,2", "02:00,3", "04:00,4"), data: inBerlin, want: want},
		"the hour before is 02:00": {text: spring("00:00,1", "02:00,2", "03:00,3", "04:00,4"), data: inBerlin, want: want},
		"filled with zero":         {text: spring("00:00,1", "01:00,2", "02:00,0", "03:00,3", "04:00,4"), data: inBerlin, want: want},
		"no summer time":           {text: spring("00:00,0", "01:00,0", "02:00,0", "03:00,0"), data: inBerlin, want: "clocks go forward"},
		"every other hour":         {text: spring("00:00,1", "02:00,2", "04:00,3"), data: inBerlin, want: "clocks go forward"},
		"an end a day early": {data: inBerlin, want: want,
			text: "from,to,x\n2024-03-31 00:00,2024-03-31 01:00,1\n2024-03-31 01:00,2024-03-30 02:00,2\n2024-03-31 03:00,2024-03-31 04:00,3\n2024-03-31 04:00,2024-03-31 05:00,4\n"},
		"the repeated hour is left out": {data: inBerlin, want: "10-26 23:00+60=1, 10-27 00:00+60=2, 10-27 02:00+60=3, 10-27 03:00+60=4",
			text: "date,hour ending,x\n2024-10-27,02:00,1\n2024-10-27,03:00,2\n2024-10-27,04:00,3\n2024-10-27,05:00,4\n"},
	})
}

func TestWhichEdgeATimeMarks(t *testing.T) {
	const history = "entity_id,state,last_changed\nx,1,2024-01-02T09:00:00.000Z\nx,2,2024-01-02T10:00:00.000Z\nx,3,2024-01-02T11:00:00.004Z\n"
	hourly := spec.Series{StepMinutes: 60}
	checkReads(t, map[string]readCase{
		"a settlement date": {text: "Settlement Date,x\n2024-01-02 10:05,1\n2024-01-02 10:10,2\n", data: inUTC, want: "01-02 10:00+5=1, 01-02 10:05+5=2"},
		"under metadata": {text: "Meter;Kind;From;Unit\n17;load;02/01/2024;W\nStamp;x\n2024-01-02T00:30Z;1\n2024-01-02T01:00Z;2\n2024-01-02T01:30Z;3\n",
			data: spec.Data{TimeMarks: "end"}, want: "01-02 00:00+30=1, 01-02 00:30+30=2, 01-02 01:00+30=3"},
		"hourly means, then readings": {text: history, series: hourly, want: "01-02 08:00+60=1, 01-02 09:00+60=2, 01-02 11:00+60=3"},
		"declared as starts":          {text: history, data: spec.Data{TimeMarks: "start"}, series: hourly, want: "01-02 09:00+60=1, 01-02 10:00+60=2, 01-02 11:00+60=3"},
		"moments end nothing":         {text: "time,x\n2024-01-02T09:00Z,1\n", series: spec.Series{Readings: "instant", TimeMarks: "end"}, want: "end no interval"},
	})
}

func wholeDayOfEnds(header string, step time.Duration) string {
	text := header + "\n"
	for i := 1; i <= int(24*time.Hour/step); i++ {
		text += fmt.Sprintf("%s,%d\n", time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(i)*step).Format(time.DateTime), i%7)
	}
	return text
}

func TestWholeDaysShowThatTimesAreEnds(t *testing.T) {
	files, err := parse(wholeDayOfEnds("time,used (Wh)", 15*time.Minute), inUTC)
	must(t, err)
	got, err := files.Series("used (Wh)", spec.Series{Readings: "energy"})
	must(t, err)
	if brief(got.Points()[:1]) != "01-02 00:00+15=4" || len(files.Warnings()) != 1 {
		t.Errorf("got %s, and the warnings %q", brief(got.Points()[:1]), files.Warnings())
	}
	declared, err := files.Declare("load", spec.Series{Column: "used (Wh)"})
	if err != nil || declared.TimeMarks != "end" || declared.Readings != "energy" || declared.Unit != "W" {
		t.Errorf("declared %+v (%v)", declared, err)
	}
	_, err = read(save(t, wholeDayOfEnds("time,x", time.Hour)), inUTC, "x", spec.Series{})
	wantError(t, err, "data.time_marks (--time-marks)")
}

func TestFlagsThatCannotBeHonoured(t *testing.T) {
	for flag, data := range map[string]spec.Data{
		"--time-marks": {TimeMarks: "end"},
		"--sheet":      {Sheet: "May"},
		"--layout":     {Layout: "slots-across"},
	} {
		files, err := parse("from,to,x\n2024-01-02T09:00Z,2024-01-02T10:00Z,1\n", data)
		must(t, err)
		wantError(t, files.CheckFlagsApply(), flag)
	}
}
