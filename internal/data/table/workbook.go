package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// readWorkbook reads the sheets of an xlsx file that data.sheet names, or else those that make its one table.
func readWorkbook(name string, content io.Reader, data spec.Data, quota *budget) (sheets []*sheet, err error) {
	packed, err := io.ReadAll(io.LimitReader(content, maxWorkbookBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(packed) > maxWorkbookBytes {
		return nil, fmt.Errorf("%s: the workbook is larger than the limit of %d MiB; save it as CSV", name, maxWorkbookBytes>>20)
	}
	if err := checkArchive(packed, quota); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer func() {
		cause := recover()
		if cause != nil { // excelize trusts the indexes in the file, and panics on bad ones
			sheets = nil
			err = fmt.Errorf("%s: the workbook is damaged: %v", name, cause)
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{UnzipSizeLimit: maxUnpackedBytes})
	if err != nil {
		return nil, fmt.Errorf("%s: the workbook is damaged: %w", name, err)
	}
	defer book.Close()
	tabs, err := chooseTabs(book, data.Sheet)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	mustBeOneTable := len(tabs) > 1 && data.Sheet == ""
	for _, tab := range tabs {
		s := &sheet{name: name, path: name, decimal: data.Decimal}
		if len(tabs) > 1 {
			s.name = fmt.Sprintf("%s[%s]", name, tab)
		}
		s, err = readTab(book, tab, s, data.Layout, quota)
		if err != nil && mustBeOneTable {
			return nil, fmt.Errorf("%w; %w", err, errWhichTab(tabs))
		}
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, s)
	}
	if mustBeOneTable && !areOneTable(sheets) {
		return nil, fmt.Errorf("%s: %w", name, errWhichTab(tabs))
	}
	return sheets, nil
}

func readTab(book *excelize.File, tab string, s *sheet, layout string, quota *budget) (*sheet, error) {
	reader, err := newTabReader(book, tab)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	defer reader.rows.Close()
	return buildSheet(s, reader.next, layout, quota)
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
	// inHeader lists, for each of the first lines, the columns whose cell is formatted as a time.
	inHeader map[int][]int
}

func newTabReader(book *excelize.File, tab string) (*tabReader, error) {
	r := &tabReader{epoch: serialEpoch, layout: map[int]string{}, inHeader: map[int][]int{}}
	props, err := book.GetWorkbookProps()
	if err == nil && props.Date1904 != nil && *props.Date1904 {
		r.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	raw, err := firstRows(book, tab, true)
	shown, shownErr := firstRows(book, tab, false)
	err = errors.Join(err, shownErr)
	if err != nil {
		return nil, err
	}
	// A workbook stores a date as a number with a date format. A title row can hold one too, so a column
	// counts as dates only if most of its numbers are formatted so.
	votes := map[int]int{}
	largest := map[int]float64{}
	for i := range min(len(raw), len(shown)) {
		for column := range min(len(raw[i]), len(shown[i])) {
			serial, err := strconv.ParseFloat(raw[i][column], 64)
			switch {
			case err != nil:
			case showsTime(shown[i][column]):
				votes[column]++
				r.inHeader[i+1] = append(r.inHeader[i+1], column)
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
	lacksYear := classify(shown+"-2000") == holdsTime // as in 5-Jan
	return isClock || lacksYear || classify(shown) == holdsTime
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
		if column < len(cells) {
			cells[column] = r.asTime(cells[column], layout)
		}
	}
	for _, column := range r.inHeader[r.line] {
		if column < len(cells) && r.layout[column] == "" {
			cells[column] = r.asTime(cells[column], "")
		}
	}
	return record{cells: cells, line: r.line}, err
}

// asTime formats a spreadsheet's serial day number. Without a layout, a value up to 1 is a time of
// day.
func (r *tabReader) asTime(cell, layout string) string {
	serial, err := strconv.ParseFloat(cell, 64)
	switch {
	case err != nil || !(serial >= 0 && serial < 200_000):
		return cell
	case serial == 1 && layout != time.DateTime:
		return "24:00"
	case layout == "" && serial < 1:
		layout = time.TimeOnly
	case layout == "":
		layout = time.DateTime
	}
	moment := time.Unix(r.epoch.Unix()+int64(math.Round(serial*daySeconds)), 0).UTC()
	return strings.TrimSuffix(moment.Format(layout), " 00:00:00")
}
