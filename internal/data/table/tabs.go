package table

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/xuri/excelize/v2"
)

// chooseTabs returns the sheets that wanted names or matches, or else those with a table in them.
func chooseTabs(book *excelize.File, wanted string) ([]string, error) {
	tabs := book.GetSheetList()
	if len(tabs) == 1 && wanted == "" {
		return tabs, nil
	}
	var chosen []string
	for _, tab := range tabs {
		if wanted != "" && fold(tab) == fold(wanted) {
			return []string{tab}, nil
		}
		matches, _ := filepath.Match(fold(wanted), fold(tab))
		visible, _ := book.GetSheetVisible(tab)
		if (matches || wanted == "") && visible && holdsTable(book, tab) {
			chosen = append(chosen, tab)
		}
	}
	switch {
	case chosen != nil:
		return chosen, nil
	case wanted != "":
		return nil, fmt.Errorf("no sheet %q, which data.sheet (--sheet) names; it has %s", wanted, quoted(tabs))
	}
	return nil, errWhichTab(tabs)
}

func errWhichTab(tabs []string) error {
	return fmt.Errorf("set data.sheet (--sheet) to one of the sheets %s, or to a pattern such as \"*\" for several", quoted(tabs))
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

// areOneTable reports whether the sheets have the same columns and different dates, as one sheet for
// each month does. Sheets for two shops or two price areas share their dates.
func areOneTable(sheets []*sheet) bool {
	seen := map[string]bool{}
	for _, s := range forSeries(sheets) {
		column := slices.Index(s.kinds, holdsTime)
		if column == none || !s.hasHeadersOf(sheets[0].forSeries()) {
			return false
		}
		own := map[string]bool{}
		for row := range s.len() {
			own[s.cell(column, row)] = true
		}
		shared := 0
		for date := range own {
			shared += oneIf(seen[date])
			seen[date] = true
		}
		if shared > 1 || shared*2 >= len(own) { // a month's last stamp can be the next one's first
			return false
		}
	}
	return true
}

func (s *sheet) hasHeadersOf(other *sheet) bool {
	return slices.EqualFunc(s.headers, other.headers, func(a, b string) bool { return a == b || fold(a) == fold(b) })
}
