package table

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	must(t, book.SetCellValue("Sheet1", "A1", "Notes about this export"))
	fill := func(tab string, first float64) {
		_, err := book.NewSheet(tab)
		must(t, err)
		must(t, book.SetSheetRow(tab, "B1", &[]any{"Prices"}))
		must(t, book.SetSheetRow(tab, "B3", &[]any{"time", "price"}))
		must(t, book.SetSheetRow(tab, "B4", &[]any{time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), first}))
		must(t, book.SetSheetRow(tab, "B5", &[]any{time.Date(2024, 1, 2, 0, 5, 0, 0, time.UTC), 2.125}))
		rounded, err := book.NewStyle(&excelize.Style{NumFmt: 1})
		must(t, err)
		must(t, book.SetCellStyle(tab, "C4", "C5", rounded))
	}
	path := []string{filepath.Join(t.TempDir(), "prices.xlsx")}
	fill("DK1", 1.234)
	must(t, book.SaveAs(path[0]))
	if got, err := read(path, inBerlin, "price", spec.Series{}); err != nil || brief(got) != "01-01 23:00+5=1.234, 01-01 23:05+5=2.125" {
		t.Errorf("got %s (%v)", brief(got), err)
	}
	fill("DK2", 7)
	must(t, book.SaveAs(path[0]))
	_, err := read(path, inBerlin, "price", spec.Series{})
	wantError(t, err, "data.sheet (--sheet)", `"DK2"`)
	if got, err := read(path, spec.Data{Timezone: "UTC", Sheet: "dk2"}, "price", spec.Series{}); err != nil || got[0].Value != 7 {
		t.Errorf("got %s (%v)", brief(got), err)
	}
	whole, err := os.ReadFile(path[0])
	must(t, err)
	_, err = parse(string(whole[:len(whole)/2]), inUTC)
	wantError(t, err, "damaged or cut short")
}

func TestWorkbookIsRefusedBeforeUnpacking(t *testing.T) {
	for part, size := range map[string]uint64{
		"xl/worksheets/sheet1.xml": 1 << 40,
		"xl/sharedStrings.xml":     100 << 20,
		"xl/styles.xml":            maxPartBytes + 1,
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		_, err := archive.Create("xl/workbook.xml")
		must(t, err)
		_, err = archive.CreateRaw(&zip.FileHeader{Name: part, Method: zip.Deflate, UncompressedSize64: size})
		must(t, err)
		must(t, archive.Close())
		_, err = parse(packed.String(), inUTC)
		wantError(t, err, "unpacks to more than the limit")
	}
}

func TestLimits(t *testing.T) {
	path := save(t, "")
	must(t, os.Truncate(path[0], maxBytes+1))
	_, err := Open(path, inUTC)
	wantError(t, err, "limit of 512 MiB")
	_, err = parse("x\n"+strings.Repeat("1", 2*maxRowBytes), inUTC)
	wantError(t, err, "a.csv:2", "longer than the limit")
	_, err = parse(strings.Repeat("1,", maxColumns+1), inUTC)
	wantError(t, err, "more columns than the limit")
	_, err = readText("a.csv", strings.NewReader("x\n1\n2\n"), inUTC, &budget{bytes: 100, rows: 2, cells: 100})
	wantError(t, err, "a.csv:3", "more rows than the limit")
	two := save(t, "x;y\n1,5;2\n", "x;y\n3;4\n")
	must(t, refuseOversized(two, budget{bytes: 18, rows: 4, cells: 8}))
	wantError(t, refuseOversized(two, budget{bytes: 17, rows: 4, cells: 8}), "b.csv", "larger than the limit")
	wantError(t, refuseOversized(two, budget{bytes: 18, rows: 3, cells: 8}), "b.csv", "more rows")
	wantError(t, refuseOversized(two, budget{bytes: 18, rows: 4, cells: 7}), "b.csv", "more cells")
}

func TestMonthsOnSheetsAreOneTable(t *testing.T) {
	book := excelize.NewFile()
	for tab, dates := range map[string][2]string{"Jan": {"01/30/2025", "01/31/2025"}, "Feb": {"02/01/2025", "02/02/2025"}} {
		_, err := book.NewSheet(tab)
		must(t, err)
		must(t, book.SetSheetRow(tab, "A1", &[]any{"date", "price"}))
		must(t, book.SetSheetRow(tab, "A2", &[]any{dates[0], 1.234}))
		must(t, book.SetSheetRow(tab, "A3", &[]any{dates[1], 2}))
	}
	path := []string{filepath.Join(t.TempDir(), "prices.xlsx")}
	must(t, book.SaveAs(path[0]))
	got, err := read(path, spec.Data{Decimal: "comma"}, "price", spec.Series{File: "prices.xlsx"})
	if err != nil || brief(got) != "01-30 00:00+1440=1.234, 01-31 00:00+1440=2, 02-01 00:00+1440=1.234, 02-02 00:00+1440=2" {
		t.Errorf("got %s (%v)", brief(got), err)
	}
}
