package table

import (
	"slices"
	"strings"
	"unicode"
)

// sampleRows is how many of a file's first rows are used to detect its layout.
const sampleRows = 120

// content is what a cell or a column holds.
type content uint8

const (
	holdsNothing content = iota
	holdsText
	holdsNumber
	holdsTime
)

func classify(cell string) content {
	if isMissing(cell) {
		return holdsNothing
	}
	_, isTime := parseSpan(cell)
	if isTime {
		return holdsTime
	}
	for _, mark := range []byte{'.', ','} {
		_, isNumber := parseNumber(cell, mark)
		if isNumber {
			return holdsNumber
		}
	}
	return holdsText
}

func classifyAll(records []record) [][]content {
	classes := make([][]content, len(records))
	for i, r := range records {
		classes[i] = make([]content, len(r.cells))
		for column, cell := range r.cells {
			classes[i][column] = classify(cell)
		}
	}
	return classes
}

// findHeader sets the sheet's columns from its first records, and returns the records that are data
// rows.
func (s *sheet) findHeader(sample []record) []record {
	classes := classifyAll(sample)
	kinds := columnKinds(classes)
	first := firstRow(classes, kinds)
	for first > 0 && len(classes[first-1]) > 1 && isRow(classes[first-1], kinds) {
		first--
	}
	header := bestHeader(sample[:first], classes, kinds)
	var second []string
	if header < 0 {
		s.headers = make([]string, len(kinds))
	} else {
		// Text rows below the header are units or a second header. Anything else is a data row, even if
		// invalid.
		below := header + 1
		for below < first && !hasValues(classes[below]) {
			below++
		}
		// The last columns may be unnamed. In a text file the header must still have their separators:
		// otherwise the extra cells are numbers that were split at a decimal comma.
		unnamed := len(kinds) - len(sample[header].cells)
		if s.separator != 0 {
			unnamed = min(unnamed, sample[header].width-len(sample[header].cells))
		}
		s.headers = slices.Concat(sample[header].cells, make([]string, max(0, unnamed)))
		first = below
		if below > header+1 {
			second = sample[header+1].cells
		} else if header > 0 && isUpperHeader(sample[header-1].cells, s.headers, kinds) {
			s.headers, second = sample[header-1].cells, s.headers
		}
	}
	for i, title := range sample[:first] {
		if i != header {
			s.titles = append(s.titles, strings.Join(title.cells, " "))
		}
	}
	s.nameColumns(second)
	width := len(s.headers)
	s.kinds = append(kinds, make([]content, max(0, width-len(kinds)))...)[:width]
	s.columns = make([]column, width)
	return sample[first:]
}

func hasValues(row []content) bool {
	return slices.ContainsFunc(row, func(c content) bool { return c >= holdsNumber })
}

// isUpperHeader reports whether upper is the first of two header rows. That is so if the time column
// is named only in upper, or in neither row.
func isUpperHeader(upper, lower []string, kinds []content) bool {
	column := slices.Index(kinds, holdsTime)
	if column < 0 || len(upper) < 2 || cellAt(lower, column) != "" {
		return false
	}
	return hasWord(cellAt(upper, column), timeWords) || cellAt(upper, column) == "" && len(upper) == len(lower)
}

// nameColumns indexes the headers by name. A second header row supplies the name where the first is
// empty, or spans several columns.
func (s *sheet) nameColumns(second []string) {
	s.headers = append(s.headers, make([]string, max(0, len(second)-len(s.headers)))...)
	uses := map[string]int{}
	for _, name := range s.headers {
		uses[name]++
	}
	upper := slices.Clone(s.headers)
	s.under = make([]string, len(upper))
	s.byName = map[string][]int{}
	s.byAlias = map[string][]int{}
	for i, name := range upper {
		lower := cellAt(second, i)
		grouped := name == "" || uses[name] > 1 || cellAt(upper, i+1) == "" && cellAt(second, i+1) != ""
		if lower != "" && grouped {
			name = lower
		} else if lower != "" {
			s.under[i] = lower
			s.byAlias[looseName(lower)] = append(s.byAlias[looseName(lower)], i)
		}
		s.headers[i] = name
		if name != "" {
			s.byName[fold(name)] = append(s.byName[fold(name)], i)
			s.byAlias[looseName(name)] = append(s.byAlias[looseName(name)], i)
		}
	}
}

func (s *sheet) fullHeader(column int) string {
	return strings.TrimSpace(s.headers[column] + " " + s.under[column])
}

