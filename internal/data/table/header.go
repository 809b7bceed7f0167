package table

import (
	"slices"
	"strings"
	"unicode"
)

// sampleRows is how many rows show a table's shape.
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
	if _, ok := parseSpan(cell); ok {
		return holdsTime
	}
	for _, mark := range []byte{'.', ','} {
		if _, ok := parseNumber(cell, mark); ok {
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

// findHeader sets the sheet's columns from its first records, and returns those that are rows.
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
		// Words under the header are units or a second header. Anything else is a row, if a bad one.
		below := header + 1
		for below < first && !hasValues(classes[below]) {
			below++
		}
		unnamed := len(kinds) - len(sample[header].cells) // the last columns
		if s.separator != 0 {                             // where the header has no separators for them, they are split numbers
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

// isUpperHeader finds the upper of two header rows, where the time's header spans both or neither has one.
func isUpperHeader(upper, lower []string, kinds []content) bool {
	column := slices.Index(kinds, holdsTime)
	if column < 0 || len(upper) < 2 || cellAt(lower, column) != "" {
		return false
	}
	return hasWord(cellAt(upper, column), timeWords) || cellAt(upper, column) == "" && len(upper) == len(lower)
}

// nameColumns indexes the headers. A second header row names the columns that
// the first leaves open, or groups.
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
	// In a short file, the titles can fill the later half.
	last := classes[len(classes)-1]
	if !slices.Contains(kinds, holdsTime) && slices.Contains(last, holdsTime) && len(classes) < 12 {
		copy(kinds, last)
	}
	return kinds
}

// firstRow returns the first record that holds what the columns hold, as the one after it does.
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
	// Nothing but words: the header is the first row as wide as the rest.
	return 1 + max(0, slices.IndexFunc(classes, func(row []content) bool { return len(row) >= len(kinds) }))
}

func fits(row, kinds []content) bool {
	matches, timed := 0, false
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

// bestHeader returns the record that names most columns, or -1 if none names enough.
func bestHeader(above []record, classes [][]content, kinds []content) int {
	best, bestScore := -1, 0
	for i, r := range above {
		// Words that follow values begin a new table: what came before was a block of metadata.
		if i > best+1 && hasValues(classes[i-1]) && !hasValues(classes[i]) && len(r.cells) >= len(kinds) {
			bestScore = 0
		}
		named, score := 0, 0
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
		wideEnough := named*2 > len(kinds) || len(r.cells) >= len(kinds)-count(kinds[len(kinds)-1] == holdsTime)
		joined := best >= 0 && slices.Equal(r.cells, above[best].cells) // the header of a second file
		if wideEnough && score >= bestScore && !joined && !isRow(classes[i], kinds) {
			best, bestScore = i, score
		}
	}
	return best
}

// isRow reports whether a record that does not fit has its time in place, and so is a row with a bad cell.
func isRow(row, kinds []content) bool {
	column := slices.Index(kinds, holdsTime)
	return column >= 0 && column < len(row) && row[column] == holdsTime
}

// footerRows counts the totals and remarks at the end of the table.
func (s *sheet) footerRows() int {
	const most = 10
	count := 0
	for row := s.len() - 1; row >= 0 && count < most && s.isFooter(row); row-- {
		count++
	}
	return count
}

func (s *sheet) isFooter(row int) bool {
	label := s.firstText(row)
	for column, kind := range s.kinds {
		if kind == holdsTime && classify(s.cell(column, row)) == holdsTime {
			return false // an order's later lines have only one of its times
		}
	}
	if column := slices.Index(s.kinds, holdsTime); column >= 0 {
		// A mistyped time begins with a digit or a month, and is an error.
		cell := s.cell(column, row)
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
	return slices.Contains(totalWords, strings.TrimSuffix(fold(label), ":")) || filled == 1 && len(s.columns) > 1 && s.kinds[0] == holdsNumber
}
