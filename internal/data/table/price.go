package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// Price is what the files say about a column of electricity prices.
type Price struct {
	// Series holds the column, and the unit if the files give one. A price that is not from a known portal
	// is marked as known afterwards.
	spec.Series
	// Portal is the portal's name, or empty if it is unknown.
	Portal string
	// DayZone is the zone of the portal's trading days. It is set only if, in the files' zone, those days
	// end before the time of publication, which PublishedUntil cannot express.
	DayZone string
}

var priceWords = []string{"price", "prices", "preis", "pris", "prijs", "prix", "precio", "prezzo", "hinta", "cena", "lmp", "rrp", "tariff", "spot", "rt"}

// Price describes the named column. With an empty name it finds the only column of prices.
func (f *Files) Price(column string) (Price, error) {
	columns, err := f.SeriesColumns()
	if err != nil {
		return Price{}, err
	}
	if column == "" {
		column, err = f.choosePrice(columns)
		if err != nil {
			return Price{}, err
		}
	}
	found := Price{Series: spec.Series{Column: spec.Column(column), Known: series.Afterwards}}
	var first *sheet
	for _, source := range findSources(f.sheets, column) {
		s := source.sheet
		index, rows, err := source.locate(f.data.Where)
		if err != nil {
			return found, err
		}
		header := cmp.Or(s.fullHeader(index), s.label(index))
		unit := s.unitOf(index, rows)
		if source.where != nil {
			header = column
			unit = cmp.Or(unitIn(column), unit)
		}
		m := marketOf(s)
		if m != nil {
			unit = cmp.Or(unit, m.describe(&found, header, f.dayZone()))
		}
		if first != nil && unit != "" && unit != found.Unit {
			return found, fmt.Errorf("%s has %q in %s, but %s in %s; leave one file out", first.name, column, found.Unit, s.name, unit)
		}
		if unit != "" {
			first = s
			found.Unit = unit
		}
	}
	return found, nil
}

func (f *Files) choosePrice(columns []Column) (string, error) {
	var numeric []string
	for _, c := range columns {
		if c.Numbers > 0 || c.Fault != nil {
			numeric = append(numeric, c.Name)
		}
	}
	if numeric == nil {
		return "", fmt.Errorf("%s has no column of numbers; name the price or its sensor with --column", names(f.sheets))
	}
	candidates := numeric
	if len(numeric) > 1 {
		candidates = f.likelyPrices(numeric)
	}
	if len(candidates) != 1 {
		if len(candidates) == 0 {
			candidates = numeric
		}
		return "", fmt.Errorf("%s: name the price with --column, one of %s", names(f.sheets), quoted(candidates))
	}
	return candidates[0], nil
}

func (f *Files) likelyPrices(columns []string) []string {
	keep := func(test func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !test(name) })
	}
	for _, s := range forSeries(f.sheets) {
		m := marketOf(s)
		if m == nil {
			continue
		}
		for _, p := range m.prices {
			found := keep(func(name string) bool {
				return findSources([]*sheet{s}, name) != nil && p.column.MatchString(looseName(name))
			})
			if len(found) > 0 {
				return found
			}
		}
	}
	return keep(func(name string) bool { return hasWord(name, priceWords) || unitIn(name) != "" })
}

// describe fills in when the market publishes the column, as a local time in zone, and returns the
// column's unit.
func (m *market) describe(found *Price, column string, zone *time.Location) string {
	for _, p := range m.prices {
		match := p.column.FindStringSubmatch(looseName(column))
		if match == nil {
			continue
		}
		found.Portal = m.name
		found.Known = p.known()
		if p.publishedAt > 0 {
			midnight := time.Date(2025, 1, 15, 0, 0, 0, 0, spec.KnownZone(m.zone))
			found.PublishedAt = spec.TimeOfDay(midnight.Add(p.publishedAt).In(zone).Format("15:04"))
			m.describeDayEnd(found, zone)
		}
		return strings.Replace(p.unit, "$1", strings.ToUpper(match[len(match)-1]), 1)
	}
	return ""
}

// describeDayEnd says when the market's days end, if that is before midnight in zone for part of the year.
func (m *market) describeDayEnd(found *Price, zone *time.Location) {
	for _, month := range []time.Month{time.January, time.July} {
		end := m.dayEnd(month).In(zone)
		until := spec.TimeOfDay(end.Format("15:04"))
		switch {
		case end.Day() == 15:
		case until < found.PublishedAt:
			found.DayZone = m.zone
		case found.PublishedUntil == "" || until < found.PublishedUntil:
			found.PublishedUntil = until
		}
	}
}

// unitOf returns the unit of a price in rows from its headers, from its cells or a column beside them, or from the titles.
func (s *sheet) unitOf(column int, rows []int32) string {
	header := s.fullHeader(column)
	code := s.firstCurrency(column, rows)
	if code != "" { // ENTSO-E heads some prices "[Currency/MWh]"
		header = strings.Replace(header, "Currency", code, 1) + " " + code
	}
	if len(rows) > 0 && !slices.ContainsFunc(rows, func(row int32) bool { return s.hasOtherUnit(row, rows[0]) }) {
		header += " " + s.unitCell(rows[0])
	}
	return cmp.Or(unitIn(header), unitIn(strings.Join(s.titles, " ")))
}

func (s *sheet) hasOtherUnit(row, first int32) bool {
	unit := s.unitCell(row)
	return unit != s.unitCell(first) && !isMissing(unit)
}

var priceUnit = regexp.MustCompile(`(?i)(?:^|[^\pL])(` + strings.Join(currencyCodes, "|") +
	`|€|\$|£|¢|p|pence|c|ct|cents?|snt|rp|kr|øre|öre|ore` +
	`)(?: ?/ ?|[ _]per[ _]|[ _-])([km])wh`)

// unitIn returns the one price unit that a text spells, or "".
func unitIn(text string) string {
	unit := ""
	for _, match := range priceUnit.FindAllStringSubmatch(text, -1) {
		currency := strings.ToLower(match[1])
		if !slices.Contains([]string{"snt", "ore"}, currency) && len(currency) == 3 {
			currency = strings.ToUpper(currency)
		}
		currency = strings.NewReplacer("€", "EUR", "£", "GBP").Replace(currency)
		spelt := currency + map[string]string{"k": "/kWh", "m": "/MWh"}[strings.ToLower(match[2])]
		if unit != "" && unit != spelt {
			return ""
		}
		unit = spelt
	}
	return unit
}
