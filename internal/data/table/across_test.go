package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// localDay is a day's slots, each with a value of its own.
type localDay struct {
	date  time.Time
	slots []series.Point
}

func yearOfDays(zone *time.Location, step time.Duration) (days []localDay, all []series.Point) {
	for date := time.Date(2025, 1, 1, 0, 0, 0, 0, zone); date.Year() == 2025; date = date.AddDate(0, 0, 1) {
		first := len(all)
		for at := date; at.Day() == date.Day(); at = at.Add(step) {
			all = append(all, series.Point{Start: at.Unix(), End: at.Add(step).Unix(), Value: valueOf(len(all))})
		}
		days = append(days, localDay{date, all[first:]})
	}
	return days, all
}

// asTheyPass returns the day's values one after the other.
func (d localDay) asTheyPass() []string {
	var cells []string
	for _, p := range d.slots {
		cells = append(cells, fmt.Sprint(p.Value))
	}
	return cells
}

// byTheClock returns each hour's value at its place on the clock, and then that of the repeated hour.
func (d localDay) byTheClock() []string {
	cells := make([]string, 25)
	for _, p := range d.slots {
		hour := time.Unix(p.Start, 0).In(d.date.Location()).Hour()
		if cells[hour] != "" {
			hour = 24
		}
		cells[hour] = fmt.Sprint(p.Value)
	}
	return cells
}

func labels(format string, first, last int) string {
	var cells []string
	for number := first; number <= last; number++ {
		cells = append(cells, fmt.Sprintf(format, number))
	}
	return strings.Join(cells, ",")
}

func TestYearsOfNumberedSlots(t *testing.T) {
	dayRow := func(cells func(localDay) []string) func(localDay) string {
		return func(d localDay) string { return d.date.Format("01/02/2006,") + strings.Join(cells(d), ",") + "\n" }
	}
	slotRows := func(date string, cells func(localDay) []string) func(localDay) string {
		return func(d localDay) (rows string) {
			for i, cell := range cells(d) {
				rows += fmt.Sprintf("%s,%d,%s\n", d.date.Format(date), i+1, cell)
			}
			return rows
		}
	}
	spareAfterSecond := func(d localDay) []string {
		cells := d.byTheClock()
		return slices.Concat(cells[:2], cells[24:], cells[2:24])
	}
	hourAndQuarter := func(d localDay) (rows string) {
		for _, p := range d.slots {
			at := time.Unix(p.Start, 0).In(d.date.Location())
			rows += fmt.Sprintf("%s,%d,%d,%v\n", at.Format("01/02/2006"), at.Hour()+1, at.Minute()/15+1, p.Value)
		}
		return rows
	}
	endsByTheOldClock := func(d localDay) (rows string) {
		for _, p := range d.slots {
			at := time.Unix(p.Start, 0).In(d.date.Location())
			end := at.Hour()*60 + at.Minute() + int(p.End-p.Start)/60
			rows += fmt.Sprintf("%s,%02d:%02d,%v\n", at.Format(time.DateOnly), end/60, end%60, p.Value)
		}
		return rows
	}
	for name, c := range map[string]struct {
		minutes time.Duration
		header  string
		rows    func(localDay) string
		data    spec.Data
	}{
		"hours as they pass":      {60, "date," + labels("he%02d", 1, 25), dayRow(localDay.asTheyPass), spec.Data{}},
		"hours by the clock":      {60, "date," + labels("HE %d", 1, 25), dayRow(localDay.byTheClock), spec.Data{Hour25: "repeated"}},
		"a spare second hour":     {60, "date,H1,H2,H2X," + labels("H%d", 3, 24), dayRow(spareAfterSecond), spec.Data{}},
		"bare numbers from 0":     {30, "date," + labels("%d", 0, 49), dayRow(localDay.asTheyPass), spec.Data{}},
		"declared labels":         {15, "date," + labels("kwh%d", 1, 100), dayRow(localDay.asTheyPass), spec.Data{Layout: "slots-across"}},
		"settlement periods":      {30, "Settlement Date,Settlement Period,value", slotRows(time.DateOnly, localDay.asTheyPass), spec.Data{}},
		"a date in three columns": {60, "Year,Month,Day,Hour,value", slotRows("2006,1,2", localDay.asTheyPass), spec.Data{}},
		"hour and quarter":        {15, "Date,Hour,Interval,value", hourAndQuarter, spec.Data{}},
		"hours ending":            {60, "Date,Hour Ending,value", endsByTheOldClock, spec.Data{}},
		"quarters up to 24:00":    {15, "Date,Time,value", endsByTheOldClock, spec.Data{}},
	} {
		t.Run(name, func(t *testing.T) {
			c.data.Timezone = "America/Chicago"
			days, want := yearOfDays(spec.KnownZone(c.data.Timezone), c.minutes*time.Minute)
			var text strings.Builder
			for _, day := range days {
				text.WriteString(c.rows(day))
			}
			paths := save(t, c.header+"\n"+text.String())
			got, err := read(paths, c.data, "value", spec.Series{})
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %d slots (%v), which differ from the %d written", len(got), err, len(want))
			}
			if c.data.Hour25 != "" {
				_, err = read(paths, spec.Data{Timezone: c.data.Timezone}, "value", spec.Series{})
				wantError(t, err, "data.hour_25 (--hour-25)")
			}
		})
	}
}

