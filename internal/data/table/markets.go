package table

import (
	"regexp"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// market is what a portal documents about its prices.
type market struct {
	name string
	// matches reports whether a file comes from this portal.
	matches func(*sheet) bool
	// prices lists patterns for the loose names of its price columns, in order of preference.
	prices []price
	// zone is the one in which its days are traded.
	zone string
	// localClock is set if its files use that zone without naming it.
	localClock bool
}

// dayEnd returns a moment at which one of the market's days ends, in the given month.
func (m *market) dayEnd(month time.Month) time.Time {
	midnight := time.Date(2025, month, 15, 0, 0, 0, 0, spec.KnownZone(m.zone))
	if m.name == agile {
		return midnight.Add(-time.Hour) // with the continent's auction
	}
	return midnight
}

const agile = "Octopus Agile"

type price struct {
	column *regexp.Regexp
	// unit is used if the header names none. $1 is the first group matched in the column's name.
	unit string
	// publishedAt is zero for a real-time price.
	publishedAt time.Duration
}

func priceIn(column, unit string, publishedAt time.Duration) price {
	return price{regexp.MustCompile(column), unit, publishedAt}
}

func (p price) known() series.Known {
	if p.publishedAt == 0 {
		return series.Live
	}
	return series.DayAhead
}

// auction is the local time at which Europe's day-ahead auction results are published.
const auction = 13 * time.Hour

// agileTime is the local time at which Octopus publishes Agile's prices.
const agileTime = 16 * time.Hour

var markets = []market{
	{
		name: "Energinet", zone: "Europe/Copenhagen", matches: hasHeader(`^(hour|time)dk$|^spotprice(eur|dkk)$`),
		prices: []price{priceIn(`^spotprice(eur)$`, "$1/MWh", auction), priceIn(`^spotprice(dkk)$`, "$1/MWh", auction)},
	},
	{
		name: "ENTSO-E", zone: "Europe/Brussels", matches: hasHeader(`^mtu\(`),
		prices: []price{priceIn(`^dayaheadprice`, "", auction)},
	},
	{
		name: "SMARD", zone: "Europe/Berlin", localClock: true, matches: isSMARD,
		prices: []price{priceIn(`\(€/mwh\)`, "", auction)},
	},
	{
		name: "Nord Pool", zone: "Europe/Oslo", matches: hasHeader(`^deliverystart\(`),
		prices: []price{priceIn(`price\((\pL{3})\)$`, "$1/MWh", auction)},
	},
	{
		name: "Nord Pool", zone: "Europe/Oslo", localClock: true, matches: isOldNordPool,
		prices: []price{priceIn(``, "", auction)},
	},
	{
		name: "OMIE", zone: "Europe/Madrid", localClock: true, matches: isOMIE,
		prices: []price{priceIn(`^(preciomarginal|spain|portugal)`, "", auction)},
	},
	{
		name: "AEMO", zone: "Australia/Brisbane", matches: hasAll("SETTLEMENTDATE", "RRP"),
		prices: []price{priceIn(`^rrp$`, "AUD/MWh", 0)},
	},
	{
		name: "AEMO", zone: "Australia/Brisbane", localClock: true, matches: hasAll("Settlement Date", "Spot Price ($/MWh)"),
		prices: []price{priceIn(`^spotprice`, "", 0)},
	},
	{
		name: "ERCOT", zone: "America/Chicago", localClock: true, matches: hasEveryHeader(`^deliveryinterval$`, `^settlementpointprice$`),
		prices: []price{priceIn(`^settlementpointprice$`, "USD/MWh", 0)},
	},
	{
		name: "ERCOT", zone: "America/Chicago", localClock: true, matches: hasEveryHeader(`^hourending$`, `^settlementpointprice$`),
		prices: []price{priceIn(`^settlementpointprice$`, "USD/MWh", 13*time.Hour+30*time.Minute)},
	},
	{
		name: "PJM", zone: "America/New_York", matches: hasHeader(`^datetimebeginning`),
		prices: []price{priceIn(`^totallmpda$`, "USD/MWh", 13*time.Hour+30*time.Minute), priceIn(`^totallmprt$`, "USD/MWh", 0)},
	},
	{
		name: agile, zone: "Europe/London", matches: hasAll("value_inc_vat", "valid_from"),
		prices: []price{priceIn(`^valueincvat$`, "p/kWh", agileTime), priceIn(`^valueexcvat$`, "p/kWh", agileTime)},
	},
	{
		name: agile, zone: "Europe/London", matches: hasHeader(`^agile(im|ex)portprice`),
		prices: []price{priceIn(`^agileimportprice`, "", agileTime), priceIn(`^agileexportprice`, "", agileTime)},
	},
	{ // as edgerule fetch writes them
		name: agile, zone: "Europe/London", matches: hasHeader(`^(im|ex)portprice\(p/kwh\)$`),
		prices: []price{priceIn(`^importprice\(p/kwh\)$`, "", agileTime), priceIn(`^exportprice\(p/kwh\)$`, "", agileTime)},
	},
	{
		name: agile, zone: "Europe/London", matches: isAgileArchive,
		prices: []price{priceIn(`^5$`, "p/kWh", agileTime)},
	},
}

// isOldNordPool recognises Nord Pool's older files by their system price. Their date column has no name.
func isOldNordPool(s *sheet) bool { return s.has("SYS") && s.has("Hours") }

func hasAll(columns ...string) func(*sheet) bool {
	return func(s *sheet) bool {
		return !slices.ContainsFunc(columns, func(column string) bool { return !s.has(column) })
	}
}

func hasHeader(pattern string) func(*sheet) bool {
	header := regexp.MustCompile(pattern)
	return func(s *sheet) bool {
		return slices.ContainsFunc(s.headers, func(name string) bool { return header.MatchString(looseName(name)) })
	}
}

func hasEveryHeader(first, second string) func(*sheet) bool {
	hasFirst := hasHeader(first)
	hasSecond := hasHeader(second)
	return func(s *sheet) bool { return hasFirst(s) && hasSecond(s) }
}

var smardHeader = regexp.MustCompile(`^(datum[ _-]?von|deutschland/luxemburg|germany/luxembourg)|(original|berechnete |calculated ) ?(auflösungen|resolutions)$`)

// isSMARD matches the headers as written, since looseName removes the words that identify SMARD.
func isSMARD(s *sheet) bool {
	return slices.ContainsFunc(s.headers, func(name string) bool { return smardHeader.MatchString(fold(name)) })
}

// agileRegions are Britain's distribution regions, as energy-stats.uk's files spell them.
var agileRegions = map[string]string{
	"A": "Eastern_England", "B": "East_Midlands", "C": "London", "D": "Merseyside_and_Northern_Wales", "E": "West_Midlands",
	"F": "North_Eastern_England", "G": "North_Western_England", "H": "Southern_England", "J": "South_Eastern_England",
	"K": "Southern_Wales", "L": "South_Western_England", "M": "Yorkshire", "N": "Southern_Scotland", "P": "Northern_Scotland",
}

// isAgileArchive recognises energy-stats.uk's files, which have no header. Their columns are the time,
// the local time, the region's letter, its name, and the price.
func isAgileArchive(s *sheet) bool {
	return len(s.byName) == 0 && len(s.columns) == 5 && s.cell(3, 0) != "" && agileRegions[s.cell(2, 0)] == s.cell(3, 0)
}

// marketOf returns nil for a file from no known portal.
func marketOf(s *sheet) *market {
	for i := range markets {
		if markets[i].matches(s) {
			return &markets[i]
		}
	}
	return nil
}