// columnKinds returns what each column holds in most of the sample's later rows.
func columnKinds(classes [][]content) []content {
	var counts [][holdsTime + 1]int
	for _, row := range classes[len(classes)/2:] {
		for len(counts) < len(row) {
			counts = append(counts, [holdsTime + 1]int{})
		}
		for column, class := range row {
			counts[column][class]++
		}
	}
	kinds := make([]content, len(counts))
	for column, count := range counts {
		count[holdsNothing] = 0
		for class := holdsText; class <= holdsTime; class++ {
			if count[class] > 0 && count[class] >= count[kinds[column]] {
				kinds[column] = class
			}
		}
	}
	// In a short file, title rows can make up most of the sample. Trust the last row then.
	last := classes[len(classes)-1]
	if !slices.Contains(kinds, holdsTime) && slices.Contains(last, holdsTime) && len(classes) < 12 {
		copy(kinds, last)
	}
	return kinds
}

// firstRow returns the index of the first data row: the first of two consecutive records whose cells
// match the columns' kinds.
func firstRow(classes [][]content, kinds []content) int {
	for i, row := range classes {
		if fits(row, kinds) && (i+1 == len(classes) || fits(classes[i+1], kinds)) {
			return i
		}
	}
	for i, row := range classes {
		if fits(row, kinds) {
			return i
		}
	}
	// The table holds only text, so take the first full-width row as its header.
	return 1 + max(0, slices.IndexFunc(classes, func(row []content) bool { return len(row) >= len(kinds) }))
}

func fits(row, kinds []content) bool {
	matches := 0
	timed := false
	for column, class := range row[:min(len(row), len(kinds))] {
		if kinds[column] < holdsNumber || class == holdsNothing {
			continue
		}
		if class != kinds[column] {
			return false
		}
		matches++
		timed = timed || class == holdsTime
	}
	return matches > 0 && (timed || !slices.Contains(kinds, holdsTime))
}

// bestHeader returns the index of the record that looks most like a header, or -1 if none does.
func bestHeader(above []record, classes [][]content, kinds []content) int {
	best := -1
	bestScore := 0
	for i, r := range above {
		// A text row after rows with values starts a new table. The rows before it were metadata.
		if i > best+1 && hasValues(classes[i-1]) && !hasValues(classes[i]) && len(r.cells) >= len(kinds) {
			bestScore = 0
		}
		named := 0
		score := 0
		for column, class := range classes[i] {
			if r.cells[column] == "" {
				continue
			}
			named++
			switch {
			case column >= len(kinds):
				score += 2
			case class >= holdsNumber && class == kinds[column]: // a value, or an item's number
				score++
			case kinds[column] == holdsTime && hasWord(r.cells[column], timeWords):
				score += 5
			default:
				score += 4
			}
		}
		wideEnough := named*2 > len(kinds) || len(r.cells) >= len(kinds)-oneIf(kinds[len(kinds)-1] == holdsTime)
		joined := best >= 0 && slices.Equal(r.cells, above[best].cells) // the header of a second file
		if wideEnough && score >= bestScore && !joined && !isRow(classes[i], kinds) {
			best = i
			bestScore = score
		}
	}
	return best
}

// isRow reports whether a record has a time in the time column. It is then a data row, even if another
// cell is invalid.
func isRow(row, kinds []content) bool {
	column := slices.Index(kinds, holdsTime)
	return column >= 0 && column < len(row) && row[column] == holdsTime
}

// footerRows counts the totals and remarks at the end of the table.
func (s *sheet) footerRows() int {
	const limit = 10
	count := 0
	for row := s.len() - 1; row >= 0 && count < limit && s.isFooter(row); row-- {
		count++
	}
	return count
}

func (s *sheet) isFooter(row int) bool {
	label := s.firstText(row)
	for column, kind := range s.kinds {
		if kind == holdsTime && classify(s.cell(column, row)) == holdsTime {
			return false // a data row, even if its other time columns are empty
		}
	}
	timeColumn := slices.Index(s.kinds, holdsTime)
	if timeColumn != none {
		// A mistyped time begins with a digit or a month, and is an error.
		cell := s.cell(timeColumn, row)
		return classify(label) == holdsText && classify(cell) != holdsTime && (cell == "" || !unicode.IsDigit(rune(cell[0])))
	}
	if classify(label) != holdsText {
		return false
	}
	filled := 0
	for column := range s.columns {
		if s.cell(column, row) != "" {
			filled++
		}
	}
	isTotal := slices.Contains(totalWords, strings.TrimSuffix(fold(label), ":"))
	isRemark := filled == 1 && len(s.columns) > 1 && s.kinds[0] == holdsNumber
	return isTotal || isRemark
}
