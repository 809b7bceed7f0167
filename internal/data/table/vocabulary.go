package table

import (
	"strings"
)

// Words in headers, in English and the languages of the European portals.
var (
	timeWords = []string{"time", "date", "datetime", "timestamp", "ts", "epoch", "unix", "day", "hour", "hours", "period", "interval",
		"mtu", "start", "from", "settlementdate", "datum", "zeit", "uhrzeit", "zeitstempel", "anfang", "beginn", "von", "dato", "tid", "heure", "fecha", "hora"}
	endWords    = []string{"end", "ending", "to", "until", "bis", "ende", "fin", "slut", "he"}
	startWords  = []string{"start", "beginning", "from", "von", "anfang", "beginn"}
	hourWords   = []string{"hour", "hours", "hr", "he", "stunde", "heure", "hora", "ora", "uur"}
	periodWords = []string{"period", "periodo", "periode", "interval", "int", "slot", "quarter", "sp", "hh", "isp", "ptu"}
	recordWords = []string{"updated", "created", "modified", "published", "exported", "retrieved", "revision", "revised", "downloaded"}
	keyWords    = []string{"id", "sequence", "version", "node", "zone", "area", "number", "nmi"}
	sensorWords = []string{"entity", "sensor", "meter", "device"}
	totalWords  = []string{"total", "totals", "sum", "grand total", "summe", "gesamt", "average", "mean"}
)

// Whole headers.
var (
	datePartNames = [][]string{{"year", "jahr", "año", "ano", "année", "jaar"}, {"month", "monat", "mes", "mês", "mois", "maand"}, {"day", "tag", "día", "dia", "jour", "dag"}}
	minuteHeaders = []string{"minute", "min"}
	unitHeaders   = []string{"unit", "uom", "einheit", "eenheid", "enhet", "måleenhed", "unidad", "unité", "yksikkötyyppi"}
)

// OMIE's files start with a title line that identifies them. The price file has no header.
const omiePricesTitle = "marginalpdbc"

var omiePricesHeaders = []string{"year", "month", "day", "period", "Portugal (EUR/MWh)", "Spain (EUR/MWh)"}

func (s *sheet) hasTitle(prefix string) bool {
	return len(s.titles) > 0 && strings.HasPrefix(fold(s.titles[0]), prefix)
}

func isOMIE(s *sheet) bool { return s.hasTitle(omiePricesTitle) || s.hasTitle("omie -") }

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

// entityColumn names the sensor of each row in Home Assistant's history, and stateColumn holds its value.
const entityColumn, stateColumn = "entity_id", "state"
