package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/edgerule/edgerule/internal/spec"
)

// readWorkbook reads one sheet of an xlsx file.
func readWorkbook(name string, content io.Reader, data spec.Data, room *budget) (s *sheet, err error) {
	packed, err := io.ReadAll(io.LimitReader(content, maxWorkbookBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(packed) > maxWorkbookBytes {
		return nil, fmt.Errorf("%s: the workbook is larger than the limit of %d MiB; save it as CSV", name, maxWorkbookBytes>>20)
	}
	if err := checkArchive(packed, room); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer func() {
		if cause := recover(); cause != nil { // excelize indexes by what the file says
			s, err = nil, fmt.Errorf("%s: the workbook is damaged: %v", name, cause)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, fmt.Errorf("%s: the workbook is damaged: %w", name, err)
	}
	defer book.Close()
	tab, err := chooseTab(book, data.Sheet)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	reader, err := newTabReader(book, tab)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer reader.rows.Close()
	return buildSheet(&sheet{name: name, decimal: data.Decimal}, reader.next, room)
}

// chooseTab returns the sheet that is asked for, or else the only one with a table in it.
func chooseTab(book *excelize.File, wanted string) (string, error) {
	tabs := book.GetSheetList()
	if len(tabs) == 1 && wanted == "" {
		return tabs[0], nil
	}
	var tables []string
	for _, tab := range tabs {
		if wanted != "" && fold(tab) == fold(wanted) {
			return tab, nil
		}
		if visible, _ := book.GetSheetVisible(tab); visible && wanted == "" && holdsTable(book, tab) {
			tables = append(tables, tab)
		}
	}
	switch {
	case wanted != "":
		return "", fmt.Errorf("no sheet %q, which data.sheet (--sheet) names; it has %s", wanted, quoted(tabs))
	case len(tables) != 1:
		return "", fmt.Errorf("set data.sheet (--sheet) to one of the sheets %s", quoted(tabs))
	}
	return tables[0], nil
}

func holdsTable(book *excelize.File, tab string) bool {
	rows, _ := firstRows(book, tab, true)
	numeric := 0
	for _, cells := range rows {
		if slices.ContainsFunc(cells, func(cell string) bool { return classify(cell) >= holdsNumber }) {
			numeric++
		}
	}
	return numeric >= 2
}

func firstRows(book *excelize.File, tab string, raw bool) ([][]string, error) {
	rows, err := book.Rows(tab)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var first [][]string
	for len(first) < sampleRows && rows.Next() {
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		if err != nil {
			return nil, err
		}
		first = append(first, cells)
	}
	return first, rows.Error()
}

// tabReader yields a sheet's cells unrounded, and its dates year first.
type tabReader struct {
	rows   *excelize.Rows
	line   int
	epoch  time.Time
	layout map[int]string // of the columns that hold dates or clock times
}

func newTabReader(book *excelize.File, tab string) (*tabReader, error) {
	r := &tabReader{epoch: serialEpoch, layout: map[int]string{}}
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil && *props.Date1904 {
		r.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	raw, err := firstRows(book, tab, true)
	shown, shownErr := firstRows(book, tab, false)
	if err = errors.Join(err, shownErr); err != nil {
		return nil, err
	}
	// A date is a number that its format shows as something else. A title row
	// can hold one too, so a column's numbers vote.
	votes, largest := map[int]int{}, map[int]float64{}
	for i := range min(len(raw), len(shown)) {
		for column := range min(len(raw[i]), len(shown[i])) {
			serial, err := strconv.ParseFloat(raw[i][column], 64)
			switch {
			case err != nil:
			case showsTime(shown[i][column]):
				votes[column]++
				largest[column] = max(largest[column], serial)
			default:
				votes[column]--
			}
		}
	}
	for column, vote := range votes {
		if vote > 0 && largest[column] <= 1 {
			r.layout[column] = time.TimeOnly
		} else if vote > 0 {
			r.layout[column] = time.DateTime
		}
	}
	r.rows, err = book.Rows(tab)
	return r, err
}

func showsTime(shown string) bool {
	_, isClock := parseClockCell(shown)
	return isClock || classify(shown) == holdsTime
}

func (r *tabReader) next() (record, error) {
	r.line++
	if !r.rows.Next() {
		if err := r.rows.Error(); err != nil {
			return record{line: r.line}, err
		}
		return record{}, io.EOF
	}
	cells, err := r.rows.Columns(excelize.Options{RawCellValue: true})
	for column, layout := range r.layout {
		if column >= len(cells) {
			continue
		}
		if serial, err := strconv.ParseFloat(cells[column], 64); err == nil && serial >= 0 && serial < 200_000 {
			moment := time.Unix(r.epoch.Unix()+int64(math.Round(serial*daySeconds)), 0).UTC()
			cells[column] = strings.TrimSuffix(moment.Format(layout), " 00:00:00")
			if layout == time.TimeOnly && serial == 1 {
				cells[column] = "24:00"
			}
		}
	}
	return record{cells: cells, line: r.line}, err
}
