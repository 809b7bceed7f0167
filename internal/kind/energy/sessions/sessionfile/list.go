// Package sessionfile reads the lists of sessions that chargers export.
package sessionfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
)

const minute = "2006-01-02 15:04"

// List is the sessions in all of a user's files.
type List struct {
	// Files names those that hold sessions. It is empty if none does.
	Files   []string
	entries []entry
}

// entry is a session with the row that it comes from.
type entry struct {
	sessions.Session
	file *table.Events
	row  int
	// labels are the row's names for its car and its charger.
	labels []string
}

// Take sets the lists of sessions apart from the files of series, and reads them. It can be called again
// on the same files. Its warnings are added to theirs.
func Take(files *table.Files) (List, error) {
	var list List
	lists, err := files.SetApart(isSessionList)
	if err != nil {
		return list, err
	}
	for _, file := range lists {
		entries, err := read(file)
		if err != nil {
			return list, err
		}
		list.Files = append(list.Files, file.Name())
		list.entries = append(list.entries, entries...)
	}
	slices.SortStableFunc(list.entries, func(a, b entry) int {
		return cmp.Or(a.PlugIn.Compare(b.PlugIn), a.Leave.Compare(b.Leave), cmp.Compare(a.EnergyKWh, b.EnergyKWh))
	})
	return list, nil
}

// ByCar returns each named car's sessions, oldest first and without overlaps. A session belongs to the car that
// its row names as the vehicle or the charger, or else to the one that its file's name contains. A lone car that
// no row names takes all sessions.
func (l List) ByCar(names ...string) (map[string][]sessions.Session, error) {
	byCar := map[string][]sessions.Session{}
	if len(names) == 0 {
		return byCar, nil
	}
	isNamed := func(e entry) bool { return e.labelledCar(names) != "" }
	takesAll := len(names) == 1 && !slices.ContainsFunc(l.entries, isNamed)
	owned := map[string][]entry{}
	for _, e := range l.entries {
		car := e.labelledCar(names)
		switch {
		case takesAll:
			car = names[0]
		case car == "" && len(names) > 1:
			car = carOfFile(e.file.Name(), names)
		}
		owned[car] = append(owned[car], e)
	}
	others := owned[""]
	if len(others) > 0 {
		first := others[0]
		if len(first.labels) == 0 && len(names) > 1 {
			return nil, fmt.Errorf(`%s: the session could be that of %s; name the car in a column "car", or in the file's name`,
				first.file.Place(first.row), strings.Join(names, " or "))
		}
		first.file.Warn("%s: a session of %.60q, which is not a car of the spec, is left out (%d in all)", first.file.Place(first.row), strings.Join(first.labels, ", "), len(others))
	}
	for _, name := range names {
		byCar[name] = joinOverlaps(owned[name])
	}
	return byCar, nil
}

// Cars returns the names that tell the list's cars or chargers apart, if some of them are plugged in at the same time.
// Otherwise one charger can serve all sessions, and it returns nil.
func (l List) Cars() []string {
	for i := 1; i < len(l.entries); i++ {
		a := l.entries[i-1]
		b := l.entries[i]
		if !b.PlugIn.Before(a.Leave) {
			continue
		}
		for column := range min(len(a.labels), len(b.labels)) {
			if a.labels[column] != b.labels[column] {
				return l.namesIn(column)
			}
		}
	}
	return nil
}

func (l List) namesIn(column int) []string {
	var names []string
	for _, e := range l.entries {
		if column < len(e.labels) {
			names = append(names, carName(e.labels[column]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// plainName returns a label in small letters, with "_" between its words.
func plainName(label string) string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(label), isBreak), "_")
}

var notInName = regexp.MustCompile(`[^a-z0-9_]`)

// carName returns a label as a spec can name a car.
func carName(label string) string {
	const longest = 32
	name := strings.Trim(notInName.ReplaceAllString(norm.NFD.String(plainName(label)), ""), "_")
	if name == "" || name[0] < 'a' {
		name = "car_" + name
	}
	return strings.TrimRight(name[:min(len(name), longest)], "_")
}

func (e entry) labelledCar(names []string) string {
	for _, name := range names {
		if slices.ContainsFunc(e.labels, func(label string) bool { return carName(label) == carName(name) }) {
			return name
		}
	}
	return ""
}

// carOfFile returns the longest of the names that a file's name contains as whole words, or "".
func carOfFile(path string, names []string) string {
	words := "_" + plainName(filepath.Base(path)) + "_"
	found := ""
	for _, name := range names {
		if len(name) > len(found) && strings.Contains(words, "_"+plainName(name)+"_") {
			found = name
		}
	}
	return found
}

// joinOverlaps makes one session of those that overlap. Of rows with the same start, as two downloads have, the last counts.
func joinOverlaps(entries []entry) []sessions.Session {
	var joined []sessions.Session
	var overlaps []entry
	for i, e := range entries {
		if i+1 < len(entries) && entries[i+1].PlugIn.Equal(e.PlugIn) && slices.Equal(entries[i+1].labels, e.labels) {
			continue
		}
		if len(joined) == 0 || !e.PlugIn.Before(joined[len(joined)-1].Leave) {
			joined = append(joined, e.Session)
			continue
		}
		overlaps = append(overlaps, e)
		last := &joined[len(joined)-1]
		last.EnergyKWh += e.EnergyKWh
		if e.Leave.After(last.Leave) {
			last.Leave = e.Leave
		}
	}
	if len(overlaps) > 0 {
		first := overlaps[0]
		first.file.Warn("%s: a session that begins before the previous one ends is joined to it (%d in all)", first.file.Place(first.row), len(overlaps))
	}
	return joined
}
