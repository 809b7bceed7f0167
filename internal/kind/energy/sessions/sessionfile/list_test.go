package sessionfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
)

// open writes pairs of a name and a content, and opens them.
func open(t *testing.T, pairs ...string) *table.Files {
	t.Helper()
	var paths []string
	folder := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		paths = append(paths, filepath.Join(folder, pairs[i]))
		if err := os.WriteFile(paths[i/2], []byte(pairs[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, err := table.Open(paths, spec.Data{Timezone: "Europe/Berlin"})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func byCar(files *table.Files, names ...string) (map[string][]sessions.Session, error) {
	list, err := Take(files)
	if err != nil {
		return nil, err
	}
	return list.ByCar(names...)
}

func describe(list []sessions.Session) string {
	var lines []string
	for _, s := range list {
		lines = append(lines, fmt.Sprintf("%s %v %g", s.PlugIn.UTC().Format(minute), s.Leave.Sub(s.PlugIn), s.EnergyKWh))
	}
	return strings.Join(lines, "; ")
}

func TestExportsGiveTheSameSessions(t *testing.T) {
	const want = "2025-03-12 17:00 13h0m0s 19.5; 2025-03-29 19:00 12h30m0s 42.25"
	exports := map[string]string{
		"plain": "plug_in,leave,energy_kwh\n2025-03-12T17:00:00Z,2025-03-13T06:00:00Z,19.5\n2025-03-29T19:00:00Z,2025-03-30T07:30:00Z,42.25\n",
		"German, newest first, with totals and a solar share": `"Session Number";"Start";"Ende";"Dauer gesamt";"Energie PV [kWh]";"Energie [kWh]";"Zaehlerstand Ende [kWh]"
"2";"29.03.2025 20:00:00";"30.03.2025 09:30:00";"12:30:00";"1,0";"42,25";"30061,75"
"1";"12.03.2025 18:00:00";"13.03.2025 07:00:00";"13:00:00";"2,0";"19,5";"30019,5"
`,
		"a meter's totals, a session without energy and one under way": `Created,Finished,Charging point,Vehicle,Meter start (kWh),Meter stop (kWh),Energy (kWh),Price/kWh
2025-03-12 18:00:00,2025-03-13 07:00:00,Garage,Blue,30000,30019.5,19.5,0.3
2025-03-14 18:00:00,2025-03-14 18:01:00,Garage,,30019.5,30019.5,0,
2025-03-29 20:00:00,2025-03-30 09:30:00,Garage,Red,30019.5,30061.75,42.25,0.3
2025-03-31 20:00:00,,Garage,Red,30061.75,,3,0.3
`,
		"dates and clocks apart, with the order shown by an end": "StartDate,StartTime,EndDate,EndTime,Energy\n03/12/2025,6:00 PM,03/13/2025,7:00 AM,19.5\n03/29/2025,8:00 PM,03/30/2025,9:30 AM,42.25\n",
		"Wh and Unix time":      "carConnected,carDisconnected,energyWh\n1741798800,1741845600,19500\n1743274800,1743319800,42250\n",
		"Wh without a unit":     "Start,End,Energy\n2025-03-12 18:00,2025-03-13 07:00,19500\n2025-03-29 20:00,2025-03-30 09:30,42250\n",
		"a unit in two words":   "Start,End,Energy (k Wh)\n2025-03-12 18:00,2025-03-13 07:00,19.5\n2025-03-29 20:00,2025-03-30 09:30,42.25\n",
		"units in cells":        "Start;End;Charged\n2025-03-12 18:00;2025-03-13 07:00;19,5 kWh\n2025-03-29 20:00;2025-03-30 09:30;42250 Wh\n",
		"a length":              "Started,Duration,kWh\n2025-03-12 18:00,13:00:00,19.5\n2025-03-29 20:00,12:30,42.25\n",
		"a length in minutes":   "Started,Duration (min),kWh\n2025-03-12 18:00,780,19.5\n2025-03-29 20:00,750,42.25\n",
		"the end of charging":   "connectionTime,chargingEnd,disconnectTime,kWhDelivered\n2025-03-12 18:00,2025-03-12 21:00,2025-03-13 07:00,19.5\n2025-03-29 20:00,2025-03-30 01:00,2025-03-30 09:30,42.25\n",
		"overlaps and a repeat": "Start,End,kWh\n2025-03-12 18:00,2025-03-12 23:00,10\n2025-03-12 22:00,2025-03-13 07:00,9.5\n2025-03-29 20:00,2025-03-30 09:30,42.25\n2025-03-29 20:00,2025-03-30 09:30,42.25\n",
	}
	for name, content := range exports {
		cars, err := byCar(open(t, "list.csv", content), "car")
		if err != nil || describe(cars["car"]) != want {
			t.Errorf("%s: got %q, %v", name, describe(cars["car"]), err)
		}
	}
}

func TestMetersStayAmongTheSeries(t *testing.T) {
	for _, last := range []time.Duration{30 * time.Minute, 30*time.Minute - time.Second, 29 * time.Minute} {
		meter := "Consumption (kwh),Start,End\n"
		for i := range 10 {
			start := time.Date(2025, 3, 1, 0, 30*i, 0, 0, time.UTC)
			meter += fmt.Sprintf("0.25,%s,%s\n", start.Format(time.RFC3339), start.Add(last).Format(time.RFC3339))
		}
		files := open(t, "meter.csv", meter, "car.csv", "Start,End,Consumption (kwh)\n2025-03-01 18:00,2025-03-02 07:00,19.5\n")
		for range 2 {
			list, err := Take(files)
			if err != nil || len(list.Files) != 1 || filepath.Base(list.Files[0]) != "car.csv" {
				t.Fatalf("the lists are %v, %v", list.Files, err)
			}
		}
		load, err := files.Series("load", spec.Series{Column: "Consumption (kwh)"})
		if err != nil || len(load.Points()) != 10 {
			t.Fatalf("the meter's series is %v, %v", load, err)
		}
	}
}

func TestSessionsGoToTheirCars(t *testing.T) {
	const header = "plug_in,leave,energy_kwh"
	const row = "\n2025-03-12 18:00,2025-03-13 07:00,"
	labelled := header + ",vehicle" + row + "5,Blue Van" + row + "7,red" + row + "9,guest"

	files := open(t, "all.csv", labelled)
	cars, err := byCar(files, "blue_van", "red")
	if err != nil || cars["blue_van"][0].EnergyKWh != 5 || cars["red"][0].EnergyKWh != 7 || !strings.Contains(files.Warnings()[0], `"guest"`) {
		t.Errorf("by a column: %v, %v, %v", cars, err, files.Warnings())
	}
	list, _ := Take(files)
	if !slices.Equal(list.Cars(), []string{"blue_van", "guest", "red"}) {
		t.Errorf("the cars are %v", list.Cars())
	}
	cars, err = byCar(open(t, "site-car.csv", header+row+"5", "site-car-2.csv", header+row+"7"), "car", "car_2")
	if err != nil || cars["car"][0].EnergyKWh != 5 || cars["car_2"][0].EnergyKWh != 7 {
		t.Errorf("by the files' names: %v, %v", cars, err)
	}
	_, err = byCar(open(t, "list.csv", header+row+"5"), "blue", "red")
	if err == nil || !strings.Contains(err.Error(), "list.csv:2: the session could be that of blue or red") {
		t.Errorf("without either: %v", err)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	faults := map[string]string{
		"2025-03-14 18:00,2025-03-14 07:00,5":    "list.csv:4: the car leaves at 2025-03-14 07:00, before",
		"2025-03-14 18:00,2025-03-15 07:00,-5":   "list.csv:4: a session's energy must be",
		"2025-03-14 18:00,2025-03-15 07:00,5 km": `list.csv:4: "5 km" is not an energy`,
		"2025-03-14 18:00,2025-03-15 07:00,lots": `list.csv:4: "lots" in column "energy_kwh" is not a number`,
		"2025-03-14 18:00,2025-02-31 07:00,5":    "list.csv:4: \"2025-02-31 07:00\" in column \"leave\" is not a day",
		"2025-03-14 18:00,2052-03-15 07:00,5":    "list.csv:4: the session lasts",
	}
	for row, want := range faults {
		const good = "2025-03-12 18:00,2025-03-13 07:00,5\n"
		_, err := Take(open(t, "list.csv", "plug_in,leave,energy_kwh\n"+good+good+row+"\n"+good+good))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", row, err)
		}
	}
	_, err := Take(open(t, "list.csv", "plug_in,leave\n2025-03-12 18:00,2025-03-13 07:00\n"))
	if err == nil || !strings.Contains(err.Error(), "no header names their energy") {
		t.Errorf("without an energy: %v", err)
	}
}
