package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestSpellingsOfOneTable(t *testing.T) {
	const want = "03-14 11:00+60=1234.5, 03-14 12:00+60=-2"
	for name, text := range map[string]string{
		"plain":                "time,price\n2024-03-14 12:00,1234.5\n2024-03-14 13:00,-2\n",
		"Windows":              "\ufeffTIME , Price \r\n2024-03-14 12:00,1234.5\r\n\r\n2024-03-14 13:00,-2\r\n,\r\n",
		"old Mac":              "time,price\r2024-03-14 12:00,1234.5\r2024-03-14 13:00,-2\r",
		"German":               "sep=;\nZeit;price\n14.03.2024 12:00 Uhr;1.234,50 €\n14.03.2024 13:00 Uhr;−2,00 €\n",
		"American":             "time,price\n3/14/24 12:00 PM,\"$1,234.50\"\n3/14/24 1:00 pm,($2.00)\n",
		"tabs":                 "time\tprice\n2024/03/14 12:00:00\t1 234,5\n2024/03/14 13:00:00\t-2\n",
		"titles":               "Prices, hourly\nExported,2024-05-01\n\ntime,price\n2024-03-14 12:00,1234.5\n2024-03-14 13:00,-2\nTotal,1232.5\n",
		"units row":            "time,price\nlocal,EUR/MWh\n2024-03-14 12:00,1234.5\n2024-03-14 13:00,-2\n",
		"two header rows":      "Delivery Start (CET);Auction;\n;volume;price\n14.03.2024 12:00:00;5;1234.5\n14.03.2024 13:00:00;6;-2\n",
		"unnamed last":         "price,\n1234.5,2024-03-14 12:00\n-2,2024-03-14 13:00\n",
		"unnamed over units":   ",price,load\n,EUR/MWh,MW\n2024-03-14 12:00,1234.5,1\n2024-03-14 13:00,-2,1\n",
		"unnamed under groups": ",auction,auction\n,price,load\n2024-03-14 12:00,1234.5,1\n2024-03-14 13:00,-2,1\n",
		"joined":               "time,price\n2024-03-14 12:00,1234.5\n\ufefftime,price\n2024-03-14 13:00,-2\n",
		"newest first":         "time,price\n2024-03-14 13:00,-2\n2024-03-14 12:00,1234.5\n",
		"repeated row":         "time,price\n2024-03-14 12:00,1234.5\n2024-03-14 13:00,-2\n2024-03-14 12:00,1234.50\n",
		"offsets":              "price,time\n1234.5,2024-03-14T06:00:00.000-05:00\n-2,2024-03-14 17:30+0530\n",
		"zone names":           "time,price\n\"Thu, 14 Mar 2024 11:00:00 GMT\",1234.5\n\"March 14, 2024 1:00 PM (CET)\",-2\n",
		"offset in header":     "Time (UTC+02:00),price\n2024-03-14 13:00,1234.5\n2024-03-14 14:00,-2\n",
		"Unix time":            "timestamp,price\n1710414000000,1234.5\n1710417600000,-2\n",
		"serial days":          "Date,price\n45365.5,1234.5\n45365.5416666667,-2\n",
		"date and clock":       "Datum;Anfang;Ende;price\n14.03.2024;12:00;13:00;1234,5\n14.03.2024;13:00;14:00;-2\n",
		"hour ending":          "date,hour ending,price\n2024-03-14,13,1234.5\n2024-03-14,14,-2\n",
		"interval ends":        "period_end,price\n2024-03-14 13:00,1234.5\n2024-03-14 14:00,-2\n",
		"inclusive ends":       "from,to,price\n2024-03-14 12:00:00,2024-03-14 12:59:59,1234.5\n2024-03-14 13:00,2024-03-14 13:59,-2\n",
		"clock range":          "time,price\n14.03.2024 12:00-13:00,1234.5\n14.03.2024 13:00 - 14:00,-2\n",
		"bookkeeping time":     "updated,time,price\n2024-05-01 00:00,2024-03-14 12:00,1234.5\n2024-05-01 00:00,2024-03-14 13:00,-2\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := read(save(t, text), inBerlin, "price", spec.Series{})
			if err != nil || brief(got) != want {
				t.Errorf("got %s (%v), want %s", brief(got), err, want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const rows = "2024-03-14 12:00,1\n2024-03-14 13:00,2\n2024-03-14 14:00,3\n"
	for name, c := range map[string]struct {
		text string
		data spec.Data
		want []string
	}{
		"no zone":           {"time,price\n" + rows, spec.Data{}, []string{"a.csv:2", "data.timezone (--timezone)"}},
		"unknown zone":      {"time,price\n" + rows, spec.Data{Timezone: "Berlin"}, []string{"data.timezone", `not "Berlin"`}},
		"day or month":      {"time,price\n01/02/2024 00:00,1\n01/02/2024 01:00,2\n", inUTC, []string{"a.csv:2", "data.date_order (--date-order)"}},
		"both orders":       {"time,price\n13/02/2024,1\n02/14/2024,2\n", inUTC, []string{"a.csv:3", "date_order"}},
		"two-digit year":    {"time,price\n24-01-13,1\n24-01-14,2\n24-01-15,2\n", inUTC, []string{"two-digit year"}},
		"thousands or not":  {"time;price\n2024-03-14;1.234\n2024-03-15;999\n", inUTC, []string{"a.csv:2", "data.decimal (--decimal)"}},
		"both marks":        {"time;price\n2024-03-14;1.5\n2024-03-15;2,5\n", inUTC, []string{"a.csv:3", "data.decimal"}},
		"two areas":         {"time,area,price\n2024-03-14,B,1\n2024-03-14,A,2\n", inUTC, []string{"a.csv:3", "a.csv:2", "--where area=A"}},
		"two prices":        {"time,price\n" + rows + "2024-03-14 13:00,9\n", inUTC, []string{"a.csv:5", "two values", "data.timezone"}},
		"overlap":           {"start,end,price\n2024-03-14 12:00,2024-03-14 13:00,1\n2024-03-14 12:15,2024-03-14 12:30,2\n", inUTC, []string{"two values"}},
		"skipped hour":      {"time,price\n2024-03-31 01:00,1\n2024-03-31 02:00,2\n", inBerlin, []string{"a.csv:3", "clocks go forward", "UTC"}},
		"two time columns":  {"ordered,delivered,price\n2024-03-14,2024-03-20,1\n", inUTC, []string{"data.time (--time)", `"delivered"`}},
		"no time":           {"n,price\n1,2\n", inUTC, []string{"data.time (--time)"}},
		"bad time":          {"time,price\n" + rows + "2024-03-14 1500,4\n", inUTC, []string{"a.csv:5", "not a date or time"}},
		"no such day":       {"time,price\n2024-02-28,1\n2024-02-30,2\n", inUTC, []string{"a.csv:3", "calendar"}},
		"bad first value":   {"time,price\n2024-03-14 11:00,#DIV/0!\n" + rows, inUTC, []string{"a.csv:2", "not a number"}},
		"infinite":          {"time,price\n" + rows + "2024-03-14 15:00,1e999\n", inUTC, []string{"a.csv:5", "not a number"}},
		"unquoted comma":    {"time,price\n" + rows + "2024-03-14 15:00,4,5\n", inUTC, []string{"a.csv:5", "3 cells"}},
		"unquoted commas":   {"time,price\n2024-03-14,4,5\n2024-03-15,4,5\n", inUTC, []string{"a.csv:2", "3 cells"}},
		"hours from 0 or 1": {"date,hour,price\n2024-03-14,1,4\n2024-03-14,2,5\n", inUTC, []string{"data.time_marks (--time-marks)"}},
		"two offsets":       {"Time (UTC+1/+2),price\n" + rows, spec.Data{}, []string{"data.timezone"}},
		"no such entity":    {"entity_id,state,last_changed\nsensor.a,1,2024-03-14T12:00:00Z\n", inUTC, []string{`entity_id names the series "sensor.a"`}},
		"open quote":        {"time,price,note\n2024-03-14 11:00,1,\"x\n2024-03-14 12:00,1,y\n2024-03-14 13:00,1,y\n", inUTC, []string{"a.csv:2", "quote"}},
		"no values":         {"time,price\n2024-03-14,n/e\n2024-03-15,-\n", inUTC, []string{"no values"}},
		"misspelt column":   {"time,prize\n" + rows, inUTC, []string{"a.csv", `did you mean "prize"`}},
		"no header":         {rows, inUTC, []string{"number from 1 to 2"}},
		"column twice":      {"time,price,price\n2024-03-14,1,2\n", inUTC, []string{"columns 2 and 3"}},
		"no row is left":    {"time,area,price\n2024-03-14,B,1\n", spec.Data{Where: spec.Where{"area": {"C"}}}, []string{"area=C", `"B"`}},
		"unknown condition": {"time,price\n" + rows, spec.Data{Where: spec.Where{"area": {"C"}}}, []string{"data.where", `no column "area"`}},
		"error page":        {"<!DOCTYPE html><html>503</html>", inUTC, []string{"download may have failed"}},
		"empty":             {"\n,,\n", inUTC, []string{"is empty"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(save(t, c.text), c.data, "price", spec.Series{})
			wantError(t, err, c.want...)
		})
	}
}

func TestBadFirstRowWithoutHeaderIsNoTitle(t *testing.T) {
	_, err := read(save(t, "2024-03-14,oops\n2024-03-15,1\n2024-03-16,2\n"), inUTC, "2", spec.Series{})
	wantError(t, err, "a.csv:1", "not a number")
}

func TestSettingsAndSources(t *testing.T) {
	zero := 0.0
	const sensors = "entity_id,state,last_changed\n" +
		"sensor.load,100,2024-03-14T12:00:00.120Z\nsensor.load,400,2024-03-14T12:10:00.000Z\nsensor.load,unavailable,2024-03-14T12:20:00.000Z\nsensor.load,50,2024-03-14T12:50:00.000Z\n" +
		"sensor.energy,10,2024-03-14T12:00:00Z\nsensor.energy,11,2024-03-14T12:30:00Z\nsensor.energy,0.25,2024-03-14T12:45:00Z\n"
	for name, c := range map[string]struct {
		texts  []string
		data   spec.Data
		series spec.Series
		want   string
	}{
		"month first":                  {[]string{"time,x\n01/02/2024,1\n01/03/2024,2\n"}, spec.Data{DateOrder: "month-first"}, spec.Series{}, "01-02 00:00+1440=1, 01-03 00:00+1440=2"},
		"British summer":               {[]string{"Time (GMT/BST),x\n2024-07-01 12:00,1\n"}, inUTC, spec.Series{}, "07-01 11:00+60=1"},
		"hours from 1":                 {[]string{"date,hour,x\n2024-03-14,1,4\n2024-03-14,2,5\n"}, inUTC, spec.Series{TimeMarks: "End"}, "03-14 00:00+60=4, 03-14 01:00+60=5"},
		"decimal comma":                {[]string{"time;x\n2024-01-02;1.234\n"}, spec.Data{Decimal: "comma"}, spec.Series{}, "01-02 00:00+1440=1234"},
		"mark shown by another column": {[]string{"time;x;y\n2024-01-02;1.234;0,5\n"}, inUTC, spec.Series{}, "01-02 00:00+1440=1234"},
		"local days":                   {[]string{"date,x\n2024-03-30,1\n2024-03-31,2\n2024-04-02,3\n"}, inBerlin, spec.Series{}, "03-29 23:00+1440=1, 03-30 23:00+1380=2, 04-01 22:00+1440=3"},
		"missing and scale": {[]string{"time,x\n2024-01-02 00:00,0\n2024-01-02 01:00,5\n2024-01-02 02:00,\n2024-01-02 03:00,7\n"}, inUTC,
			spec.Series{Missing: &zero, Scale: -0.1}, "01-02 01:00+60=-0.5, 01-02 03:00+60=-0.7"},
		"own zone and marks": {[]string{"time,x\n2024-01-02 01:00,1\n2024-01-02 01:30,2\n"}, inBerlin,
			spec.Series{Timezone: "UTC", TimeMarks: "end"}, "01-02 00:30+30=1, 01-02 01:00+30=2"},
		"own rows": {[]string{"time,area,x\n2024-01-02,A,1\n2024-01-02,B,2\n"}, spec.Data{Where: spec.Where{"area": {"A"}}},
			spec.Series{Where: spec.Where{"Area": {"b"}}}, "01-02 00:00+1440=2"},
		"own file": {[]string{"time,x\n2024-01-02,1\n", "time,x\n2024-01-02,2\n"}, inUTC, spec.Series{File: "b.*"}, "01-02 00:00+1440=2"},
		"files of other steps and series": {[]string{
			"x,start\n3,2024-01-02T02:00Z\n4,2024-01-02T02:15Z\n5,2024-01-02T02:30Z\n", "date,y\n2024-01-02,9\n", "time;X\n2024-01-02 00:00;1\n2024-01-02 01:00;2\n2024-01-02 02:00;3\n",
		}, inUTC, spec.Series{}, "01-02 00:00+60=1, 01-02 01:00+60=2, 01-02 02:00+15=3, 01-02 02:15+15=4, 01-02 02:30+15=5"},
		"both ENTSO-E layouts": {[]string{
			"MTU (UTC),Day-ahead Price [EUR/MWh]\n02.01.2024 00:00 - 02.01.2024 01:00,1\n", "MTU (UTC),Day-ahead Price (EUR/MWh)\n02/01/2024 01:00:00 - 02/01/2024 01:15:00,2\n",
		}, inBerlin, spec.Series{Column: "Day-ahead Price [EUR/MWh]"}, "01-02 00:00+60=1, 01-02 01:00+15=2"},
		"a settlement date that is not AEMO's": {[]string{"SettlementDate,x\n2024-01-02,1\n"}, inUTC, spec.Series{}, "01-02 00:00+1440=1"},
		"Octopus consumption": {[]string{"Consumption (kWh), Start, End\n0.25, 2024-06-02T00:00:00+01:00, 2024-06-02T00:30:00+01:00\n"}, spec.Data{},
			spec.Series{Column: "Consumption (kWh)", Readings: "energy"}, "06-01 23:00+30=0.5"},
		"Home Assistant power":   {[]string{sensors}, inUTC, spec.Series{Column: "sensor.load"}, "03-14 12:00+15=200, 03-14 12:15+15=400, 03-14 12:45+15=50"},
		"Home Assistant counter": {[]string{sensors}, inUTC, spec.Series{Column: "sensor.energy", Readings: "counter"}, "03-14 12:00+15=2, 03-14 12:15+15=2, 03-14 12:30+15=1"},
		"irregular times": {[]string{"time,x\n2024-01-02 00:00:00,1\n2024-01-02 00:07:11,1\n2024-01-02 00:22:30,3\n2024-01-02 00:24:03,3\n"}, inUTC,
			spec.Series{StepMinutes: 30}, "01-02 00:00+30=1.5"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := read(save(t, c.texts...), c.data, "x", c.series); err != nil || brief(got) != c.want {
				t.Errorf("got %s (%v), want %s", brief(got), err, c.want)
			}
		})
	}
	_, err := read(save(t, sensors), inUTC, "state", spec.Series{})
	wantError(t, err, "a.csv:6", "--where entity_id=sensor.load")
}

func TestWarningsAndOutput(t *testing.T) {
	files, err := Open(save(t, "time,x\n2024-01-02 00:00,1\n2024-01-02 00:00,1\n2024-01-02 01:00,-\n2024-01-02 02:00,2.5\n2024-01-02 04:00,3\n"), inUTC)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := files.WriteSeries(&out, spec.Series{Column: "x"}); err != nil {
		t.Fatal(err)
	}
	const want = "time,value\n2024-01-02T00:00:00Z,1\n2024-01-02T01:00:00Z,\n2024-01-02T02:00:00Z,2.5\n2024-01-02T03:00:00Z,\n2024-01-02T04:00:00Z,3\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
	w := files.Warnings()
	if len(w) != 2 || !strings.Contains(w[0], "1 row repeats") || !strings.Contains(w[1], "2 gaps, 2 h in all") {
		t.Errorf("got warnings %q", w)
	}
	out.Reset()
	if err := files.Describe(&out); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"step 1 h", "time zone UTC", "1 gap of 1 h from 2024-01-02 03:00 UTC", "1 row has the time of another", "x numbers from 1 to 3, 1 missing"} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), part) {
			t.Errorf("the description lacks %q:\n%s", part, &out)
		}
	}
}

