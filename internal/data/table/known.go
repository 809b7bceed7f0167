package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// Words in headers, in English and the languages of the European portals.
var (
	timeWords = []string{"time", "date", "datetime", "timestamp", "ts", "epoch", "unix", "day", "hour", "hours", "period", "interval",
		"mtu", "start", "from", "settlementdate", "datum", "zeit", "uhrzeit", "zeitstempel", "anfang", "beginn", "von", "dato", "tid", "heure", "fecha", "hora"}
	endWords    = []string{"end", "ending", "to", "until", "bis", "ende", "fin", "slut", "he"}
	startWords  = []string{"start", "beginning", "from", "von", "anfang", "beginn"}
	hourWords   = []string{"hour", "hours", "hr", "he", "stunde", "heure", "hora", "ora", "uur"}
	periodWords = []string{"period", "periodo", "periode", "interval", "int", "slot", "quarter", "sp", "hh", "isp", "ptu"}
	recordWords = []string{"updated", "created", "modified", "published", "exported", "retrieved"}
	keyWords    = []string{"id", "sequence", "version", "node", "zone", "area", "number", "nmi"}
	sensorWords = []string{"entity", "sensor", "meter", "device"}
	totalWords  = []string{"total", "totals", "sum", "grand total", "summe", "gesamt", "average", "mean"}
)

// Whole headers.
var (
	datePartNames = [][]string{{"year", "jahr", "año", "ano", "année", "jaar"}, {"month", "monat", "mes", "mês", "mois", "maand"}, {"day", "tag", "día", "dia", "jour", "dag"}}
	minuteHeaders = []string{"minute", "min"}
	unitHeaders   = []string{"unit", "uom"}
)

// OMIE's files name themselves in their first line. That of its prices has no header.
const omiePricesTitle = "marginalpdbc"

var omiePricesHeaders = []string{"year", "month", "day", "period", "Portugal (EUR/MWh)", "Spain (EUR/MWh)"}

func (s *sheet) hasTitle(prefix string) bool {
	return len(s.titles) > 0 && strings.HasPrefix(fold(s.titles[0]), prefix)
}

func isOMIE(s *sheet) bool { return s.hasTitle(omiePricesTitle) || s.hasTitle("omie -") }

// convention is what a time column's header says about its cells.
type convention struct {
	zone      *time.Location
	dateOrder string
	marksEnd  bool
	// onChange marks a log that gets a row only when the value changes.
	onChange bool
}

// knownHeaders holds what portals document but do not write into their files.
// A header matches if it begins with one of the prefixes.
var knownHeaders = []struct {
	prefixes           []string
	beside             []string // if set, another header must begin with one of these
	zone, dateOrder    string
	marksEnd, onChange bool
}{
	// ENTSO-E, and Nord Pool's data portal
	{prefixes: []string{"mtu", "time (cet", "time (utc", "delivery start (", "delivery end ("}, dateOrder: spec.DayFirst},
	// SMARD, in German
	{prefixes: []string{"datum"}, dateOrder: spec.DayFirst},
	// Energinet
	{prefixes: []string{"hourdk", "timedk", "minutes5dk"}, zone: "Europe/Copenhagen"},
	// AEMO: market time has no summer time, in any region
	{prefixes: []string{"settlementdate"}, beside: []string{"REGION", "RRP", "TOTALDEMAND", "DUID", "Scheduled Demand"}, zone: "Australia/Brisbane", dateOrder: spec.DayFirst, marksEnd: true},
	// Enedis and E-REDES
	{prefixes: []string{"horodate"}, beside: []string{"Valeur"}, marksEnd: true},
	{prefixes: []string{"data"}, beside: []string{"Consumo registado", "Consumo medido"}, dateOrder: spec.DayFirst, marksEnd: true},
	// PJM Data Miner
	{prefixes: []string{"datetime_beginning_utc", "datetime_ending_utc"}, dateOrder: spec.MonthFirst},
	{prefixes: []string{"datetime_beginning_ept", "datetime_ending_ept"}, zone: "America/New_York", dateOrder: spec.MonthFirst},
	// Home Assistant
	{prefixes: []string{"last_changed"}, onChange: true},
}

// headerZones are the zones that a word in a header names. Portals write "CET" all year for local time.
var headerZones = map[string]string{
	"utc": "UTC", "gmt": "UTC", "cet": "Europe/Berlin", "mez": "Europe/Berlin", "eet": "Europe/Helsinki", "wet": "Europe/Lisbon",
}

// localClocks are the headers that name a zone with its summer time, whatever offset stands beside it.
var localClocks = [][2]string{
	{"gmt/bst", "Europe/London"}, {"utc/bst", "Europe/London"}, {"wet/west", "Europe/Lisbon"},
	{"cet/cest", "Europe/Berlin"}, {"mez/mesz", "Europe/Berlin"}, {"eet/eest", "Europe/Helsinki"},
}

var offsetInHeader = regexp.MustCompile(`(?i)(?:utc|gmt) ?([+-])(\d\d?)(?::?(\d\d))?( ?/)?`)

