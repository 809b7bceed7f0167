package sessionfile

import (
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/table"
)

const none = -1

// Words in the headers of chargers' exports. Of two columns, the one with the earlier word is taken.
var (
	plugInWords = []string{"plug in", "plugin", "plugged in", "connected", "connection", "connect", "arrival", "arrive", "arrived", "eingesteckt", "ankunft"}
	leaveWords  = []string{"leave", "left", "plug out", "plugout", "unplug", "unplugged", "disconnected", "disconnect", "disconnection", "departure", "depart", "ausgesteckt", "abfahrt"}
	startWords  = []string{"start", "started", "begin", "startzeit", "beginn", "ladebeginn", "anfang", "starttijd", "starttid", "début", "inicio", "inizio", "created", "from", "von"}
	endWords    = []string{"end", "ended", "stop", "stopped", "finish", "finished", "endzeit", "ende", "ladeende", "eindtijd", "einde", "sluttid", "slutt", "slut", "fin", "fine", "to", "until", "bis"}
	stayWords   = []string{"total duration", "dauer gesamt", "duration", "dauer", "duur", "durée"}
	energyWords = []string{"energy", "energie", "energi", "énergie", "energia", "energía", "delivered", "charged", "added", "consumption", "verbrauch", "lademenge", "k wh", "kwh", "wh", "kilo watt hours"}
	// otherAmountWords mark an amount that is not all of the session's energy.
	otherAmountWords = []string{"meter", "zählerstand", "zaehlerstand", "anfangszählerstand", "endzählerstand", "price", "preis", "cost", "kosten", "fee", "rate",
		"solar", "pv", "green", "sonne", "akku", "co", "requested", "range", "percent", "soc", "per"}
	carWords     = []string{"car", "vehicle", "fahrzeug", "auto", "voertuig", "véhicule"}
	chargerWords = []string{"charger", "loadpoint", "charging point", "charge point", "ladepunkt", "wallbox", "station", "connector", "chip name"}
)

// columns says where a file keeps its sessions.
type columns struct {
	plugIn, energy int
	// Without a leave column, stay holds each session's length.
	leave, stay int
	// labels hold the name of the car or of the charger.
	labels []int
	// certain is set if a header speaks of plugging in or of leaving.
	certain bool
}

// findColumns returns false if the file lacks a start or an end.
func findColumns(file *table.Events) (columns, bool) {
	var headers []string
	for _, header := range file.Headers() {
		headers = append(headers, " "+table.HeaderWords(header)+" ")
	}
	has := func(column int, words []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(headers[column], " "+word+" ") })
	}
	find := func(words []string, fits func(column int) bool) int {
		for i := range words {
			for column := range headers {
				if has(column, words[i:i+1]) && fits(column) {
					return column
				}
			}
		}
		return none
	}

	var c columns
	isTime := func(column int) bool {
		return file.HoldsTimes(column) && !has(column, energyWords) && !has(column, otherAmountWords)
	}
	c.plugIn = find(slices.Concat(plugInWords, startWords), func(column int) bool { return isTime(column) && !has(column, leaveWords) })
	c.leave = find(slices.Concat(leaveWords, endWords), func(column int) bool { return isTime(column) && column != c.plugIn })
	c.stay = find(stayWords, func(int) bool { return true })
	c.energy = find(energyWords, func(column int) bool {
		return !has(column, otherAmountWords) && !has(column, stayWords) && !holdsDates(file, column)
	})
	if c.plugIn == none || c.leave == none && c.stay == none {
		return c, false
	}
	c.certain = has(c.plugIn, plugInWords) || c.leave != none && has(c.leave, leaveWords)
	for column := range headers {
		isTaken := slices.Contains([]int{c.plugIn, c.leave, c.stay, c.energy}, column)
		if !isTaken && (has(column, carWords) || has(column, chargerWords)) {
			c.labels = append(c.labels, column)
		}
	}
	return c, true
}

// holdsDates tells a column such as "Charged at" from an amount, which can pass for a spreadsheet's day.
func holdsDates(file *table.Events, column int) bool {
	_, _, err := file.Amounts(column)
	return err != nil && file.HoldsTimes(column)
}