func TestOMIE(t *testing.T) {
	days, _ := yearOfDays(spec.KnownZone("Europe/Madrid"), 15*time.Minute)
	const column = "Precio marginal en el sistema español (EUR/MWh)"
	for _, day := range []localDay{days[1], days[88], days[298]} {
		report := "OMIE - Mercado de electricidad;Fecha Emisión :01/01/2025 - 13:10;;" + day.date.Format("02/01/2006") + ";Precio;;\n\n;"
		prices := "MARGINALPDBC;\n"
		for i, cell := range day.asTheyPass() {
			report += fmt.Sprintf("H%dQ%d;", i/4+1, i%4+1)
			prices += fmt.Sprintf("%s;%d;0.5;%s;\n", day.date.Format("2006;01;02"), i+1, cell)
		}
		cells := strings.ReplaceAll(strings.Join(day.asTheyPass(), ";  "), ".", ",")
		report += "\n" + column + ";" + cells + ";\nPotencia total (MW);" + strings.Repeat("19.027,4;", len(day.slots)) + "\n;;;\n"
		for text, column := range map[string]string{report: column, prices + "*\n": "Spain (EUR/MWh)"} {
			files, err := parse(text, spec.Data{Timezone: "Europe/Lisbon"})
			must(t, err)
			got, err := files.Series(column, spec.Series{})
			must(t, err)
			price, err := files.Price(column)
			if !slices.Equal(got.Points(), day.slots) || price.Unit != "EUR/MWh" || price.PublishedAt != "12:00" {
				t.Errorf("%s on %s: got %s..., and %+v (%v)", column, day.date, brief(got.Points()[:2]), price, err)
			}
		}
	}
}

func TestClockTimesAcross(t *testing.T) {
	values := labels("%d", 101, 124)
	for header, want := range map[string]string{
		labels("%02d:00", 0, 23):            "01-02 00:00+60=101",
		labels("%02d:00", 1, 24):            "01-02 00:00+60=101",
		labels("%02d:00", 1, 23) + ",00:00": "01-02 00:00+60=101",
	} {
		got, err := read(save(t, "meter,date,"+header+",Total\nA,2024-01-02,"+values+",2700\n"), inUTC, "A", spec.Series{})
		if err != nil || len(got) != 24 || brief(got[:1]) != want {
			t.Errorf("%s: got %s (%v)", header, brief(got), err)
		}
	}
}

