package table

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func openRows(t *testing.T, data spec.Data, texts ...string) *Rows {
	t.Helper()
	files, err := Open(save(t, texts...), data)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := files.Rows()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestRowsOfSeveralFiles(t *testing.T) {
	rows := openRows(t, spec.Data{Timezone: "Europe/Berlin", Where: spec.Where{"shop": {"north"}}},
		"date,shop,1001,sold out\n2024-03-14,North,3,yes\n2024-03-14,South,4,no\n2024-03-15,North,,FALSE\n",
		"Date;Weather\n16.03.2024; rain \n")
	sold, _ := rows.Numbers("1001")
	soldOut, _ := rows.Numbers("sold_out")
	weather, _ := rows.Texts("weather")
	got := fmt.Sprintf("%d %q %v %v %q %v %s", rows.Len(), rows.Columns(), sold, soldOut, weather, rows.Time(2), filepath.Base(rows.Place(1)))
	const want = `3 ["date" "shop" "1001" "sold out" "Weather"] [3 NaN NaN] [1 0 NaN] ["" "" "rain"] 2024-03-16 00:00:00 +0100 CET a.csv:4`
	if got != want || !rows.IsTime("date") || rows.IsTime("shop") {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	_, err := rows.Numbers("shop")
	wantError(t, err, "a.csv:2", "not a number")
	_, err = rows.Texts("shops")
	wantError(t, err, `did you mean "shop"`)
}

func TestRowsWithoutTimes(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n3,4\nTotal,6\n":               `2 ["a" "b"]`,
		"1,2\n3,4\n":                             `2 ["1" "2"]`,
		"Items\nitem,group\nbun,oven\npie,van\n": `2 ["item" "group"]`,
		"demand\n5\n":                            `1 ["demand"]`,
		"day,sales per day\n1,45365\n2,45366\n":  `2 ["day" "sales per day"]`,
	} {
		rows := openRows(t, spec.Data{}, text)
		got := fmt.Sprintf("%d %q", rows.Len(), rows.Columns())
		if got != want || rows.Timed() {
			t.Errorf("%q gives %s with times %v, want %s", text, got, rows.CopyTimes(), want)
		}
	}
}

func TestEncodings(t *testing.T) {
	const text = "item,\x80\n\nbun,1\n\xc4pfel,2\n"
	rows := openRows(t, spec.Data{Encoding: "Windows-1252"}, text, "\ufeffitem,€\nKäse,3\n")
	items, err := rows.Texts("item")
	got := fmt.Sprint(rows.Columns(), items)
	if err != nil || got != "[item €] [bun Äpfel Käse]" {
		t.Errorf("got %s (%v)", got, err)
	}
	for text, place := range map[string]string{
		text:                                  "a.csv:1",
		"\ufeffitem,n\n\nbun,1\n\xc4pfel,2\n": "a.csv:4",
		"item,n\n" + strings.Repeat("bun,1\n", 50_000) + "\"K\xe4se\",2\n": "a.csv:50002",
	} {
		_, err = parse(text, spec.Data{})
		wantError(t, err, place, "data.encoding (--encoding)")
	}
	_, err = parse(text, spec.Data{Encoding: "ansi"})
	wantError(t, err, "data.encoding", `not "ansi"`)
}

func TestAnEmptyListBesideOtherFilesIsOnlyAWarning(t *testing.T) {
	paths := save(t, "date,item,arriving\n", "date,item,sold\n2025-01-01,bread,3\n", "plug_in,leave,energy_kwh\n")
	files, err := Open(paths, spec.Data{})
	must(t, err)
	if !files.Has("sold") || len(files.Warnings()) != 2 {
		t.Errorf("the warnings are %q", files.Warnings())
	}
	_, err = Open([]string{paths[0], paths[2]}, spec.Data{})
	wantError(t, err, "has no rows under its header")
}
