package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// halfHours returns 20 days of rows. Cells gives those after the time, a line for each row of the i-th half hour.
func halfHours(header string, cells func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range 20 * 48 {
		at := time.Date(2025, 1, 13, 0, 30*i, 0, 0, time.UTC).Format(time.RFC3339)
		for line := range strings.Lines(cells(i) + "\n") {
			text.WriteString(at + "," + line)
		}
	}
	return text.String()
}

// use is a half hour's kWh: 0.25 on average, which is 4,380 kWh a year.
func use(i int) float64 { return 0.2 + 0.1*float64(i%2) }

func tariff(t *testing.T) string {
	return saveText(t, "rates.csv", halfHours("time,Import price (p/kWh),Export price (p/kWh)", func(i int) string { return fmt.Sprint(19+2*(i%2), ",8") }))
}

func TestInitReadsAMeterBesideATariffAsAHome(t *testing.T) {
	for _, c := range []struct {
		header, flags string
		cells         func(i int) string
	}{
		{"time,usage", "", func(i int) string { return fmt.Sprint(use(i)) }},
		{"time,Consumption (kWh),Estimated cost (p)", "", func(i int) string { return fmt.Sprint(use(i), ",5") }},
		{"time,Value [Wh]", "", func(i int) string { return fmt.Sprint(1000 * use(i)) }},
		{"time,load_w", "", func(i int) string { return fmt.Sprint(2000 * use(i)) }},
		{"time,x", "--series load=x --series-unit load=kW", func(i int) string { return fmt.Sprint(2 * use(i)) }},
		{"time,Import T1 kWh,Import T2 kWh", "", func(i int) string { return fmt.Sprint(100+0.2*float64(i), ",", 50+0.05*float64(i)) }},
		{"time,Import (kWh),Export (kWh),Solar (Wh)", "", func(i int) string { return fmt.Sprint(use(i)-0.1, ",0.3,400") }},
		{"time,Import (kWh),Export (kWh),Solar (Wh)", "", func(i int) string { return fmt.Sprint(use(i)-0.1, ",-0.3,-400") }},
		{"time,Import T1 kWh,Export T1 kWh", "", func(i int) string { return fmt.Sprint(100+0.25*float64(i), ",0.5") }},
		{"time,Import (kWh),Export (kWh),Battery charge in kWh,Battery discharge in kWh", "", func(i int) string { return fmt.Sprint(use(i)+0.3, ",0.1,0.3,0.1") }},
		{"time,Levering normaal (kWh),Levering dal (kWh)", "", func(i int) string { return fmt.Sprint(use(i)-0.1, ",0.1") }},
		{"time,Mængde,Måleenhed", "", func(i int) string { return fmt.Sprint(use(i), ",KWH") }},
		{"time,Point,Read Value,Read Type", "", func(i int) string {
			return fmt.Sprintf("10012345678,%g,Active Import (kW)\n10012345678,0.1,Active Export (kW)", 2*use(i)+0.1)
		}},
		{"time,Register,Volume,Unit", "", func(i int) string {
			tariff := []string{"Day", "Night"}[i/24%2]
			return fmt.Sprintf("Offtake %s,%g,kWh\nInjection %[1]s,0.1,kWh", tariff, use(i)+0.1)
		}},
	} {
		meter := saveText(t, "meter.csv", halfHours(c.header, c.cells))
		text, told := callFor(t, 0, append([]string{"init", "battery", "--data", meter, "--data", tariff(t)}, strings.Fields(c.flags)...)...)
		wantAll(t, text, "[series.load]", "[series.import_price]", "[series.export_price]")
		wantAll(t, told, "load: 4,380 kWh a year", "import_price: 20 p/kWh on average", "export_price: 8 p/kWh")
	}
}

