package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// convention is how to read a time column, as far as its header tells.
type convention struct {
	zone      *time.Location
	dateOrder string
	marksEnd  bool
	// onChange marks a log that gets a row only when the value changes.
	onChange bool
}

// knownHeaders lists conventions that portals document but do not state in their files. A header
// matches if it starts with one of the prefixes.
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
	{
		prefixes: []string{"settlementdate"},
		beside:   []string{"REGION", "RRP", "TOTALDEMAND", "DUID", "Scheduled Demand"},
		zone:     "Australia/Brisbane", dateOrder: spec.DayFirst, marksEnd: true,
	},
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

// localClocks maps header texts to zones with summer time. They override an offset in the same header.
var localClocks = [][2]string{
	{"gmt/bst", "Europe/London"}, {"utc/bst", "Europe/London"}, {"wet/west", "Europe/Lisbon"},
	{"cet/cest", "Europe/Berlin"}, {"mez/mesz", "Europe/Berlin"}, {"eet/eest", "Europe/Helsinki"},
}

var offsetInHeader = regexp.MustCompile(`(?i)(?:utc|gmt) ?([+-])(\d\d?)(?::?(\d\d))?( ?/)?`)

func (s *sheet) conventionOf(column int) convention {
	var c convention
	header := s.headers[column]
	folded := joinWords(header)
	zone := ""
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
		c.zone = spec.KnownZone(zone)
	}
	if isOMIE(s) {
		c.zone = spec.KnownZone("Europe/Madrid")
		c.dateOrder = spec.DayFirst
	}
	c.zone = cmp.Or(s.zone, refineZone(header, c.zone))
	// AEMO's settlement dates mark the ends of intervals, even in a file with other columns than usual.
	isSettlement := strings.HasPrefix(folded, "settlementdate") && s.anyStamp(column, func(t *stamp) bool { return t.seconds > 0 })
	c.marksEnd = c.marksEnd || isSettlement || namesEnd(header)
	return c
}

func (s *sheet) hasHeaderWithPrefix(prefix string) bool {
	prefix = joinWords(prefix)
	return slices.ContainsFunc(s.headers, func(header string) bool { return strings.HasPrefix(joinWords(header), prefix) })
}

// refineZone returns the zone of a header that holds text such as "CET/CEST" or "UTC+1". For any other
// header it returns named.
func refineZone(header string, named *time.Location) *time.Location {
	for _, local := range localClocks {
		if strings.Contains(strings.ToLower(header), local[0]) {
			return spec.KnownZone(local[1])
		}
	}
	m := offsetInHeader.FindStringSubmatch(header)
	switch {
	case m == nil:
		return named
	case m[4] != "":
		return nil // two offsets, as in "UTC+1/+2", do not identify a zone
	}
	hours, _ := strconv.Atoi(m[1] + m[2])
	minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
	return time.FixedZone(m[0], hours*3600+minutes*60)
}

func namesEnd(header string) bool { return hasWord(header, endWords) && !hasWord(header, startWords) }