func TestHashFollowsContentAlone(t *testing.T) {
	hash := func(patterns ...string) string {
		files, err := Open(patterns, inUTC)
		if err != nil {
			t.Fatal(err)
		}
		return files.Hash()
	}
	paths, swapped := save(t, "x\n1\n", "x\n2\n"), save(t, "x\n2\n", "x\n1\n")
	if hash(paths...) != hash(filepath.Join(filepath.Dir(swapped[0]), "*.csv")) || hash(paths[0]) != hash(swapped[1]) {
		t.Error("names or order change the hash")
	}
	hashes := []string{hash(paths...), hash(paths[0]), hash(paths[1])}
	if len(slices.Compact(slices.Sorted(slices.Values(hashes)))) != 3 {
		t.Errorf("different content has one hash: %q", hashes)
	}
}

func TestRisingValuesWarnUnlessTheyAreRates(t *testing.T) {
	text := "timestamp,x\n"
	for i := range 60 {
		text += fmt.Sprintf("%d,%d\n", 1710414000+3600*i, i)
	}
	for unit, warnings := range map[string]int{"kWh": 1, "EUR/MWh": 0} {
		files, err := parse(text, inUTC)
		must(t, err)
		_, err = files.Series("x", spec.Series{Unit: unit})
		if err != nil || len(files.Warnings()) != warnings {
			t.Errorf("in %s, got warnings %q (%v)", unit, files.Warnings(), err)
		}
	}
}