func (s *sheet) conventionOf(column int) convention {
	var c convention
	header := s.headers[column]
	folded, zone := joinWords(header), ""
	for _, word := range words(header) {
		name := headerZones[word]
		if name != "" {
			zone = name
		}
	}
	if strings.HasSuffix(folded, "utc") {
		zone = "UTC"
	}
	for _, known := range knownHeaders {
		if slices.ContainsFunc(known.prefixes, func(prefix string) bool { return strings.HasPrefix(folded, joinWords(prefix)) }) &&
			(known.beside == nil || slices.ContainsFunc(known.beside, s.hasHeaderWithPrefix)) {
			c = convention{dateOrder: known.dateOrder, marksEnd: known.marksEnd, onChange: known.onChange}
			if zone == "" {
				zone = known.zone
			}
		}
	}
	if zone != "" {
		c.zone = knownZone(zone)
	}
	if isOMIE(s) {
		c.zone = knownZone("Europe/Madrid")
		c.dateOrder = spec.DayFirst
	}
	c.zone = cmp.Or(s.zone, refineZone(header, c.zone))
	// A settlement date with a time of day is its interval's end, whatever stands beside it.
	isSettlement := strings.HasPrefix(folded, "settlementdate") && s.anyStamp(column, func(t *stamp) bool { return t.seconds > 0 })
	c.marksEnd = c.marksEnd || isSettlement || namesEnd(header)
	return c
}

func (s *sheet) hasHeaderWithPrefix(prefix string) bool {
	prefix = joinWords(prefix)
	return slices.ContainsFunc(s.headers, func(header string) bool { return strings.HasPrefix(joinWords(header), prefix) })
}

// refineZone returns the zone that a header spells out, or else the one that a word in it names.
func refineZone(header string, named *time.Location) *time.Location {
	for _, local := range localClocks {
		if strings.Contains(strings.ToLower(header), local[0]) {
			return knownZone(local[1])
		}
	}
	m := offsetInHeader.FindStringSubmatch(header)
	switch {
	case m == nil:
		return named
	case m[4] != "":
		return nil // winter and summer, but of which zone?
	}
	hours, _ := strconv.Atoi(m[1] + m[2])
	minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
	return time.FixedZone(m[0], hours*3600+minutes*60)
}

func namesEnd(header string) bool { return hasWord(header, endWords) && !hasWord(header, startWords) }

var knownZones sync.Map

func knownZone(name string) *time.Location {
	if zone, ok := knownZones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, _ := time.LoadLocation(name) // the names above are in the embedded database
	knownZones.Store(name, zone)
	return zone
}

// zoneOffsets are the abbreviations that mean one offset everywhere, in hours.
// BST, CST and IST do not, and are read by the zone that is set.
var zoneOffsets = map[string]int{
	"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3,
	"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11, "JST": 9, "NZST": 12, "NZDT": 13,
}

var monthNames = map[string]int{
	"jan": 1, "feb": 2, "mar": 3, "apr": 4, "may": 5, "jun": 6, "jul": 7, "aug": 8, "sep": 9, "oct": 10, "nov": 11, "dec": 12,
	"january": 1, "february": 2, "march": 3, "april": 4, "june": 6, "july": 7, "august": 8, "sept": 9, "september": 9,
	"october": 10, "november": 11, "december": 12,
	"januar": 1, "februar": 2, "mär": 3, "mrz": 3, "märz": 3, "mai": 5, "juni": 6, "juli": 7, "okt": 10, "oktober": 10, "dez": 12, "dezember": 12,
}

var weekdayNames = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun", "monday", "tuesday", "wednesday", "thursday", "friday",
	"saturday", "sunday", "mo", "di", "mi", "do", "fr", "sa", "so"}

var missingMarks = []string{"-", "--", "–", "—", "n/e", "n/a", "na", "n.a.", "nan", "null", "none", "nil", "#n/a", "#nv", "?", "unavailable", "unknown"}

// renames gives one name to the columns that a portal's layouts name differently, so that old and new downloads join.
var renames = strings.NewReplacer(
	"[", "(", "]", ")", // ENTSO-E
	" originalauflösungen", "", " berechnete auflösungen", "", " original resolutions", "", " calculated resolutions", "", // SMARD
	"dayaheadpriceeur", "spotpriceeur", "dayaheadpricedkk", "spotpricedkk", // Energinet
)

// wordBreak is what stands between two words in one spelling of a name and not in another.
var wordBreak = regexp.MustCompile(`(\pL)[ _-]+([\pL(\[])`)

func joinWords(name string) string { return wordBreak.ReplaceAllString(fold(name), "$1$2") }

// looseName is the form in which a name is sought when no column has it exactly.
func looseName(name string) string { return joinWords(renames.Replace(fold(name))) }

// nordPoolColumn is the system price, which marks Nord Pool's older files. Their date column has no name.
const nordPoolColumn = "SYS"

// entityColumn names the sensor of each row in Home Assistant's history, and stateColumn holds its value.
const entityColumn, stateColumn = "entity_id", "state"