func TestInitAsksAboutAMeterOrNamesItAsUnused(t *testing.T) {
	meter := func(header string) string {
		return saveText(t, "meter.csv", halfHours(header, func(i int) string { return fmt.Sprint(1000 * use(i)) }))
	}
	_, told := callFor(t, 1, "init", "battery", "--data", meter("time,consumption"), "--data", tariff(t))
	wantAll(t, told, "--series-unit load=kWh")
	_, told = callFor(t, 1, "init", "battery", "--data", meter("time,Valeur"), "--data", tariff(t))
	wantAll(t, told, "--series-unit load=kWh")
	_, told = callFor(t, 0, "init", "battery", "--data", meter("time,Usage (Wh)"), "--unit", "p/kWh")
	wantAll(t, told, "a flat one of 30 p/kWh", "give your tariff's file")
	app := saveText(t, "app.csv", halfHours("time,Home (kW),Aux (kW),Energy Remaining (%)", func(i int) string { return fmt.Sprint(2*use(i), ",1,55") }))
	_, told = callFor(t, 0, "init", "battery", "--data", app)
	wantAll(t, told, "load: 4,380 kWh a year", "a flat one")
	prices := saveText(t, "prices.csv", halfHours("time,value", func(int) string { return "20" }))
	_, told = callFor(t, 1, "init", "battery", "--data", meter("time,Usage (Wh)"), "--data", saveText(t, "other.csv", halfHours("time,x", func(int) string { return "20" })))
	wantAll(t, told, "--series import_price=COLUMN, one of x")
	_, told = callFor(t, 0, "init", "battery", "--data", meter("time,Usage (Wh)"), "--data", prices, "--column", "value", "--unit", "p/kWh")
	wantAll(t, told, "load: 4,380 kWh a year", "import_price: 20 p/kWh")
	_, told = callFor(t, 0, "init", "battery", "--data", meter("time,x"), "--data", tariff(t), "--column", "Import price (p/kWh)")
	wantAll(t, told, "meter.csv is not used", "--series load=COLUMN")
}

func TestInitFindsCarsAndHotWater(t *testing.T) {
	// The car comes every other evening, and takes 7 kW for two hours. The water is drawn at 07:00.
	carKW := func(i int) float64 { return map[bool]float64{true: 7}[i%96 >= 36 && i%96 < 40] }
	waterKW := func(i int) float64 { return map[bool]float64{true: 2}[i%48 == 14] }
	list := "Start;End;Vehicle;Energy [Wh]\n"
	for day := 13; day < 33; day += 2 {
		at := time.Date(2025, 1, day, 18, 0, 0, 0, time.UTC)
		list += at.Format("02.01.2006 15:04;") + at.Add(13*time.Hour).Format("02.01.2006 15:04;") + "Zoë;14000\n"
	}
	run := func(status int, list, header string, cells func(int) string) (string, string) {
		return callFor(t, status, "init", "battery", "--timezone", "UTC", "--data", saveText(t, "list.csv", list), "--data", saveText(t, "meter.csv", halfHours(header, cells)), "--data", tariff(t))
	}

	text, told := run(0, list, "time,load_kw,hot_water_kw", func(i int) string { return fmt.Sprint(2*use(i), ",", waterKW(i)) })
	wantAll(t, text, "[[car]]", "max_kw = 3.7", `leave = "07:00"`, "[tank]", `draws = "hot_water"`)
	wantAll(t, told, "10 sessions from 2025-01-13 to 2025-02-01, typically 14 kWh in 13 h", "load: 4,380 kWh a year", "hot_water: 365 kWh a year")

	_, told = run(0, list, "time,load_kw,hot_water_kw,wallbox_kw", func(i int) string { return fmt.Sprint(2*use(i)+waterKW(i)+carKW(i), ",", waterKW(i), ",", carKW(i)) })
	wantAll(t, told, "the load includes wallbox_kw", "the load includes hot_water_kw", "load: 4,380 kWh a year")

	_, told = run(1, list, "time,load_kw", func(i int) string { return fmt.Sprint(2*use(i) + carKW(i)) })
	wantAll(t, told, "would count twice")

	text, _ = run(0, list+"13.01.2025 19:00;13.01.2025 21:00;500e;20000\n", "time,load_kw", func(i int) string { return fmt.Sprint(2 * use(i)) })
	wantAll(t, text, `name = "zoe"`, `name = "car_500e"`, "max_kw = 11")
}

func TestInitReadsSalesWhoseDateIsInThreeColumns(t *testing.T) {
	text := "year,month,day,item,qty\n"
	for i := range 60 {
		date := time.Date(2025, 1, 1+i, 0, 0, 0, 0, time.UTC).Format("2006,1,2")
		text += fmt.Sprintf("%s,bread,%d\n%[1]s,cake,%[3]d\n", date, 19+2*(i%2), 4+2*(i%2))
	}
	sales := saveText(t, "sales.csv", text)
	spec, told := callFor(t, 0, "init", "inventory", "--data", sales, "--timezone", "UTC")
	wantAll(t, spec, `time = "date"`)
	wantAll(t, told, "bread: 20 a day", "cake: 5 a day", "from 2025-01-01 to 2025-03-01")
	shown, _ := callFor(t, 0, "data", sales, "--timezone", "UTC", "--time", "date", "--where", "item=cake", "--column", "qty")
	wantAll(t, shown, "2025-01-02T00:00:00Z,6")
}