func TestADayInARowStaysARowForCustomProblems(t *testing.T) {
	rows := openRows(t, inUTC, "date,"+labels("h%d", 0, 23)+"\n2024-01-02,"+labels("%d", 101, 124)+"\n")
	got, err := rows.Numbers("h3")
	if err != nil || !slices.Equal(got, []float64{104}) {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestDatesAcrossBecomeRows(t *testing.T) {
	const want = `["product" "date" "value"] [bun bun pie pie] [3 4 NaN 6] 2024-01-22`
	check := func(name string, paths []string) {
		files, err := Open(paths, inUTC)
		must(t, err)
		rows, err := files.Rows()
		must(t, err)
		products, _ := rows.Texts("product")
		sold, err := rows.Numbers("value")
		must(t, err)
		got := fmt.Sprintf("%q %v %v %s", rows.Columns(), products, sold, rows.Time(3).Format(time.DateOnly))
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for name, text := range map[string]string{
		"plain":            "product,2024-01-15,2024-01-22\nbun,3,4\npie,,6\n",
		"weeks":            "product,2024-W03,2024-W04\nbun,3,4\npie,,6\n",
		"title and totals": "Sales;15.01.2024;28.01.2024\n\nproduct;15.01.2024;22.01.2024;Total\nbun;3;4;7\npie;;6;6\nTotal;3;10;13\n",
	} {
		check(name, save(t, text))
	}
	book := excelize.NewFile()
	monday := time.Date(2024, 1, 15, 0, 0, 0, 0, time.UTC)
	must(t, book.SetSheetRow("Sheet1", "A1", &[]any{"product", monday, monday.AddDate(0, 0, 7)}))
	must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"bun", 3, 4}))
	must(t, book.SetSheetRow("Sheet1", "A3", &[]any{"pie", nil, 6}))
	path := filepath.Join(t.TempDir(), "sales.xlsx")
	must(t, book.SaveAs(path))
	check("workbook", []string{path})
}

func TestEnergyExportOfTwoYears(t *testing.T) {
	const hours = 2 * 8760
	var text strings.Builder
	text.WriteString("entity_id,type,unit")
	for hour := range int64(hours) {
		text.WriteString(time.Unix(1704067200+3600*hour, 0).UTC().Format(",2006-01-02T15:04:05.000Z"))
	}
	text.WriteString("\nsensor.grid,grid_consumption,kWh" + strings.Repeat(",0.5", hours))
	text.WriteString("\nsensor.pv,solar_production,kWh," + strings.Repeat(",2", hours-1))
	got, err := read(save(t, text.String()), inUTC, "sensor.grid", spec.Series{Add: []spec.Term{{Column: "sensor.pv"}}})
	if err != nil || len(got) != hours-1 || brief(got[:1]) != "01-01 01:00+60=2.5" {
		t.Errorf("got %d slots (%v)", len(got), err)
	}
}

func TestNEM12(t *testing.T) {
	day := func(date, value string, intervals int, quality string) string {
		return "300," + date + strings.Repeat(","+value, intervals) + "," + quality + ",,,20250303090000,\n"
	}
	text := "100,NEM12,202503030900,MDP,RET\n" +
		"200,6001000001,E1B1,1,E1,N1,M1,kWh,30,\n" + day("20250301", "0.25", 48, "V") + "400,1,46,A,,\n400,47,48,N,,\n500,S,1,20250302,\n" +
		"200,6001000001,E1B1,1,E1,N1,M2,WH,5,\n" + day("20250302", "250", 288, "A") +
		"200,6001000001,E1B1,2,B1,N1,M1,kWh,30,\n" + day("20250301", "0.125", 48, "A") +
		"200,6001000002,E1,1,E1,N1,M3,kWh,30,\n" + day("20250301", "1", 48, "A") + "900\n"
	inSydney := spec.Data{Timezone: "Australia/Sydney", Where: spec.Where{"nmi": {"6001000001"}}}
	got, err := read(save(t, text), inSydney, "E1", spec.Series{})
	if err != nil || len(got) != 46+288 || brief(got[45:47]) != "03-01 12:30+30=0.5, 03-01 14:00+5=3" {
		t.Errorf("got %s (%v)", brief(got), err)
	}
	got, err = read(save(t, text), inSydney, "E1", spec.Series{Subtract: []spec.Term{{Column: "B1"}}})
	if err != nil || len(got) != 46 || brief(got[:1]) != "02-28 14:00+30=0.25" {
		t.Errorf("net: got %s (%v)", brief(got), err)
	}
	_, err = read(save(t, text), inUTC, "E1", spec.Series{})
	wantError(t, err, "--where nmi=6001000001 or nmi=6001000002")
	_, err = parse(strings.Replace(text, "kWh,30", "kWh,15", 1), inUTC)
	wantError(t, err, "a.csv:3", "96 values")
}
