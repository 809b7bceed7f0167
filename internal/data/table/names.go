package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// fold normalises a name's letter case, spaces and Unicode form.
func fold(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(name)), " "))
}

// matches returns the columns with the given name, or with the given number counted from 1.
func (s *sheet) matches(name string) []int {
	found := s.byName[fold(name)]
	if len(found) == 0 {
		found = s.byAlias[looseName(name)]
	}
	if len(found) > 1 {
		exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return s.headers[i] != name })
		if len(exact) == 1 {
			return exact
		}
	}
	if len(found) > 0 {
		return found
	}
	number, err := strconv.Atoi(strings.TrimSpace(name))
	if err == nil && number >= 1 && number <= len(s.columns) {
		return []int{number - 1}
	}
	return nil
}

func (s *sheet) has(name string) bool { return len(s.matches(name)) > 0 }

func (s *sheet) find(name string) (int, error) {
	found := s.matches(name)
	switch len(found) {
	case 0:
		return 0, missingColumn([]*sheet{s}, name)
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("%s: columns %d and %d are both named %q; give the one you mean by its number", s.name, found[0]+1, found[1]+1, name)
	}
}

// label returns a column's name, or its number if the name is empty or not unique.
func (s *sheet) label(column int) string {
	if len(s.byName[fold(s.headers[column])]) == 1 {
		return s.headers[column]
	}
	return strconv.Itoa(column + 1)
}

func missingColumn(sheets []*sheet, name string) error {
	var files, names []string
	seen := map[string]bool{}
	for _, s := range sheets {
		files = append(files, s.name)
		for _, header := range slices.Concat(s.forSeries().headers, s.headers) {
			if header != "" && !seen[header] {
				names = append(names, header)
				seen[header] = true
			}
		}
	}
	problem := fmt.Sprintf("%s: no column %q", fileList(files), name)
	if len(names) == 0 {
		return fmt.Errorf("%s; there is no header, so give a column by its number from 1 to %d", problem, len(sheets[0].columns))
	}
	near := nearest(name, names)
	if near != "" {
		problem += fmt.Sprintf(" (did you mean %q?)", near)
	}
	problem += "; the columns are " + quoted(names)
	for _, s := range forSeries(sheets) {
		if s.stack != nil {
			return fmt.Errorf("%s; %s names the series %s", problem, s.label(s.stack.names), quoted(s.distinct(s.stack.names, 20)))
		}
	}
	return errors.New(problem)
}

func nearest(name string, names []string) string {
	name = fold(clip(name))
	best := ""
	bestDistance := len(name)/3 + 2
	for _, candidate := range names {
		folded := fold(clip(candidate))
		distance := levenshtein.ComputeDistance(name, folded)
		if len(name) > 2 && strings.Contains(folded, name) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best = candidate
			bestDistance = distance
		}
	}
	return best
}

// words splits a header at punctuation and where a capital follows a small letter.
func words(header string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range header {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func hasWord(header string, among []string) bool {
	return slices.ContainsFunc(words(header), func(word string) bool { return slices.Contains(among, word) })
}

// Same reports whether two names or numbers stand for one column in any file.
func (f *Files) Same(a, b string) bool {
	return slices.ContainsFunc(f.sheets, func(s *sheet) bool { return s.has(a) && slices.Equal(s.matches(a), s.matches(b)) })
}

// renames maps a portal's old and new column names to one name, so that its downloads can be merged.
var renames = strings.NewReplacer(
	"[", "(", "]", ")", // ENTSO-E
	" originalauflösungen", "", " berechnete auflösungen", "", " original resolutions", "", " calculated resolutions", "", // SMARD
	"dayaheadpriceeur", "spotpriceeur", "dayaheadpricedkk", "spotpricedkk", // Energinet
)

// wordBreak matches the spaces, hyphens and underscores between words, which vary between spellings.
var wordBreak = regexp.MustCompile(`(\pL)[ _-]+([\pL(\[])`)

func joinWords(name string) string { return wordBreak.ReplaceAllString(fold(name), "$1$2") }

// looseName normalises a name for matching when no column has exactly that name.
func looseName(name string) string { return joinWords(renames.Replace(fold(name))) }

// HeaderWords returns a header's words in small letters with one space between them, and without digits or signs.
func HeaderWords(header string) string { return strings.Join(words(header), " ") }
