package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isMissing(cell string) bool {
	if cell == "" {
		return true
	}
	if isDigit(cell[len(cell)-1]) {
		return false
	}
	for _, mark := range missingMarks {
		if strings.EqualFold(cell, mark) {
			return true
		}
	}
	return false
}

// parseNumber reads a finite number whose decimal mark is mark, as spreadsheets show one.
func parseNumber(cell string, mark byte) (float64, bool) {
	if isPlain(cell, mark) {
		if mark == ',' {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		value, err := strconv.ParseFloat(cell, 64)
		return value, err == nil
	}
	digits, negative := bareDigits(cell)
	whole, fraction, _ := strings.Cut(digits, string(mark))
	whole, ok := ungroup(whole)
	if !ok || !isPlain(fraction, 0) && fraction != "" || whole+fraction == "" {
		return 0, false
	}
	value, err := strconv.ParseFloat(whole+"."+fraction, 64)
	if negative {
		value = -value
	}
	return value, err == nil
}

// isPlain reports whether cell holds only digits, signs, exponents and mark. strconv alone would also
// accept "inf" and "0x1".
func isPlain(cell string, mark byte) bool {
	for i := range len(cell) {
		b := cell[i]
		if !isDigit(b) && b != mark && b != '-' && b != '+' && b != 'e' && b != 'E' {
			return false
		}
	}
	return cell != "" && cell[len(cell)-1] != '-'
}

// bareDigits strips a number of its currency and its sign.
func bareDigits(cell string) (digits string, negative bool) {
	trim := func(text string) string {
		return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) })
	}
	cell, _ = cutCurrency(cell)
	cell = trim(strings.TrimPrefix(cell, "'"))
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		return trim(cell[1 : len(cell)-1]), true
	}
	sign, size := utf8.DecodeRuneInString(cell)
	if strings.ContainsRune("-−–+", sign) {
		return trim(cell[size:]), sign != '+'
	}
	digits, negative = strings.CutSuffix(cell, "-")
	return trim(digits), negative
}

// ungroup removes thousands separators. It returns false if they are not every three digits.
func ungroup(whole string) (string, bool) {
	at := strings.IndexFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
	if at < 0 {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(whole[at:])
	if at == 0 || at > 3 || whole[0] == '0' || !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", mark) {
		return "", false
	}
	groups := strings.Split(whole, string(mark))
	for _, group := range groups[1:] {
		if len(group) != 3 || strings.Trim(group, "0123456789") != "" {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

// provenMark returns the decimal mark of the column's first cell that can be read only one way, or 0.
func (s *sheet) provenMark(column int) byte {
	mark, known := s.marks[column]
	if known {
		return mark
	}
	for row := 0; row < s.len() && mark == 0; row++ {
		cell := s.cell(column, row)
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		_, asPoint := parseNumber(cell, '.')
		_, asComma := parseNumber(cell, ',')
		if asPoint && !asComma {
			mark = '.'
		} else if asComma && !asPoint {
			mark = ','
		}
	}
	if s.marks == nil {
		s.marks = map[int]byte{}
	}
	s.marks[column] = mark
	return mark
}

// decimalMark returns a column's decimal mark. It uses the spec, then the column's own cells, then the
// other columns, and last the file's format.
func (s *sheet) decimalMark(column int) (byte, error) {
	switch {
	case s.decimal == spec.DecimalPoint:
		return '.', nil
	case s.decimal == spec.DecimalComma && s.separator == 0 && !s.hasComma(column):
		return '.', nil // a workbook stores numbers with a point, however it displays them
	case s.decimal == spec.DecimalComma:
		return ',', nil
	case s.provenMark(column) != 0:
		return s.provenMark(column), nil
	}
	ambiguous := none // the row of a cell such as 1.234 or 1,234
	for row := range s.len() {
		cell := s.cell(column, row)
		if strings.ContainsAny(cell, ".,") && classify(cell) == holdsNumber {
			ambiguous = row
			break
		}
	}
	if ambiguous == none {
		return '.', nil
	}
	hasPoint := strings.Contains(s.cell(column, ambiguous), ".")
	if hasPoint && s.separator == 0 {
		return '.', nil // a workbook stores numbers with a point
	}
	others := map[byte]bool{}
	for other, kind := range s.kinds {
		if kind == holdsNumber {
			others[s.provenMark(other)] = true
		}
	}
	switch {
	case others[','] && !others['.']:
		return ',', nil
	case others['.'] && !others[','] && s.separator != 0, hasPoint && !others[','] && s.separator != ';':
		return '.', nil
	}
	return 0, fmt.Errorf("%s: the mark in %q can be a decimal mark or group thousands; set data.decimal (--decimal) to %q or %q",
		s.place(ambiguous), s.cell(column, ambiguous), spec.DecimalPoint, spec.DecimalComma)
}

func (s *sheet) hasComma(column int) bool {
	for row := range s.len() {
		if strings.Contains(s.cell(column, row), ",") {
			return true
		}
	}
	return false
}

// numbers returns a column's values in rows, with NaN where one is missing.
func (s *sheet) numbers(column int, rows []int32) ([]float64, error) {
	mark, err := s.decimalMark(column)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(rows))
	for i, row := range rows {
		cell := s.cell(column, int(row))
		if isMissing(cell) {
			values[i] = math.NaN()
			continue
		}
		value, ok := parseNumber(cell, mark)
		if !ok {
			value, ok = truthValues[strings.ToLower(cell)]
		}
		if !ok {
			return nil, s.notANumber(column, int(row), mark)
		}
		values[i] = value
	}
	return values, nil
}

var truthValues = map[string]float64{
	"true": 1, "yes": 1, "y": 1, "on": 1, "wahr": 1, "ja": 1, "false": 0, "no": 0, "n": 0, "off": 0, "falsch": 0, "nein": 0,
}

func (s *sheet) notANumber(column, row int, mark byte) error {
	cell := s.cell(column, row)
	problem := fmt.Sprintf("%s: %q in column %q", s.place(row), clip(cell), s.label(column))
	if classify(cell) == holdsNumber {
		return fmt.Errorf("%s is not a number with %q as its decimal mark, which data.decimal (--decimal) or an earlier row has", problem, string(mark))
	}
	return fmt.Errorf("%s is not a number", problem)
}

// oneIf returns 1 if the condition holds, and otherwise 0.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
