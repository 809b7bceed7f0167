package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// A year as it really comes: with a second area, marks for missing values, and an empty row for the hour that the clocks skip.
func TestUntidyYears(t *testing.T) {
	berlin := spec.KnownZone("Europe/Berlin")
	for name, c := range map[string]struct {
		header, missing, skipped string
		row                      func(start time.Time, area, value string) string
	}{
		"ENTSO-E, older": {"MTU (CET/CEST),Area,Price", "n/e", "26.03.2023 02:00 - 26.03.2023 03:00,%s,", func(start time.Time, area, v string) string {
			return start.Format(dotted) + " - " + wallEnd(start, start.Add(time.Hour)).Format(dotted) + "," + area + "," + v
		}},
		"Nord Pool, older": {"Elspot Prices in EUR/MWh;;;;\n;Hours;SYS;Area;Price", "", "26-03-2023;02\u00a0-\u00a003;;%s;", func(start time.Time, area, v string) string {
			return fmt.Sprintf("%s\u00a0-\u00a0%02d;1,5;%s;%s", start.Format("02-01-2006;15"), (start.Hour()+1)%24, area, comma(v))
		}},
		"SMARD, older": {"Datum;Anfang;Ende;Area;Price", "-", "26.03.2023;02:00;03:00;%s;-", func(start time.Time, area, v string) string {
			return start.Format("02.01.2006;15:04;") + start.Add(time.Hour).Format("15:04;") + area + ";" + comma(v)
		}},
	} {
		var lines []string
		var want []series.Point
		for i := range 365 * 24 {
			start := time.Date(2023, 1, 1, 0, 0, 0, 0, berlin).Add(time.Duration(i) * time.Hour)
			value := c.missing
			if i%101 > 1 {
				value, want = fmt.Sprint(valueOf(i)), append(want, series.Point{Start: start.Unix(), End: start.Unix() + 3600, Value: valueOf(i)})
			}
			if start.Format(dotted) == "26.03.2023 03:00" {
				lines = append(lines, fmt.Sprintf(c.skipped, "north"), fmt.Sprintf(c.skipped, "south"))
			}
			lines = append(lines, c.row(start, "north", value), c.row(start, "south", "1.5"))
		}
		for _, order := range []string{"oldest first", "newest first"} {
			files, err := parse(c.header+"\n"+strings.Join(lines, "\r\n"), inBerlin)
			must(t, err)
			_, err = files.Series("Price", spec.Series{})
			wantError(t, err, "--where Area=north or Area=south")
			got, err := files.Series("Price", spec.Series{Where: spec.Where{"area": {"north"}}})
			if err != nil || !slices.Equal(got.Points(), want) {
				t.Errorf("%s, %s: the slots differ (%v)", name, order, err)
			}
			slices.Reverse(lines)
		}
	}
}

// Home Assistant keeps hourly statistics for the past and every change for the last days.
func TestYearOfHomeAssistant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	end := start.AddDate(1, 0, 0)
	power := []string{"entity_id,state,last_changed", "switch.pump,on,2024-01-01T00:00:00.000Z"}
	energy := []string{}
	var used, sinceReset float64
	dark := map[int64]bool{} // the quarter hours in which the power sensor was unavailable
	for at := start; at.Before(end); {
		next := at.Add(time.Hour)
		powerStamp := next.Format(",2006-01-02T15:04:05.000Z") // an hour's mean is stamped at its end
		if end.Sub(at) <= 10*24*time.Hour {
			powerStamp = at.Format(",2006-01-02T15:04:05") + ".013Z"
			next = at.Add(time.Duration(1+random.IntN(400)) * time.Second)
		}
		kW, stamp := 0.1+3*random.Float64(), at.Format(",2006-01-02T15:04:05.000Z")
		if at.Day() == 1 && at.Hour() == 1 {
			sinceReset = 0
			kW = 0 // what flows between the last total and a reset cannot be known
		}
		state, total := fmt.Sprint(kW), fmt.Sprint(sinceReset)
		if at.Day() == 9 && at.Hour() == 5 {
			state, total = "unavailable", "unavailable"
			for quarter := range int64(4) {
				dark[at.Unix()+900*quarter] = true
			}
		}
		if at.Day() == 1 && at.Hour() == 0 {
			kW = 0
		}
		power = append(power, "sensor.power,"+state+powerStamp)
		energy = append(energy, "sensor.energy,"+total+stamp)
		used, sinceReset, at = used+kW*next.Sub(at).Hours(), sinceReset+kW*next.Sub(at).Hours(), next
	}
	files, err := parse(strings.Join(append(power, energy...), "\n"), inBerlin)
	must(t, err)
	got, err := files.Series("sensor.power", spec.Series{})
	must(t, err)
	points := got.Points()
	if len(points) != 366*96-len(dark) || slices.ContainsFunc(points, func(p series.Point) bool { return dark[p.Start] }) {
		t.Errorf("got %d slots of power, want %d less the %d unavailable", len(points), 366*96, len(dark))
	}
	got, err = files.Series("sensor.energy", spec.Series{Readings: spec.ReadingsCounter})
	must(t, err)
	budgetWriter := 0.0
	for _, p := range got.Points() {
		budgetWriter += p.Value / 4
	}
	if math.Abs(budgetWriter-used) > 1 { // the last slot is covered in part
		t.Errorf("the counter gives %.2f kWh, want %.2f", budgetWriter, used)
	}
}
